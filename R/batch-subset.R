#' Extract or replace members of a batch
#'
#' A batch is subscripted as a list of matrices is. `x[[i]]` is one member, as a [vclMatrix()], and
#' `x[i]` is a batch of those selected by index, name or mask. `x[i, j, k]` also selects rows and
#' columns, and is always a batch. `x[]` downloads the whole array. `c()` concatenates batches of
#' one shape, and `head()` and `tail()` select members. `drop()` converts a batch with a dimension
#' of 1 to a gpuR matrix or vector. Assignment cannot extend a batch, and a subscript may not be
#' `NA`.
#' @param x A batch.
#' @param i,... Subscripts; for `c()`, batches or matrices.
#' @param drop,recursive Ignored.
#' @param use.names `logical(1)`. Whether to keep the members' names.
#' @param value One number, one matrix of the members' shape, or a batch or array with a member for
#'   each selected index.
#' @return A batch, or as described above.
#' @name gpuBatch-subset
#' @examplesIf nrow(listContexts()) > 0
#' x <- gpuBatch(array(1:24, c(2, 3, 4)), type = "float")
#' x[[2]]
#' x[[1]] <- matrix(0, 2, 3)
#' x[-(2:3)]
#' x[1, 2:3, ]
NULL

#' Converts a subscript to indices along one axis of a batch
#' @param x A batch.
#' @param axis `integer(1)`.
#' @param i Any subscript; `NULL` for all.
#' @return `integer`.
#' @noRd
resolve_batch_indices <- function(x, axis, i) {
  if (is.null(i)) {
    return(seq_len(x@extents[axis]))
  }
  if (length(dim(i)) > 2L || NCOL(i) > 1L) {
    abort(
      "index_error", "a batch's subscript selects members, rows or columns, so it cannot be ",
      format_size(i), ". For elements, use ifelse() or as.array()."
    )
  }
  noun <- c("rows", "columns", "members")[axis]
  resolve_axis_indices(i, x@extents[axis], get_axis_names(x@labels, axis), noun)
}

#' @param x A batch.
#' @param i Any value.
#' @noRd
resolve_batch_index <- function(x, i) {
  if (is.character(i) && length(i) == 1L) {
    resolve_batch_indices(x, 3L, i)
  } else {
    as_index(i, length(x))
  }
}

#' Converts the subscripts of `[` to row, column and member indices
#' @param x A batch.
#' @param ... One subscript or three, of which any may be empty.
#' @return A `list` of three `integer`.
#' @noRd
resolve_batch_subscripts <- function(x, ...) {
  count <- ...length()
  if (!count %in% c(1L, 3L)) {
    abort("index_error", "a batch requires 1 or 3 subscripts, not ", count)
  }
  subscripts <- vector("list", 3L)
  for (k in seq_len(count)) {
    if (!eval(call("missing", as.name(paste0("..", k))))) {
      subscripts[[3L - count + k]] <- ...elt(k) %||% integer()
    }
  }
  lapply(1:3, function(axis) resolve_batch_indices(x, axis, subscripts[[axis]]))
}

#' Returns a batch's values as a matrix with a column for each member
#' @param x A batch.
#' @noRd
flatten_batch <- function(x) {
  member_length <- as_count(prod(x@extents[1:2]), "member's size", .Machine$integer.max)
  new_gpu_object(x@values, "vcl", dim = c(member_length, length(x)))
}

#' Converts a selection to the two subscripts of the result of `flatten_batch()`
#' @param x A batch.
#' @param indices `list`. From `resolve_batch_subscripts()`.
#' @noRd
flatten_batch_subscripts <- function(x, indices) {
  is_full_matrix <- identical(indices[1:2], lapply(x@extents[1:2], seq_len))
  elements <- if (!is_full_matrix) c(outer(indices[[1L]], (indices[[2L]] - 1L) * nrow(x), "+"))
  list(elements, indices[[3L]])
}

#' @rdname gpuBatch-subset
#' @export
`[.gpuBatch` <- function(x, ..., drop = FALSE) {
  if (...length() == 0L || ...length() == 1L && missing(..1)) {
    return(as.array(x))
  }
  indices <- resolve_batch_subscripts(x, ...)
  values <- cpp_subset(flatten_batch(x), flatten_batch_subscripts(x, indices))
  result_dimnames <- if (length(x@labels) > 0L) Map(`[`, x@labels, indices)
  new_batch(cpp_recycle(values, length(values)), lengths(indices), result_dimnames)
}

#' @rdname gpuBatch-subset
#' @export
`[[.gpuBatch` <- function(x, i) {
  member_length <- prod(x@extents[1:2])
  values <- cpp_slice(x@values, (resolve_batch_index(x, i) - 1) * member_length, member_length)
  new_gpu_object(values, "vcl", dim = x@extents[1:2], dimnames = get_batch_matrix_dimnames(x))
}

#' @export
head.gpuBatch <- function(x, n = 6L, ...) x[head(seq_along(x), n)]

#' @export
tail.gpuBatch <- function(x, n = 6L, ...) x[tail(seq_along(x), n)]

#' Returns `x` with the selected elements replaced by `value`
#' @param x A batch.
#' @param indices `list`. From `resolve_batch_subscripts()`.
#' @param value Any value.
#' @noRd
replace_batch_elements <- function(x, indices, value) {
  components <- get_batch_components(value, "value")
  target_shape <- lengths(indices)
  is_conformable <- if (components$is_vector) {
    length(components$values) %in% c(1, prod(target_shape[1:2]), prod(target_shape))
  } else {
    all(components$extents[1:2] == target_shape[1:2]) &&
      components$extents[3L] %in% c(1L, target_shape[3L])
  }
  if (!is_conformable) {
    abort(
      "shape_error", "a replacement of ", format_shape(dim(value) %||% length(value)),
      " does not match the selection of ", format_shape(target_shape)
    )
  }
  if (prod(target_shape) == 0) {
    return(x)
  }
  values <- cpp_replace(flatten_batch(x), flatten_batch_subscripts(x, indices), components$values)
  set_batch_values(x, values)
}

#' @rdname gpuBatch-subset
#' @export
`[<-.gpuBatch` <- function(x, ..., value) {
  replace_batch_elements(x, resolve_batch_subscripts(x, ...), value)
}

#' @rdname gpuBatch-subset
#' @export
`[[<-.gpuBatch` <- function(x, i, value) {
  replace_batch_elements(x, c(lapply(x@extents[1:2], seq_len), resolve_batch_index(x, i)), value)
}

#' @rdname gpuBatch-subset
#' @export
c.gpuBatch <- function(..., recursive = FALSE, use.names = TRUE) {
  components <- lapply(Filter(Negate(is.null), list(...)), get_batch_components, "...")
  shapes <- vapply(components, `[[`, integer(3L), "extents", USE.NAMES = FALSE)
  mismatch <- which(colSums(shapes[1:2, , drop = FALSE] != shapes[1:2, 1L]) > 0)[1L]
  if (!is.na(mismatch)) {
    abort(
      "shape_error", "cannot concatenate members of ", format_shape(shapes[1:2, 1L]), " and ",
      format_shape(shapes[1:2, mismatch])
    )
  }
  values <- unname(lapply(components, `[[`, "values"))
  count <- as_count(sum(as.double(shapes[3L, ])), "number of members", .Machine$integer.max)
  name_proxies <- lapply(components, function(operand) {
    stats::setNames(logical(operand$extents[3L]), get_axis_names(operand$labels, 3L))
  })
  matrix_dimnames <- get_common_dimnames(lapply(components, function(operand) operand$labels[1:2]))
  member_names <- names(unlist(name_proxies, use.names = as_flag(use.names)))
  result_dimnames <- c(matrix_dimnames, list(member_names))
  shape <- as.integer(c(shapes[1:2, 1L], count))
  new_batch(cpp_concatenate(values, lengths(values), 1), shape, result_dimnames)
}
