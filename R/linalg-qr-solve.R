# Least squares from a QR decomposition. R/linalg-qr.R has the help page.

#' @include linalg-qr.R
NULL

#' Sets the shape and names of coefficients
#' @param values A device vector, with a row for each unknown.
#' @param coefficient_names `character` or `NULL`.
#' @param x,y The matrix, or its packed factors, and the right-hand side.
#' @noRd
as_coefficients <- function(values, coefficient_names, x, y) {
  if (!is.matrix(y)) {
    return(new_gpu_object(values, list(x, y), dim = NULL, names = coefficient_names))
  }
  names <- make_dimnames(coefficient_names, colnames(y))
  new_gpu_object(values, list(x, y), dim = c(NCOL(x), ncol(y)), dimnames = names)
}

setGeneric("qr.coef")
setMethod("qr.coef", "qr", function(qr, y) {
  if (!is_device_qr_call(qr, y) || isTRUE(qr$rank == 0L)) {
    return(call_base_qr_fallback(base::qr.coef, qr, y))
  }
  effects <- new_gpu_object(apply_q(qr, y, "coef"), qr$qr, dim = c(NROW(y), NCOL(y)))
  rank <- if (is_lapack_qr(qr)) min(dim(qr$qr)) else floor(qr$rank)
  values <- cpp_backsolve(qr$qr, effects, rank, TRUE, FALSE, "qr.coef")
  indices <- match(seq_len(ncol(qr$qr)), qr$pivot)
  if (rank < ncol(qr$qr) || !identical(indices, seq_along(indices))) {
    values <- new_gpu_object(values, qr$qr, dim = c(rank, NCOL(y)))
    values <- values[replace(indices, indices > rank, NA), , drop = FALSE]
  }
  as_coefficients(values, colnames(qr$qr)[indices], qr$qr, y)
})

#' Raises the error for a rank-deficient matrix
#' @param rank `character(1)` or `numeric(1)`. The rank, or a bound on it.
#' @param x The matrix, or its packed factors.
#' @noRd
stop_singular <- function(rank, x) {
  abort(
    "numerical_error", "singular matrix 'a' in solve: it is ", format_matrix_shape(x),
    " and its rank is ", rank, ". qr.coef(qr(a), b) returns NA for the aliased columns."
  )
}

#' @param values A gpuR object.
#' @noRd
replace_na_with_zero <- function(values) {
  cpp_copy_attributes(cpp_apply_op("ifelse", list(is.na(values), 0L, values)), values, values)
}

#' `qr.solve()` or `solve()` for a decomposition
#' @param .f `function`. The base R function to fall back to.
#' @param qr A `"qr"` object.
#' @param b A vector or matrix, which may be missing.
#' @noRd
solve_with_qr <- function(.f, qr, b) {
  rhs <- if (!missing(b)) list(b)
  if (!do.call(is_device_qr_call, c(list(qr), rhs))) {
    return(do.call(call_base_qr_fallback, c(list(.f, qr), rhs), quote = TRUE))
  }
  if (!isTRUE(qr$rank == min(dim(qr$qr)))) stop_singular(qr$rank, qr$qr)
  if (missing(b)) {
    check_square(qr$qr, "a")
    b <- new_gpu_object(cpp_qr_form_q(qr$qr, qr$qraux, 0, TRUE, qr$rank), qr$qr, dim = dim(qr$qr))
  }
  replace_na_with_zero(qr.coef(qr, b))
}

setGeneric("qr.solve")
setMethod("qr.solve", "qr", function(a, b, tol = 1e-7) solve_with_qr(base::qr.solve, a, b))

#' Whether a least-squares problem is real, and has no more columns than rows
#' @param a,b Any values.
#' @noRd
is_real_least_squares <- function(a, b) {
  is_real <- function(x) cpp_is_supported(x) && !is.complex(x) && length(x) > 0L
  is_real(a) && is_real(b) && NROW(a) >= NCOL(a) && NROW(b) == NROW(a)
}

# Stands for cpp_try_least_squares_mixed() on the host, which always factors in double.
host_try_least_squares_mixed <- function(a, b, tol) NULL

set_solver_methods("qr.solve", function(a, b, tol = 1e-7) {
  if (missing(tol)) tol <- get_rank_tolerance(NULL, is_single_precision(a, if (!missing(b)) b))
  is_real <- !missing(b) && is_real_least_squares(a, b)
  # Otherwise the triangular factor would have subnormal elements, which a device may flush to zero.
  if (is_real && is_single_precision(a, b) && isTRUE(max(abs(a)) < 2^-90)) {
    a <- a * 2^64
    b <- b * 2^64
  }
  if (is_real && NROW(a) >= 2 * NCOL(a)) {
    # This algorithm never forms Q.
    values <- cpp_solve_least_squares(a, b, as_tolerance(tol))
    if (is.null(values)) stop_singular(paste("less than", NCOL(a)), a)
  } else {
    if (!cpp_is_device(a)) a <- to_device_like(a, b)
    values <- if (is_real) cpp_try_least_squares_mixed(a, b, as_tolerance(tol))
    if (is.null(values)) {
      return(solve_with_qr(base::qr.solve, qr(a, tol = tol), b))
    }
  }
  replace_na_with_zero(as_coefficients(values, colnames(a), a, b))
})
