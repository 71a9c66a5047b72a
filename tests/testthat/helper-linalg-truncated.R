# A matrix with the given singular values, or a symmetric one with the given eigenvalues.
make_with_spectrum <- function(values, row_count = length(values), symmetric = FALSE) {
  draw_basis <- function(n) qr.Q(qr(matrix(rnorm(n * length(values)), n)))
  right <- draw_basis(length(values))
  x <- (if (symmetric) right else draw_basis(row_count)) %*% (values * t(right))
  if (symmetric) (x + t(x)) / 2 else x
}

# Expects orthonormal vectors, the `expected` values, and residuals that are small and as reported.
expect_truncated <- function(result, x, expected, tol = 1e-10, norm = base::norm(x, "2")) {
  values <- as.vector(result[[1L]]) / norm
  v <- as.matrix(result[["vectors"]] %||% result[["v"]])
  u <- as.matrix(result[["u"]] %||% v)
  x <- x / norm
  get_norms <- function(image, vectors) sqrt(colSums((image - t(values * t(vectors)))^2))
  residuals <- pmax(get_norms(x %*% v, u), get_norms(crossprod(x, u), v))
  rounding <- if (tol < 1e-7) 1e-13 else 3e-6
  testthat::expect_identical(result$converged, rep(TRUE, length(expected)))
  testthat::expect_lte(max(abs(values - expected / norm), residuals), tol)
  testthat::expect_lte(max(abs(residuals - result$residuals / norm)), rounding)
  identity <- diag(length(expected))
  testthat::expect_lte(max(abs(crossprod(u) - identity), abs(crossprod(v) - identity)), rounding)
}

# Expects the first `count` components of a full prcomp(), up to their signs.
expect_same_components <- function(actual, expected, count) {
  signs <- sign(colSums(as.matrix(actual$rotation) * expected$rotation))
  testthat::expect_equal(actual$sdev, expected$sdev[seq_len(count)])
  testthat::expect_equal(sweep(as.matrix(actual$rotation), 2L, signs, "*"), expected$rotation)
  testthat::expect_equal(sweep(as.matrix(actual$x), 2L, signs, "*"), expected$x)
  testthat::expect_equal(actual[c("center", "scale")], expected[c("center", "scale")])
  testthat::expect_equal(summary(actual)$importance, summary(expected)$importance[, seq_len(count)])
}
