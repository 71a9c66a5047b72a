# Elementwise operations and S3 reductions of distributed objects.
# R/distributed-methods.R has the help page and the S4 methods.

#' Converts an elementwise operand to a form that `derive_blocks()` can partition like `prototype`
#' @param value Any value.
#' @param prototype A distributed object.
#' @param result_length `numeric(1)`. The length to which a vector is recycled.
#' @noRd
align_operand <- function(value, prototype, result_length) {
  if (is_distributed(value)) {
    return(value)
  }
  if (!cpp_is_supported(value) || length(value) == 0L) {
    abort(
      "type_error", "a distributed matrix cannot be combined with ", class(value)[1L],
      " of length ", length(value)
    )
  }
  row_count <- NROW(prototype)
  if (is.matrix(value) || length(value) == row_count) {
    return(value)
  }
  if (length(value) > max(result_length, 1)) {
    abort("shape_error", "an operand of length ", format_size(value), " is longer than the result")
  }
  if (result_length %% length(value) != 0) {
    warn("longer object length is not a multiple of shorter object length")
  }
  value <- as.vector(value)
  if (length(value) == result_length && result_length > 1) {
    return(matrix(value, row_count))
  }
  # Each column of a block has its own offset in the cycle, unless the cycle length divides the
  # row count.
  column_count <- if (row_count %% length(value) == 0) 1 else result_length / row_count
  structure(class = "per_worker", lapply(get_row_offsets(prototype), function(row_offset) {
    column_offsets <- row_offset + (seq_len(column_count) - 1) * row_count
    list(cycle = value, offsets = column_offsets %% length(value))
  }))
}

#' On a worker, expands the cycles from `align_operand()` to the rows of its block
#' @param operands `list`.
#' @noRd
expand_block_operands <- function(operands) {
  prototype <- Find(cpp_is_device, operands)
  row_count <- NROW(prototype)
  lapply(operands, function(x) {
    if (!is.list(x) || length(x$cycle) == 1L) {
      return(if (is.list(x)) x$cycle else x)
    }
    recycled <- cpp_recycle(cpp_to_device_like(x$cycle, prototype), row_count + length(x$cycle))
    columns <- lapply(x$offsets, function(offset) cpp_slice(recycled, offset, row_count))
    new_gpu_object(cpp_concatenate(columns, lengths(columns), 1), prototype)
  })
}

#' @export
map_elements.gpuDistributed <- function(.f, .operands, ...) {
  distributed <- Filter(is_distributed, .operands)
  result_length <- max(vapply(Filter(is.matrix, .operands), length, 0), length(distributed[[1L]]))
  aligned <- lapply(.operands, align_operand, distributed[[1L]], result_length)
  # A worker cannot see this process's call stack.
  apply_to_block <- function(..., .fun, .arguments, .suppress) {
    operands <- c(expand_block_operands(list(...)), .arguments)
    if (.suppress) {
      suppressWarnings(call_with_args(.fun, operands))
    } else {
      call_with_args(.fun, operands)
    }
  }
  result <- derive_blocks(
    aligned, apply_to_block,
    .fun = .f, .arguments = list(...), .suppress = are_warnings_suppressed()
  )
  if (NROW(result) != NROW(distributed[[1L]])) {
    stop_unsupported("a result that drops the dimensions", distributed[[1L]])
  }
  if (is.numeric(result)) copy_user_attributes(result, distributed[[1L]]) else result
}

#' @export
map_values.gpuDistributed <- function(x, generic, ...) {
  map_elements(generic, list(x, ...))
}

#' @export
Summary.gpuDistributed <- function(..., na.rm = FALSE) {
  compute_blocked_summary(.Generic, list(...), isTRUE(as.logical(na.rm)[1L]))
}

#' @export
mean.gpuDistributed <- function(x, trim = 0, na.rm = FALSE, ...) {
  if (!isTRUE(trim <= 0)) stop_unsupported("a trimmed mean", x)
  compute_blocked_mean(x, isTRUE(na.rm))
}

#' @export
anyNA.gpuDistributed <- function(x, recursive = FALSE) has_blocked_na(x)

#' @export
scale.gpuDistributed <- function(x, center = TRUE, scale = TRUE) {
  scale_blocked(if (is.matrix(x)) x else derive_blocks(list(x), as_column_matrix), center, scale)
}
