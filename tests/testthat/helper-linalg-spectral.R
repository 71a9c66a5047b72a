# LAPACK's criterion for eigen() and svd(). `decompose` is the public function, or the internal one
# that keeps small matrices on the device too.

expect_decreasing_values <- function(values, expected, scale, type, n, label) {
  testthat::expect_false(is.unsorted(rev(values)), label = paste("the order of", label))
  expect_residual(max(abs(values - expected)), scale, type, n, paste("the values of", label))
}

expect_eigen <- function(x, type, label = "x", decompose = gpuR:::compute_device_eigen) {
  label <- sprintf("%s, %d x %d,", label, nrow(x), ncol(x))
  actual <- as_host(decompose(as_device(x, type)))
  v <- actual$vectors
  expected <- base::eigen(x, TRUE, only.values = TRUE)$values
  expect_decreasing_values(actual$values, expected, compute_one_norm(x), type, nrow(x), label)
  expect_residual(
    x - v %*% (actual$values * conj_transpose(v)), compute_one_norm(x), type, label = label
  )
  expect_orthonormal(v, type, label)
}

expect_svd <- function(x, type, label = "x", nu = min(dim(x)), nv = min(dim(x)),
                       decompose = gpuR:::compute_device_svd) {
  label <- sprintf("%s, %d x %d with %d and %d vectors,", label, nrow(x), ncol(x), nu, nv)
  actual <- as_host(decompose(as_device(x, type), nu, nv))
  expected <- base::svd(x, nu, nv)
  testthat::expect_identical(
    lapply(actual, attributes), lapply(expected, attributes), label = label
  )
  x_norm <- max(compute_one_norm(x), compute_one_norm(t(x)))
  expect_decreasing_values(actual$d, expected$d, x_norm, type, max(dim(x)), label)
  check_vectors <- function(x, vectors, other_vectors) {
    expect_orthonormal(vectors, type, label)
    d <- c(actual$d, numeric(ncol(vectors)))[seq_len(ncol(vectors))]
    image <- x %*% vectors
    expect_residual(sqrt(colSums(abs(image / x_norm)^2)) - d / x_norm, 1, type, max(dim(x)), label)
    shared_columns <- seq_len(min(nu, nv))
    if (length(shared_columns) > 0L) {
      residual <- image[, shared_columns, drop = FALSE] -
        t(d[shared_columns] * t(other_vectors[, shared_columns, drop = FALSE]))
      expect_residual(residual, x_norm, type, max(dim(x)), label)
    }
  }
  x_norm <- max(x_norm, .Machine$double.xmin)
  if (nv > 0) check_vectors(x, actual$v, actual$u)
  if (nu > 0) check_vectors(conj_transpose(x), actual$u, actual$v)
}

make_band_matrix <- function(diagonal, superdiagonal, symmetric) {
  x <- diag(diagonal, length(diagonal))
  x[col(x) == row(x) + 1L] <- superdiagonal
  if (symmetric) x[col(x) == row(x) - 1L] <- superdiagonal
  x
}

# Matrices that the reduction leaves unchanged, or nearly, so that they exercise divide and conquer.
make_hard_band_matrices <- function(n, type, symmetric) {
  eps <- get_epsilon(type)
  make_band <- function(diagonal, superdiagonal) {
    make_band_matrix(rep_len(diagonal, n), rep_len(superdiagonal, n - 1), symmetric)
  }
  steep <- 10^-seq(0, if (is_single(type)) 36 else 300, length.out = n)
  draw_wide_range <- function() stats::rnorm(n) * eps^(2 * stats::runif(n))
  matrices <- list(
    zero = make_band(0, 0),
    identity = make_band(1, 0),
    ones = matrix(1, n, n),
    toeplitz = make_band(2, -1),
    zero_diagonal = make_band(0, 1),
    interior_zeros = make_band(c(1, 0, -1, 0, 0), c(1, 0, 2)),
    glued = make_band(abs(-5:5), c(rep(1, 10), sqrt(eps))),
    near_identity = make_band(1, 10 * eps),
    decreasing = make_band(steep, steep),
    increasing = make_band(rev(steep), rev(steep)),
    wide_range = make_band(draw_wide_range(), draw_wide_range()),
    scaled = outer(sqrt(steep), sqrt(steep)) * (1 + diag(n))
  )
  if (is_single(type)) lapply(matrices, round_to_float) else matrices
}
