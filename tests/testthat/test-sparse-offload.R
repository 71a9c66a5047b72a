# with_gpu() on the classes of the Matrix package.
skip_without_sparse()

values <- list(S = make_named_sparse(), X = matrix(1:10 / 2, 5), v = c(2, 1, 4, -1, 1, 2, 8))

test_that("routed calls give Matrix's classes and slots", {
  expect_same_evaluation(launches = TRUE, values = values, expression(
    S %*% X, v %*% S, Matrix::crossprod(S, v), Matrix::crossprod(S), Matrix::tcrossprod(S),
    S %*% Matrix::t(S), Matrix::crossprod(S, S), S %*% Matrix::Diagonal(x = 1:5 / 2),
    Matrix::forceSymmetric(S[1:5, ]) %*% X, (S %*% X) %*% t(X), Matrix::rowSums(S),
    Matrix::colMeans(S, na.rm = TRUE), Matrix::colSums(S > 1), sum(S), range(S),
    S[c(5, 1, 1), -1], S[, 2], S[v > 1, , drop = FALSE], Matrix::t(S), cbind(S, S), rbind(S, S),
    S / v, 2 * S, S^2, S - v, S + 1, S == 0, S + S[7:1, ], S * S[7:1, ], log1p(abs(S)),
    sweep(S, 2, 1:5, "/"), sweep(S, 1, v), scale(S[, -3]),
    {
      S@x <- S@x * 2
      Matrix::rowSums(S)
    }
  ))
})

test_that("other calls, and those that fail or warn, run in Matrix", {
  skip_slow_builds()
  expect_same_evaluation(values = values, expression(
    S %*% v, S[8, ], S[3], S[S > 1], sqrt(S), S / 0, S * 0, S * NA, S + as.matrix(S), exp(S), -S,
    cbind(S, v), Matrix::rowSums(S, sparseResult = TRUE), sweep(S, 2, 1:5, pmax), sum(S, 1),
    S[NULL, ], S[, "Z"], range(S > 1), S[0, 0] %*% S[0, 0], S[1, 1]
  ))
})

test_that("a matrix is uploaded once, and the results stay on the device", {
  withr::local_seed(1)
  host <- make_sparse_with_row_lengths(rep(30, 1000), 50)
  x <- stats::rnorm(50)
  gpuStats(reset = TRUE)
  result <- with_gpu(min_size = 0, {
    scaled <- abs(host)[-1, ]
    for (k in 1:3) product <- scaled %*% x
    host %*% x
  })
  expect_lt(gpuStats()$uploaded, 1.1 * 12 * 30000)
  expect_lt(gpuStats()$downloaded, 1000)
  expect_matrix(product, abs(host)[-1, ] %*% x, 1e-14)
})
