# Sparse matrices and linear systems for the tests. Matrix is the oracle.

skip_without_sparse <- function() {
  testthat::skip_if_not_installed("Matrix")
}

# For tests of R code that make dozens of fused kernels, which a CPU driver takes a minute to build.
# They run on a GPU, and with no device.
skip_slow_builds <- function() {
  is_cpu <- has_device() && cpp_describe_context(cpp_get_context())$type == "cpu"
  testthat::skip_if(is_cpu && !are_long_tests_enabled(), "GPUR_LONG_TESTS is not set")
}

load_matrix_dataset <- function(name) {
  datasets <- new.env()
  utils::data(list = name, package = "Matrix", envir = datasets)
  datasets[[name]]
}

# Row i has lengths[i] entries. They are small integers, whose sums are exact in any order.
make_sparse_with_row_lengths <- function(lengths, cols) {
  Matrix::sparseMatrix(
    i = rep(seq_along(lengths), lengths), j = as.integer(unlist(lapply(lengths, sample, x = cols))),
    x = sample(c(-3, -2, -1, 1, 2, 3), sum(lengths), replace = TRUE),
    dims = c(length(lengths), cols)
  )
}

make_integer_matrix <- function(rows, cols) make_random_values("integer", rows, cols) + 0

# Expects a gpuSparse, a gpuR object or a host value to equal Matrix's result.
expect_matrix <- function(actual, expected, tolerance = 0) {
  as_dense <- function(x) {
    if (!is.null(dim(x))) x <- as.matrix(x)
    if (is.null(unlist(dimnames(x)))) attr(x, "dimnames") <- NULL
    as_host(x) + 0
  }
  testthat::expect_equal(as_dense(actual), as_dense(expected), tolerance = tolerance)
}

expect_sparse <- function(actual, expected, tolerance = 0) {
  testthat::expect_s4_class(actual, "gpuSparse")
  expect_matrix(actual, expected, tolerance)
}

# `host` stored by columns and by rows.
upload_both_formats <- function(host, ...) {
  list(gpuSparse(host, ...), gpuSparse(methods::as(host, "RsparseMatrix"), ...))
}

# Expects each call of `x` to equal that of `reference`, and to have `class` if that is not NULL.
expect_calls <- function(calls, x, reference, class = NULL, tolerance = 1e-13) {
  env <- parent.frame()
  as_values <- function(value) {
    if (isS4(value) && !is.atomic(value)) value <- as.matrix(value)
    if (is.null(unlist(dimnames(value)))) attr(value, "dimnames") <- NULL
    as_host(value)
  }
  for (call in calls) {
    actual <- eval(call, list(x = x), env)
    if (!is.null(class)) testthat::expect_true(methods::is(actual, class), label = deparse1(call))
    testthat::expect_equal(
      as_values(actual), as_values(eval(call, list(x = reference), env)),
      tolerance = tolerance, label = deparse1(call)
    )
  }
}

# A named 7 x 5 dgCMatrix with an empty row and an empty column.
make_named_sparse <- function() {
  dense <- matrix(0, 7, 5, dimnames = list(letters[1:7], LETTERS[1:5]))
  dense[, 2] <- c(1, -2, 3, 0, 2, 1, 5)
  dense[cbind(c(1, 3, 7, 2, 3, 5, 6), c(1, 1, 1, 4, 4, 5, 5))] <- c(2, -1, 2, 4, -3, 1, 6)
  methods::as(dense, "CsparseMatrix")
}

# A diagonally dominant dgCMatrix, which is symmetric unless `drift` is nonzero.
make_tridiagonal_matrix <- function(order, drift = 0, diagonal = 2.5 + stats::runif(order)) {
  inner <- seq_len(order - 1L)
  Matrix::sparseMatrix(
    i = c(seq_len(order), inner, inner + 1L), j = c(seq_len(order), inner + 1L, inner),
    x = c(rep_len(diagonal, order), rep(c(-1 - drift, -1 + drift), each = order - 1L))
  )
}

compute_relative_residual <- function(a, x, b) sqrt(sum((b - as.vector(a %*% x))^2) / sum(b^2))

# Expects each system to have converged, and to report its true residual.
expect_solved <- function(fit, a, b, tol = sqrt(get_epsilon(typeof(fit$x)))) {
  x <- as.matrix(fit$x)
  b <- matrix(b, nrow(x), ncol(x))
  residuals <- vapply(seq_len(ncol(x)), function(k) {
    compute_relative_residual(if (is.list(a)) a[[k]] else a, x[, k], b[, k])
  }, 0)
  rounding <- 16 * get_epsilon(typeof(fit$x))
  testthat::expect_true(all(fit$converged))
  testthat::expect_lte(max(fit$residual), tol)
  testthat::expect_lte(max(abs(fit$residual - residuals)), rounding + 0.01 * max(residuals))
}

# Expects a warning that matches, and returns the result.
expect_not_converged <- function(code, pattern) {
  testthat::expect_warning(fit <- code, pattern, class = "gpuR_convergence_warning")
  fit
}
