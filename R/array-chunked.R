#' When the device is full, or too small
#'
#' No loop needs [gc()]. When a device fills, or reaches `options(gpuR.memory.limit)`, gpuR collects
#' R's garbage, empties its pool, and then spills the least recently used `gpuMatrix` and
#' `gpuVector` objects to the host. They are uploaded again at their next use. `vclMatrix` and
#' `vclVector` objects are never spilled. If memory is still insufficient, the error has the class
#' `gpuR_out_of_memory`, and every object is unchanged.
#'
#' @section Larger than the device:
#' A `gpuMatrix` or `gpuVector` may be as large as the host's memory allows. It then stays on the
#' host, where it shares the memory of the matrix that it was made from, as `y <- x` does. These
#' stream through the device in chunks, and do so too when their operands fit only one at a time:
#'
#' * `%*%`, `crossprod()`, `tcrossprod()` and `%o%`.
#' * Elementwise work, including `ifelse()`, `sweep()`, `scale()` and a [gpuFunction()]; `t()`; and
#'   selecting rows, columns or elements by number or name.
#' * [inplace()] and [permute()]; and `cbind()`, `rbind()`, `c()` and subassignment, each
#'   of which copies the whole array on the host.
#' * [Reductions of all elements][gpuR-summary], and [of each row or column][gpuR-margins], also
#'   through [apply()][gpuR-apply], which sorts such an array on the host.
#' * `var()`, `sd()`, and Pearson's `cov()` and `cor()`.
#' * [gpuLm()] and [gpuGlm()] of a matrix, if one of its columns fits with memory to spare.
#'
#' Their results may be too large for the device as well, unless an operand is a `vcl*` object,
#' which makes the result one. Any other method raises an error saying that the array does not
#' fit. The chunks need up to three quarters of the limit to be free of `vcl*` objects.
#'
#' A lazy array that is computed from short ones, as by `outer()` or by `tcrossprod()` of up to 128
#' columns, may exceed the host's memory too, in either family. It can be reduced, multiplied, and
#' subscripted by ranges; any other use would store it, and is an error.
#'
#' Each pass uploads the whole array, so it runs at PCIe speed, unless it is a product
#' with thousands of columns. Elementwise work is lazy: `sum((x - 1)^2)` is one pass, and stores
#' nothing. `type = "float"` halves the time.
#'
#' @section Limits of the process:
#' On Linux, gpuR obeys `ulimit -v`, `ulimit -d`, and the memory limit of a container or a batch
#' job. A device that uses the host's memory gets that limit less 1 GiB, or half of it if that is
#' more. A kernel needs about 200 MB free to build; with less, the error is `gpuR_out_of_memory`.
#' [gpuRelease()] returns the memory of removed objects to R at once.
#'
#' Transfers and PoCL use only the CPUs that the affinity mask and the CPU quota allow. Set the
#' environment variable `POCL_MAX_PTHREAD_COUNT` to choose PoCL's thread count yourself.
#'
#' @section Saving:
#' [saveRDS()], [save()], [save.image()] and [serialize()] keep an object's values, element type,
#' family and names. What they write is a plain R matrix or vector, so it works on a
#' machine with no device. A loaded object goes to the current device at its first use. A
#' [view][block] is saved as its values, and no longer follows its parent.
#' @seealso [gpuStats()], [gpuRelease()], and [gpuDistribute()] for more than one machine can hold.
#' @name gpuR-memory
#' @examplesIf nrow(listContexts()) > 0
#' old <- options(gpuR.memory.limit = gpuStats()$used + 1e6)
#' x <- gpuMatrix(runif(1e6), ncol = 4, type = "float")
#' crossprod(x)
#' try(sort(x))
#' options(old)
NULL

# Covariances and fits of gpu* objects that do not fit on the device. Their blocks of rows
# stream through it, and the rules of R/stats-blocked-*.R merge the results.

#' A matrix as a blocked object, whose blocks exist only while they are used
#' @param x A matrix on the device, or its values.
#' @param dim `numeric(2)`.
#' @noRd
new_chunked_array <- function(x, dim) {
  structure(list(values = x, dim = dim), class = c("gpuStreamed", "gpuBlocks"))
}

#' @export
dim.gpuStreamed <- function(x) x$dim

#' @export
dimnames.gpuStreamed <- function(x) NULL

#' @export
fold_blocks.gpuStreamed <- function(.operands, .f, .combine, ...) {
  is_present <- !vapply(.operands, is.null, NA)
  first <- Find(is_blocked, .operands)
  arrays <- lapply(.operands[is_present], function(x) if (is_blocked(x)) x$values else x)
  are_matrices <- vapply(.operands[is_present], function(x) length(dim(x)) == 2L, NA)
  arguments <- list(...)
  if (nrow(first) == 0) {
    return(NULL)
  }
  stream <- cpp_open_row_stream(arrays, nrow(first))
  on.exit(cpp_close_row_stream(stream))
  result <- NULL
  while (length(blocks <- cpp_read_row_stream(stream)) > 0L) {
    .operands[is_present] <- Map(blocks, are_matrices, f = function(block, is_matrix) {
      new_gpu_object(block, "vcl", dim = if (is_matrix) dim(block))
    })
    partial <- call_with_args(.f, c(.operands, arguments))
    result <- if (is.null(result)) partial else .combine(result, partial)
  }
  result
}

# The results are concatenated as gpu* objects, and must be real, in the precision of the input.
#' @export
derive_blocks.gpuStreamed <- function(.operands, .f, ...) {
  prototype <- get_first_element(Find(is_blocked, .operands)$values)
  concatenate_blocks <- function(blocks) {
    values <- do.call(if (is.matrix(blocks[[1L]])) rbind else c, blocks)
    new_gpu_object(to_device_as(values, prototype), "gpu", dim = dim(values))
  }
  blocks <- map_blocks(.operands, .f, ...)
  if (!is.list(blocks[[1L]])) {
    return(concatenate_blocks(blocks))
  }
  sapply(names(blocks[[1L]]), simplify = FALSE, function(name) {
    concatenate_blocks(lapply(blocks, `[[`, name))
  })
}

#' @param x A device vector.
#' @noRd
get_first_element <- function(x) cpp_slice(x, 0, 1)

#' Host values as an unclassed device vector with the type and context of another
#' @param values A vector or matrix.
#' @param prototype A device vector.
#' @noRd
to_device_as <- function(values, prototype) {
  context_index <- cpp_set_class(prototype, "gpu")@.context_index
  cpp_to_device(values, cpp_get_dtype(prototype), context_index, TRUE)
}

#' Whether the data, the copies that `compute_column_covariance()` makes of it and the result cannot
#' all be on the device
#' @param columns,use As for `compute_chunked_covariance()`.
#' @noRd
needs_chunked_covariance <- function(columns, use) {
  pairwise <- use == "pairwise.complete.obs"
  pairs <- as.double(ncol(columns[[1L]])) * ncol(columns[[length(columns)]])
  cpp_needs_chunking(columns, if (pairwise) 4L else 2L, pairs * if (pairwise) 7 else 2)
}

#' `compute_column_covariance()` in blocks, where the data or the result does not fit on the device
#' @param columns `list` of one or two gpuR matrices.
#' @param use `character(1)`. Unabbreviated.
#' @param correlate `logical(1)`.
#' @noRd
compute_chunked_covariance <- function(columns, use, correlate) {
  x <- columns[[1L]]
  y <- columns[[length(columns)]]
  prototype <- cpp_apply_op("/", list(get_first_element(x), get_first_element(y)))
  # A constant raises an error at once if it is too large for the host.
  zero <- cpp_cast(cpp_to_device_like(FALSE, x), cpp_get_dtype(prototype))
  result_proxy <- cpp_recycle(zero, as.double(ncol(x)) * ncol(y))
  panel_width <- floor(sqrt(cpp_get_chunk_length(result_proxy)))
  values <- if (max(ncol(x), ncol(y)) > panel_width) {
    compute_covariance_by_panels(columns, use, correlate, panel_width)
  } else {
    compute_row_block_covariance(columns, use, correlate)
  }
  to_device_as(values, prototype)
}

#' The same as a host matrix, one block of rows at a time
#' @param columns,use,correlate As for `compute_chunked_covariance()`.
#' @noRd
compute_row_block_covariance <- function(columns, use, correlate) {
  blocks <- lapply(columns, function(x) new_chunked_array(x, dim(x)))
  compute_blocked_covariance(blocks[[1L]], if (length(blocks) == 2L) blocks[[2L]], use, correlate)
}

#' The same as a host matrix, one pair of column panels at a time
#' @param columns,use,correlate As for `compute_chunked_covariance()`.
#' @param panel_width `numeric(1)`. The maximum number of columns in a panel.
#' @noRd
compute_covariance_by_panels <- function(columns, use, correlate, panel_width) {
  if (use %in% c("complete.obs", "na.or.complete") && any(vapply(columns, anyNA, NA))) {
    columns <- drop_incomplete_rows(columns)
  }
  symmetric <- length(columns) == 1L
  x <- columns[[1L]]
  y <- columns[[length(columns)]]
  split_into_panels <- function(x) split(seq_len(ncol(x)), (seq_len(ncol(x)) - 1) %/% panel_width)
  result <- matrix(NA_real_, ncol(x), ncol(y))
  messages <- character()
  muffle_repeated_warning <- function(warning) {
    if (conditionMessage(warning) %in% messages) invokeRestart("muffleWarning")
    messages <<- c(messages, conditionMessage(warning))
  }
  for (j in split_into_panels(y)) {
    right <- new_gpu_object(cpp_subset(y, list(NULL, j)), "gpu")
    for (i in Filter(function(i) !symmetric || i[1L] >= j[1L], split_into_panels(x))) {
      on_diagonal <- symmetric && i[1L] == j[1L]
      left <- if (!on_diagonal) list(new_gpu_object(cpp_subset(x, list(NULL, i)), "gpu"))
      block <- withCallingHandlers(
        to_host(compute_column_covariance(c(left, list(right)), use, correlate)),
        gpuR_warning = muffle_repeated_warning
      )
      dim(block) <- c(length(i), length(j))
      result[i, j] <- block
      if (symmetric && !on_diagonal) result[j, i] <- base::t(block)
    }
  }
  result
}
