skip_on_cran()
withr::local_seed(1)

test_that("a distributed matrix yields the same fits, and only vectors leave the workers", {
  cluster <- local_cluster()
  z <- matrix(rnorm(3001 * 40), 3001)
  z[, 5] <- z[, 1] + z[, 2]
  z[, 6] <- seq_len(3001) > 2500 # constant on the first worker
  y <- rpois(3001, exp(z[, 1] / 3))
  w <- sample(0:3, 3001, replace = TRUE)
  x <- gpuDistribute(cbind(1, z), cluster)
  get_downloaded_bytes <- function() {
    sum(unlist(parallel::clusterEvalQ(cluster, gpuR::gpuStats()$downloaded)))
  }
  method_calls <- expression(
    coef(summary(fit)), summary(fit)$adj.r.squared, vcov(fit), logLik(fit), anova(fit),
    residuals(fit), predict(fit, se.fit = TRUE)
  )

  before <- get_downloaded_bytes()
  fit <- gpuLm(x, y, w)
  glm_fit <- gpuGlm(x, gpuDistribute(y, cluster), poisson, offset = w / 9)
  expect_lt(get_downloaded_bytes() - before, 8 * length(z) / 2)
  expect_same_method_results(fit, lm(y ~ z, weights = w), method_calls, ignore_attr = TRUE)
  expect_same_method_results(
    glm_fit, glm(y ~ z, poisson, offset = w / 9), method_calls, 1e-7, ignore_attr = TRUE
  )
  expect_error(hatvalues(fit), "qr = TRUE", class = "gpuR_argument_error")
  expect_equal(
    suppressMessages(confint(gpuGlm(x[, 1:2], y, poisson), 2)),
    suppressMessages(confint(glm(y ~ z[, 1], poisson), 2))
  )
  # The two workers' R factors have as many rows as this design.
  small <- gpuLm(gpuDistribute(z[1:4, 1:2], cluster), y[1:4])
  expect_error(rstandard(small), "qr = TRUE", class = "gpuR_argument_error")
  expect_error(gpuGlm(x, y, binomial), "0 <= y <= 1", class = "gpuR_argument_error")
})
