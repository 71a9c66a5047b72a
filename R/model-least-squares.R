# Weighted least squares over blocks of rows. Only p x p factors and coefficients leave a block.

#' The coefficients, with the aliased columns that `lm()` finds
#' @param x A real gpuR matrix, or a blocked one.
#' @param y The responses, on the same device as `x`.
#' @param sqrt_weights The square roots of the weights, on the same device, or `NULL`.
#' @param tol `numeric(1)`. The rank tolerance.
#' @return A `list`. `qr` is a result of `pivot_reduced_block()`. `coefficients` is a matrix with 0
#'   for an aliased column. It is the sum of `unrefined`, which the device represents exactly, and
#'   `correction`.
#' @noRd
solve_weighted_least_squares <- function(x, y, sqrt_weights, tol) {
  reduced <- compute_tsqr(x, y, sqrt_weights)
  qr <- pivot_reduced_block(reduced, tol)
  unrefined <- cpp_solve_coefficients(qr, reduced$type)
  correction <- array(0, dim(unrefined))
  if (qr$rank > 0L && !has_subnormal_products(reduced)) {
    # One step of iterative refinement on the normal equations, with compensated products.
    operands <- list(x, y, sqrt_weights)
    terms <- fold_blocks(operands, compute_residual_crossprod, rbind, coefficients = unrefined)
    correction <- cpp_solve_normal_equations(qr, matrix(colSums(terms), ncol(x)))
    if (!all(is.finite(correction))) correction[] <- 0
  }
  list(
    coefficients = unrefined + correction, unrefined = unrefined, correction = correction, qr = qr
  )
}

#' A block's partial sums of X'W(y - X coefficients), on the host, with a column for each element
#' @inheritParams solve_weighted_least_squares
#' @param coefficients A `numeric` matrix.
#' @noRd
compute_residual_crossprod <- function(x, y, sqrt_weights, coefficients) {
  residuals <- copy_shape_attributes(cpp_compute_residuals(x, coefficients, y), y)
  weights <- if (!is.null(sqrt_weights)) sqrt_weights^2
  terms <- cpp_compute_crossprod_terms(x, apply_weights(residuals, weights))
  matrix(to_host(terms), ncol = length(coefficients))
}

#' Whether the products of a column and the residuals could underflow, and so mislead a refinement
#' @param reduced `list`. As `compute_tsqr()` returns.
#' @noRd
has_subnormal_products <- function(reduced) {
  column_sums <- base::colSums(abs(reduced$r))
  smallest <- min(column_sums[column_sums > 0]) * max(abs(reduced$effects))
  isTRUE(smallest > 0 && smallest < if (reduced$type == "float") 2^-90 else 2^-970)
}
