# Subsets of a distributed object, and cbind(). R/distributed-methods.R has the help page.

#' Converts a subscript to row or column indices, with `NA` as in base R
#' @param x A distributed object.
#' @param axis `integer(1)`.
#' @param i Any subscript.
#' @noRd
resolve_distributed_indices <- function(x, axis, i) {
  if (is.matrix(i) && ncol(i) > 1L) stop_unsupported("a matrix as a subscript", x)
  axis_names <- if (axis == 1L) get_row_names(x) else colnames(x)
  extent <- x@shape[axis]
  i <- to_host(i)
  if (!is.matrix(x)) {
    if (is.character(i)) {
      return(match(i, axis_names))
    }
    return(with_error_class("index_error", seq_len(extent)[i]))
  }
  noun <- c("rows", "columns")[axis]
  if (is.character(i) || !anyNA(i)) {
    return(resolve_axis_indices(i, extent, axis_names, noun))
  }
  # An NA selects missing values, but the other indices must be in bounds.
  resolve_axis_indices(replace(i, is.na(i), FALSE), extent, axis_names, noun)
  with_error_class("index_error", seq_len(extent)[i])
}

#' Selects columns, and returns a distributed matrix
#' @param x A distributed matrix.
#' @param columns `numeric`. Indices.
#' @noRd
select_distributed_columns <- function(x, columns) {
  derive_blocks(list(x), function(x, columns) x[, columns, drop = FALSE], columns)
}

#' Selects rows by a mask, and returns a distributed object
#' @param x A distributed object.
#' @param mask `logical`, distributed or not.
#' @noRd
filter_rows <- function(x, mask) {
  if (NCOL(mask) > 1L) stop_unsupported("a matrix as a subscript", x)
  derive_blocks(list(x, mask), function(x, mask) {
    if (!is.logical(mask)) abort("index_error", "a distributed subscript must be logical")
    if (is.matrix(x)) x[mask, , drop = FALSE] else x[mask]
  })
}

#' Fetches rows by index, and returns a host value
#' @param x A distributed object.
#' @param rows `numeric`. Indices.
#' @noRd
fetch_rows <- function(x, rows) {
  row_offsets <- get_row_offsets(x)
  # The owner of the first row supplies the rows that are NA.
  owner <- findInterval(replace(rows, is.na(rows), 1) - 1, row_offsets)
  local_rows <- lapply(seq_along(row_offsets), function(k) rows[owner == k] - row_offsets[k])
  blocks <- map_blocks(list(x, structure(local_rows, class = "per_worker")), function(x, rows) {
    unname(if (is.matrix(x)) x[rows, , drop = FALSE] else x[rows])
  })
  inverse_permutation <- base::order(base::order(owner))
  if (!is.matrix(x)) {
    return(stats::setNames(unlist(blocks)[inverse_permutation], names(x)[rows]))
  }
  result_dimnames <- dimnames(x)
  if (!is.null(result_dimnames)) result_dimnames[1L] <- list(result_dimnames[[1L]][rows])
  `dimnames<-`(call_with_args(rbind, blocks)[inverse_permutation, , drop = FALSE], result_dimnames)
}

#' `x[i, , drop = FALSE]`. Positive indices and names fetch the rows; with a mask or negative
#' indices the result stays distributed.
#' @param x A distributed object.
#' @param i A subscript.
#' @noRd
select_distributed_rows <- function(x, i) {
  if (is_distributed(i)) {
    return(filter_rows(x, i))
  }
  i <- to_host(i)
  if (is.logical(i) && length(i) <= NROW(x)) {
    return(filter_rows(x, rep_len(if (length(i) > 0L) i else FALSE, NROW(x))))
  }
  rows <- resolve_distributed_indices(x, 1L, i)
  if (is.numeric(i) && any(i < 0, na.rm = TRUE)) {
    filter_rows(x, replace(logical(NROW(x)), rows, TRUE))
  } else {
    fetch_rows(x, rows)
  }
}

#' `drop()`. One row becomes a host vector.
#' @param x A distributed object, or a host value.
#' @noRd
drop_unit_dimensions <- function(x) {
  if (!is_distributed(x) || identical(nrow(x), 1L)) {
    return(base::drop(if (is_distributed(x)) gather_to_host(x) else x))
  }
  if (!identical(ncol(x), 1L)) {
    return(x)
  }
  derive_blocks(list(x), function(x) new_gpu_object(x, x, dim = NULL, names = rownames(x)))
}

#' @export
`[.gpuDistributed` <- function(x, i, j, ..., drop = TRUE) {
  subscript_count <- nargs() - 1L - !missing(drop)
  if (missing(i) && missing(j)) {
    return(gather_to_host(x))
  }
  if (subscript_count == 1L && is.matrix(x)) stop_unsupported("x[i] with one subscript", x)
  if (subscript_count != length(x@shape)) abort("index_error", "incorrect number of dimensions")
  if (!missing(j)) x <- select_distributed_columns(x, resolve_distributed_indices(x, 2L, j))
  if (!missing(i)) x <- select_distributed_rows(x, i)
  if (as_flag(drop)) drop_unit_dimensions(x) else x
}

#' `head()` or `tail()`
#' @param x A distributed object.
#' @param n `numeric`. The row count, and optionally the column count.
#' @param select_end `function`. `head` or `tail`.
#' @noRd
fetch_head_or_tail <- function(x, n, select_end) {
  select_indices <- function(axis) {
    with_error_class("argument_error", select_end(seq_len(x@shape[axis]), n[axis]))
  }
  if (is.matrix(x) && !is.na(n[2L])) x <- select_distributed_columns(x, select_indices(2L))
  fetch_rows(x, if (is.na(n[1L])) seq_len(NROW(x)) else select_indices(1L))
}

#' @importFrom utils head tail
#' @export
head.gpuDistributed <- function(x, n = 6L, ...) fetch_head_or_tail(x, n, head)

#' @export
tail.gpuDistributed <- function(x, n = 6L, keepnums = TRUE, ...) {
  rows <- fetch_head_or_tail(x, n, tail)
  if (keepnums && is.matrix(x) && is.null(rownames(x))) {
    row_numbers <- format_count(nrow(x) - nrow(rows) + seq_len(nrow(rows)))
    rownames(rows) <- format(sprintf("[%s,]", row_numbers), justify = "right")
  }
  rows
}

#' @export
cbind.gpuDistributed <- function(..., deparse.level = 1) {
  if (missing(deparse.level)) deparse.level <- get_deparse_level(sys.parent())
  operands <- list(...)
  argument_names <- get_argument_names(as.list(substitute(list(...)))[-1L], operands, deparse.level)
  prototype <- Find(is_distributed, operands)
  operands <- lapply(unname(operands), function(operand) {
    if (is.null(operand)) operand else align_operand(operand, prototype, NROW(prototype))
  })
  derive_blocks(operands, .names = argument_names, function(..., .names) {
    call_with_args(
      cbind, c(stats::setNames(expand_block_operands(list(...)), .names), deparse.level = 0)
    )
  })
}
