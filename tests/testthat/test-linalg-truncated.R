withr::local_seed(1)

test_that("gpuSvds() agrees with svd() for each shape, type and family", {
  x <- matrix(rnorm(200 * 130), 200)
  d <- svd(x)$d
  result <- gpuSvds(vclMatrix(x), 4)
  expect_truncated(result, x, d[1:4])
  expect_gt(result$iterations, 20)
  expect_s4_class(result$u, "dvclMatrix")
  result <- gpuSvds(gpuMatrix(t(x), type = "float"), 4)
  expect_truncated(result, t(x), d[1:4], 1e-5)
  expect_s4_class(result$d, "fgpuVector")
  counts <- matrix(rpois(60, 2), 10)
  for (small in list(counts, counts > 1, counts[, 1, drop = FALSE], matrix(-2))) {
    expect_truncated(gpuSvds(small, ncol(small)), small + 0, svd(small)$d)
  }
})

test_that("repeated, graded and zero singular values are found", {
  spectra <- list(
    c(rep(3, 18), rep(2, 40), seq(1, 0, length.out = 22)), 10^-(0:79 / 2), c(2, 1, rep(0, 78))
  )
  for (d in spectra) {
    x <- make_with_spectrum(d, 90)
    expect_truncated(gpuSvds(x, 20), x, d[1:20])
  }
  expect_truncated(gpuSvds(diag(spectra[[1L]]), 20), diag(spectra[[1L]]), spectra[[1L]][1:20])
  expect_truncated(gpuSvds(matrix(1, 90, 80), 3), matrix(1, 90, 80), c(sqrt(7200), 0, 0))
  expect_truncated(gpuSvds(matrix(0, 90, 80), 3), matrix(0, 90, 80), c(0, 0, 0), norm = 1)
})

test_that("the results scale with the matrix, and leave R's random numbers alone", {
  x <- make_with_spectrum(0.7^(0:29), 40)
  seed <- .Random.seed
  for (factor in 2^c(-900, 900)) {
    expect_truncated(gpuSvds(x * factor, 3), x * factor, 0.7^(0:2) * factor)
  }
  expect_truncated(gpuSvds(x * 2^90, 3, type = "float"), x * 2^90, 0.7^(0:2) * 2^90, 1e-5)
  expect_identical(as.matrix(gpuSvds(x, 3)$u), as.matrix(gpuSvds(x, 3)$u))
  expect_identical(.Random.seed, seed)
})

test_that("dense and sparse matrices and functions are centred and scaled", {
  skip_without_sparse()
  sparse <- Matrix::rsparsematrix(60, 25, 0.3)
  x <- as.matrix(sparse)
  for (arguments in list(list(TRUE, TRUE), list(FALSE, TRUE), list(1:25 / 9, FALSE))) {
    expected <- scale(x, arguments[[1L]], arguments[[2L]])
    for (input in list(x, sparse)) {
      result <- gpuSvds(input, 3, arguments[[1L]], arguments[[2L]])
      expect_truncated(result, expected, svd(expected)$d[1:3])
    }
  }
  result <- gpuSvds(
    function(v) x %*% v, 3, TRUE, 1:25, adjoint = function(u) crossprod(x, u[]), dim = dim(x)
  )
  expect_truncated(result, scale(x, TRUE, 1:25), svd(scale(x, TRUE, 1:25))$d[1:3])
  expect_error(gpuSvds(cbind(x, 0), 2, scale = TRUE), "column 26", class = "gpuR_numerical_error")
})

test_that("gpuEigs() selects the values that `which` names", {
  values <- c(9, 8, 8, seq(6, 2, length.out = 50), 0.1, -0.2, seq(-3, -6, length.out = 43), -7, -10)
  x <- make_with_spectrum(values, symmetric = TRUE)
  expected <- list(
    LM = c(9, 8, -10), SM = c(2, 0.1, -0.2), LA = c(9, 8, 8), SA = c(-6, -7, -10), BE = c(9, 8, -10)
  )
  for (which in names(expected)) expect_truncated(gpuEigs(x, 3, which), x, expected[[which]])
  result <- gpuEigs(function(v) x %*% v, 3, "LA", type = "float", n = 100)
  expect_truncated(result, x, expected$LA, 1e-5)
  expect_s3_class(result, "eigen")
  repeated <- diag(rep(c(5, 1, -2), c(40, 22, 18)))
  expect_truncated(gpuEigs(repeated, 20, "SA"), repeated, rep(c(1, -2), c(2, 18)))
})

test_that("a wide streamed matrix is decomposed", {
  x <- make_with_spectrum(0.5^(0:19), 20000) + 1e-3
  local_free_memory(3e6)
  expect_gt(8 * length(x), 3e6)
  expect_truncated(gpuSvds(gpuMatrix(t(x)), 2), t(x), svd(x)$d[1:2])
})

test_that("a distributed matrix keeps its left vectors on the workers", {
  x <- make_with_spectrum(c(3, 2, rep(0, 38)), 40, symmetric = TRUE)
  distributed <- gpuDistribute(x, local_cluster())
  result <- gpuSvds(distributed, 3)
  expect_s4_class(result$u, "gpuDistributed")
  expect_false(isS4(result$v))
  expect_truncated(result, x, c(3, 2, 0))
  expect_truncated(gpuSvds(t(distributed), 2), x, c(3, 2))
  centred <- scale(x, TRUE, FALSE)
  expect_truncated(gpuSvds(distributed, 2, center = TRUE), centred, svd(centred)$d[1:2])
  expect_truncated(gpuEigs(distributed, 2), x, c(3, 2))
  operator <- new_block_operator(
    dim(x), function(v) x %*% v, function(u) crossprod(x, u), prototype = 0, work = 0
  )
  expect_truncated(compute_truncated_svd(operator, 3), x, c(3, 2, 0))
})

test_that("an unconverged result warns, and reports its residuals", {
  x <- diag(seq(1, 0.5, length.out = 300))
  expect_warning(result <- gpuEigs(x, 2, maxit = 1), class = "gpuR_convergence_warning")
  expect_identical(result$converged, c(FALSE, FALSE))
  v <- as.matrix(result$vectors)
  expect_equal(result$residuals, sqrt(colSums((x %*% v - t(result$values[] * t(v)))^2)))
  expect_warning(gpuSvds(volcano, 2, tol = 1e-20), class = "gpuR_convergence_warning")
})

test_that("invalid arguments raise classed errors", {
  x <- matrix(rnorm(25), 5)
  for (arguments in list(
    list(x, 0), list(x, 6), list(x, 1.5), list(x, 1, tol = 0), list(x, 1, maxit = 0),
    list(x, 1, center = 1:2), list(x, 1, scale = NA), list(identity, 1),
    list(identity, 1, scale = TRUE, adjoint = identity, dim = c(5, 5))
  )) {
    expect_error(do.call(gpuSvds, arguments), class = "gpuR_argument_error")
  }
  expect_error(gpuEigs(x, 2), "not symmetric", class = "gpuR_argument_error")
  expect_error(gpuEigs(diag(3), 1, "LR"), class = "gpuR_argument_error")
  expect_error(gpuEigs(identity, 1), "'n'", class = "gpuR_argument_error")
  expect_error(gpuEigs(x[, -1], 1), class = "gpuR_shape_error")
  expect_error(gpuEigs(function(v) 1:2, 1, n = 5), class = "gpuR_shape_error")
  expect_error(gpuSvds(1:3, 1), class = "gpuR_shape_error")
  expect_error(gpuSvds(x[0, ], 1), class = "gpuR_shape_error")
  expect_error(gpuSvds(x + 1i, 1), class = "gpuR_type_error")
  expect_error(gpuSvds(replace(x, 3, NA), 1), class = "gpuR_numerical_error")
})
