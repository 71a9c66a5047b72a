# mahalanobis() and cov.wt(), against stats.

A <- as.matrix(mtcars[c("mpg", "wt", "hp")])
S <- cov(A)
m <- colMeans(A)
w <- mtcars$carb

test_that("mahalanobis() and cov.wt() return stats' values, names and errors", {
  calls <- expression(
    mahalanobis(X, m, S), mahalanobis(X, colMeans(X), cov(X)), mahalanobis(unname(X), FALSE, S),
    mahalanobis(X, m, solve(S), inverted = TRUE), mahalanobis(X[2, ], m, S), cov.wt(X),
    cov.wt(X, w, cor = TRUE), cov.wt(X, X[, 2], center = FALSE, method = "ML"),
    cov.wt(X, center = 1:3)
  )
  for (call in calls) {
    actual <- gpuR:::to_host_recursive(eval(call, list(X = vclMatrix(A))))
    expect_equal(actual, eval(call, list(X = A)), label = deparse1(call))
  }
  X <- vclMatrix(A)
  expect_error(cov.wt(X, -w), "non-negative", class = "gpuR_argument_error")
  expect_error(cov.wt(X * NA), "finite", class = "gpuR_argument_error")
  expect_error(mahalanobis(X, m, 0 * S), "singular", class = "gpuR_numerical_error")
})

test_that("host data still gets stats' own results", {
  expect_identical(cov.wt(A), stats::cov.wt(A))
  expect_identical(mahalanobis(mtcars[colnames(A)], m, S), stats::mahalanobis(A, m, S))
})

test_that("the matrix stays on the device", {
  X <- vclMatrix(A)
  expect_lt(
    measure_counter_delta("downloaded", synchronize(mahalanobis(X, m, S), cov.wt(X, w))),
    8 * nrow(A)
  )
})
