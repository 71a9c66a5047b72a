# Matrices and vectors that are stored as blocks of rows. Two generics access the blocks, and the
# rules that merge partial results (R/stats-blocked-*.R, R/linalg-tsqr.R) use only those. A plain
# gpuR object is one block, with no overhead.
#
# Each blocked class has methods for the generics, and for dim(), dimnames() and length().

#' Whether a value is stored as blocks of rows
#' @param x Any value.
#' @noRd
is_blocked <- function(x) inherits(x, c("gpuDistributed", "gpuBlocks"))

#' Applies a function to each block of rows, and combines the results in the order of the rows
#' @param .operands `list`. Vectors and matrices with the same number of rows, or `NULL`. For this
#'   call, those that are not blocked are split like the first that is.
#' @param .f `function`. It receives a block of each operand, by position or by its name in the
#'   list, and then `...`. It may run in another process, so it must not use variables of its
#'   enclosing function. A block has at least one row, unless the operands have none.
#' @param .combine `function`. It merges the accumulated result with the next. gpuR objects in a
#'   result may have been converted to host values.
#' @param ... Small values that are broadcast to every block.
#' @noRd
fold_blocks <- function(.operands, .f, .combine, ...) {
  UseMethod("fold_blocks", Find(is_blocked, .operands))
}

#' @export
fold_blocks.default <- function(.operands, .f, .combine, ...) {
  call_with_args(.f, c(.operands, list(...)))
}

#' Applies a function to each block of rows, and keeps each result on its block's device
#' @param .operands,... As for `fold_blocks()`.
#' @param .f `function`. As for `fold_blocks()`. It returns a gpuR vector or matrix with the rows
#'   of its block, or a named `list` of them.
#' @return A blocked object, or a `list` of them.
#' @noRd
derive_blocks <- function(.operands, .f, ...) {
  UseMethod("derive_blocks", Find(is_blocked, .operands))
}

#' @export
derive_blocks.default <- function(.operands, .f, ...) call_with_args(.f, c(.operands, list(...)))

#' The `list` of each block's result, as host values
#' @inheritParams fold_blocks
#' @noRd
map_blocks <- function(.operands, .f, ...) {
  wrap_in_list <- function(..., .each) list(to_host_recursive(.each(...)))
  fold_blocks(.operands, wrap_in_list, c, ..., .each = strip_closure(.f))
}

#' One of this package's functions, without its byte code or its enclosing environment
#' @param f `function`, or its name.
#' @noRd
strip_closure <- function(f) {
  if (!is.function(f) || is.primitive(f) || isS4(f)) {
    return(f)
  }
  as.function(c(formals(f), list(body(f))), topenv(environment(f)))
}

#' `to_host()`, applied recursively to lists
#' @param x Any value.
#' @noRd
to_host_recursive <- function(x) {
  if (is.list(x)) x[] <- lapply(x, to_host_recursive)
  to_host(x)
}

#' A contiguous range of rows of a vector or matrix
#' @param x A vector, a matrix or a data frame.
#' @param offset,row_count `numeric(1)`. The numbers of rows to skip and to return.
#' @noRd
get_row_block <- function(x, offset, row_count) {
  rows <- offset + seq_len(row_count)
  if (is.null(dim(x))) x[rows] else x[rows, , drop = FALSE]
}

#' Raises an error unless the operands have the same number of rows
#' @param operands `list`. As for `fold_blocks()`.
#' @noRd
check_same_row_count <- function(operands) {
  rows <- unique(vapply(Filter(Negate(is.null), operands), NROW, 0))
  if (length(rows) > 1L) {
    abort(
      "shape_error", "non-conformable arguments: they have ",
      paste(format_count(rows), collapse = " and "), " rows"
    )
  }
}
