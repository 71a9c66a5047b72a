skip_without_sparse()
withr::local_seed(1)

host <- Matrix::rsparsematrix(60, 20, 0.3, dimnames = list(paste0("r", 1:60), letters[1:20]))
dense <- as.matrix(host)

test_that("prcomp(rank. = ) of a sparse matrix agrees with base R's", {
  x <- gpuSparse(host)
  for (arguments in list(list(), list(scale. = TRUE), list(center = FALSE, scale. = TRUE))) {
    fit <- function(x) do.call(prcomp, c(list(x, rank. = 3), arguments))
    expect_same_components(fit(x), fit(dense), 3)
  }
  fit <- prcomp(x, scale. = TRUE, rank. = 3)
  expect_equal(as.matrix(predict(fit, dense)), as.matrix(fit$x))
  fit <- prcomp(x, retx = FALSE, tol = 0.999, rank. = 3)
  expect_identical(dim(fit$rotation), c(20L, 1L))
  expect_null(fit[["x"]])
  expect_equal(prcomp(x)$sdev, prcomp(dense)$sdev)
  expect_error(prcomp(x, rank. = 0), class = "gpuR_argument_error")
  expect_error(prcomp(x * 0, scale. = TRUE, rank. = 1), class = "gpuR_numerical_error")
})

test_that("a lazy centred matrix is decomposed", {
  x <- gpuSparse(host)
  expect_same_components(prcomp(scale(x), rank. = 3), prcomp(scale(dense), rank. = 3), 3)
  expected <- dense - rowMeans(dense)
  expect_same_components(prcomp(x - rowMeans(x), rank. = 2), prcomp(expected, rank. = 2), 2)
  expect_truncated(gpuSvds(t(scale(x)), 2), t(scale(dense)), svd(scale(dense))$d[1:2])
})

test_that("a centred sparse matrix is never stored", {
  large <- Matrix::rsparsematrix(3000, 3000, nnz = 3000)
  large[1:2, 1:2] <- diag(c(500, 300))
  local_free_memory(3e7)
  for (x in list(gpuSparse(large), gpuSparse(large) + 1)) {
    expect_equal(prcomp(x, rank. = 2)$sdev, c(500, 300) / sqrt(3000), tolerance = 1e-3)
  }
})

test_that("prcomp(rank. = ) streams a matrix that is larger than the device", {
  x <- make_with_spectrum(0.5^(0:19), 20000) + 1e-3
  local_free_memory(3e6)
  expect_same_components(prcomp(gpuMatrix(x), rank. = 2), prcomp(x, rank. = 2), 2)
})
