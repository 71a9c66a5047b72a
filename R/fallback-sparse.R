# The bindings of sparse matrices in base R and Matrix; see run_host_binding(). Each function
# host_*() has the parameters and the result of the binding that it is named after.

#' The 1-based `rows` and `cols` of the stored entries, and their `values`
#' @param x A `gpuSparse`.
#' @noRd
list_host_entries <- function(x) {
  host_sparse_validate(x, TRUE)
  starts <- to_host(x@starts)
  axes <- list(rep.int(seq_len(length(starts) - 1L), diff(starts)), to_host(x@indices) + 1L)
  names(axes) <- if (x@by_rows) c("rows", "cols") else c("cols", "rows")
  c(axes, list(values = to_host(x@values)))
}

#' The function that multiplies a dense vector or matrix by `x`, or by its transpose
#' @param x A `gpuSparse`.
#' @param is_transposed `logical(1)`.
#' @param values `numeric`. In place of those of `x`.
#' @noRd
make_host_multiplier <- function(x, is_transposed = FALSE, values = x@values) {
  # Rows that are stored as columns need no conversion.
  components <- list(
    dim = if (x@by_rows) rev(x@Dim) else x@Dim, by_rows = FALSE, starts = x@starts,
    indices = x@indices, values = values
  )
  stored <- withCallingHandlers(
    components_to_csparse(components),
    gpuR_argument_error = function(error) host_sparse_validate(x, TRUE)
  )
  multiply <- if (x@by_rows != is_transposed) Matrix::crossprod else `%*%`
  function(dense) as.vector(multiply(stored, dense))
}

# The host derives nothing from a pattern.
host_sparse_new_cache <- function(like) cpp_sparse_new_cache(NULL)

host_sparse_validate <- function(x, on_device) {
  starts <- to_host(x@starts)
  indices <- to_host(x@indices)
  is_valid <- is.integer(indices) && isTRUE(
    starts[1L] == 0L && starts[length(starts)] == length(indices) && !is.unsorted(starts) &&
      all(indices >= 0L & indices < x@Dim[1L + x@by_rows])
  )
  if (!is_valid || !all(base::which(diff(indices) <= 0L) %in% starts)) {
    abort(
      "argument_error", "the sparse matrix is damaged: its offsets or indices are out of range or ",
      "not increasing. Recreate the matrix, and do not modify its slots."
    )
  }
}

host_sparse_align_values <- function(x, y) {
  entries <- list_host_entries(y)
  if (x@by_rows != y@by_rows) {
    entries <- lapply(entries, `[`, base::order(to_host(y@indices), method = "radix"))
  }
  axes <- c("rows", "cols")
  if (base::identical(list_host_entries(x)[axes], entries[axes])) new_host_vector(entries$values)
}

host_sparse_gather_dense <- function(x, dense) {
  entries <- list_host_entries(x)
  new_host_vector(dense[(entries$rows - 1 + (entries$cols - 1) * nrow(x)) %% length(dense) + 1])
}

host_sparse_to_dense <- function(x) {
  entries <- list_host_entries(x)
  dense <- vector(base::typeof(entries$values), length(x))
  new_host_vector(replace(dense, entries$rows + (entries$cols - 1) * nrow(x), entries$values))
}

#' @param x A `gpuSparse`.
#' @param values `numeric`. In place of those of `x`.
#' @noRd
get_host_diagonal <- function(x, values = to_host(x@values)) {
  entries <- list_host_entries(x)
  is_diagonal <- entries$rows == entries$cols
  replace(numeric(min(dim(x))), entries$rows[is_diagonal], values[is_diagonal])
}

host_sparse_get_diagonal <- function(x) new_host_vector(get_host_diagonal(x))

host_sparse_sum_margin <- function(x, of_rows) {
  new_host_vector(make_host_multiplier(x, !of_rows)(rep(1, dim(x)[1L + of_rows])))
}

# The binding has checked that the operands conform.
host_sparse_matmul <- function(operation, x, y) {
  operands <- list(x, y)
  outer_axes <- c(1L + (operation == "crossprod"), 2L - (operation == "tcrossprod"))
  side <- if (is_sparse(x)) 1L else 2L
  sparse <- operands[[side]]
  dense <- operands[[3L - side]]
  inner_size <- dim(sparse)[3L - outer_axes[side]]
  columns <- if (!is.matrix(dense)) {
    # As in base R, any other vector counts as 0 x 0.
    col_count <- if (length(dense) == inner_size) 1L else length(dense) * (inner_size == 1L)
    base::array(dense, c(inner_size, col_count))
  } else if (outer_axes[3L - side] == 1L) {
    base::t(dense)
  } else {
    dense
  }
  values <- make_host_multiplier(sparse, outer_axes[side] == 2L)(as_floating_matrix(columns))
  product <- matrix(values, dim(sparse)[outer_axes[side]], ncol(columns))
  if (side == 2L) product <- base::t(product)
  get_outer_names <- function(operand, axis) dimnames(operand)[axis] %||% list(NULL)
  dim_names <- do.call(c, Map(get_outer_names, operands, outer_axes))
  if (any(lengths(dim_names) > 0L)) dimnames(product) <- dim_names
  result <- cpp_copy_attributes(new_host_vector(product), product, "vcl")
  if (length(result) == 1L) to_host(result) else result
}

host_upload_batch_values <- function(list, like) {
  get_pattern <- function(x) {
    c(attributes(x)[c("class", "Dim", "p", "i", "uplo")], length(attr(x, "x", exact = TRUE)))
  }
  pattern <- get_pattern(list[[1L]])
  mismatch_index <- Position(function(x) !base::identical(get_pattern(x), pattern), list)
  if (is.na(mismatch_index)) new_host_vector(unlist(lapply(list, attr, "x"))) else mismatch_index
}
