# The kinds of `A` that gpuCG() and gpuGMRES() accept.

#' Converts `A` to the solvers' description of a linear operator
#' @param A Any value.
#' @param b A real vector or matrix.
#' @return `list` of `matrix_size`; `b`, on the device if `A` is not; `solve`, a function of the
#'   problem; the `names` of the unknowns; and, for a list, `system_count` and `system_names`.
#' @noRd
as_linear_operator <- function(A, b) {
  is_list <- is.list(A) && !is.data.frame(A)
  if (is_list && length(A) == 0L) abort("shape_error", "'A' is an empty list")
  prototype <- if (is_list) A[[1L]] else A
  # Operands that are on a device determine the device and the precision.
  if (!is_sparse(prototype) && !cpp_is_device(prototype)) b <- upload_as_real(b)
  if (is.function(A)) {
    return(make_matrix_free_operator(A, b))
  }
  if (!is_sparse(prototype) && !is_matrix_package_object(prototype)) {
    prototype <- as_real_data(prototype, "A")
  }
  if (length(dim(prototype)) != 2L || nrow(prototype) != ncol(prototype)) {
    abort("shape_error", "'A' must be a square matrix, not of size ", format_size(prototype))
  }
  operator <- list(matrix_size = nrow(prototype), b = b, names = colnames(prototype))
  if (!is_list) {
    return(c(operator, solve = function(problem) solve_matrix_system(prototype, problem)))
  }
  solve <- function(problem) solve_sparse_batch(A, problem)
  c(operator, list(solve = solve, system_count = length(A), system_names = names(A)))
}

#' @param A A sparse or dense matrix.
#' @param problem `list`. From `run_krylov_solver()`.
#' @noRd
solve_matrix_system <- function(A, problem) {
  if (inherits(A, "sparseMatrix")) A <- gpuSparse(A, typeof(problem$b), problem$b@.context_index)
  if (is_sparse(A)) cpp_solve_sparse(A, problem) else cpp_solve_dense(as_real_data(A, "A"), problem)
}

#' A real gpuR object with the shape of `x`, whose slots match its device and type
#' @param x A real, integer or logical array.
#' @noRd
upload_as_real <- function(x) {
  if (length(dim(x)) > 2L) abort("shape_error", "'b' must be a vector or a matrix")
  type <- if (!is.double(x)) get_default_real_type()
  new_gpu_object(to_device(x, type, NULL, length(x)), "vcl", dim = dim(x))
}

#' @param f `function`.
#' @param b A gpuR object.
#' @return As for `as_linear_operator()`.
#' @noRd
make_matrix_free_operator <- function(f, b) {
  matrix_size <- NROW(b)
  apply_operator <- function(v) {
    result <- as_real_data(f(cpp_set_class(v, "vcl")), "A(v)")
    if (length(result) != matrix_size) {
      abort(
        "shape_error", "'A' returned ", format_count(length(result)), " values for a vector of ",
        "length ", format_count(matrix_size)
      )
    }
    result
  }
  solve <- function(problem) cpp_solve_matrix_free(apply_operator, problem)
  list(matrix_size = matrix_size, b = b, solve = solve)
}

#' @param index `numeric(1)`. Of the element of `A`.
#' @noRd
stop_pattern_mismatch <- function(index) {
  abort(
    "shape_error", "A[[", index, "]] does not have the sparsity pattern of A[[1]]. Use one ",
    "pattern, with explicit zeros where needed, or solve the systems separately."
  )
}

#' Solves a list of sparse systems
#' @param A `list`.
#' @param problem `list`. From `run_krylov_solver()`.
#' @noRd
solve_sparse_batch <- function(A, problem) {
  first <- A[[1L]]
  if (is_sparse(first) && all(vapply(A, is_sparse, NA))) {
    values <- lapply(seq_along(A), function(k) {
      cpp_sparse_align_values(first, A[[k]]) %||% stop_pattern_mismatch(k)
    })
    entry_indices <- cpp_to_device_like(seq_along(first@values) - 1L, first@values)
    return(cpp_solve_sparse_batch(
      set_sparse_values(first, entry_indices, "integer"), cpp_concatenate_vectors(values), problem
    ))
  }

  # These two classes are read without conversion. The upload returns an index if a matrix differs.
  prototype <- if (is_sparse(first)) first@values else cpp_to_device_like(0, problem$b)
  values <- if (inherits(first, "dgCMatrix") || inherits(first, "dsCMatrix")) {
    cpp_upload_batch_values(A, prototype)
  }
  if (!is.double(values)) {
    A <- lapply(seq_along(A), function(k) as_dgcmatrix(A[[k]], paste0("A[[", k, "]]")))
    values <- cpp_upload_batch_values(A, prototype)
    if (is.integer(values)) stop_pattern_mismatch(values)
  }
  indexed <- A[[1L]]
  attr(indexed, "x") <- seq_along(indexed@x) - 1
  components <- get_sparse_components(indexed)
  entry_indices <- cpp_to_device_like(as.integer(components$values), prototype)
  cpp_solve_sparse_batch(new_sparse(components, entry_indices), values, problem)
}
