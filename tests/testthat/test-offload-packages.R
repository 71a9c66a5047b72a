# Calls of stats and MASS under with_gpu(). Plain evaluation is the oracle.

withr::local_seed(1)

row_count <- 600
x <- matrix(rnorm(row_count * 8), row_count) + rnorm(row_count)
colnames(x) <- letters[1:8]
y <- rnorm(row_count)
group <- gl(3, 1, row_count)

# `code` must launch kernels, and return the plain result, once `normalize` has removed the signs
# of eigenvectors from both.
expect_offloaded <- function(code, normalize = identity, tolerance = 1e-9) {
  code <- substitute(code)
  envir <- parent.frame()
  expected <- eval(code, envir)
  launch_count <- gpuStats()$launched
  actual <- eval(bquote(with_gpu(.(code), min_size = 0)), envir)
  testthat::expect_gt(gpuStats()$launched, launch_count)
  testthat::expect_false(cpp_contains_gpu_array(actual))
  testthat::expect_equal(
    normalize(actual), normalize(expected),
    tolerance = tolerance, ignore_function_env = TRUE
  )
}

# A function that takes the absolute values of the given components.
make_sign_normalizer <- function(...) {
  names <- c(...)
  function(result) replace(result, names, lapply(result[names], abs))
}

test_that("lm() and glm() fit on the device", {
  skip_without_double()
  expect_offloaded(lm(y ~ x + group))
  expect_offloaded(lm(y ~ x, weights = as.integer(group) - 1))
  expect_offloaded(glm(y > 0 ~ x, binomial))
})

test_that("large fits and their summaries do not download the design", {
  large_x <- matrix(rnorm(4e4 * 12), ncol = 12)
  is_success <- runif(4e4) < 0.4
  for (code in expression(glm(is_success ~ large_x, binomial), lm(is_success ~ large_x))) {
    run <- bquote(with_gpu(summary(.(code)), min_size = 1e5))
    expect_lt(measure_counter_delta("downloaded", eval(run)), 8 * length(large_x))
    expect_gt(measure_counter_delta("launched", eval(run)), 0)
  }
})

test_that("glm() signals its warnings once, and still fits on the device", {
  skip_without_double()
  fit_separated <- function() capture_outcome(glm(x[, 1L] > 0 ~ x, binomial)$iter)
  expect_length(fit_separated()$warnings, 2L)
  expect_offloaded(fit_separated())
})

test_that("stats' multivariate analyses run on the device", {
  skip_without_double()
  expect_offloaded(stats::prcomp(x, scale. = TRUE), make_sign_normalizer("rotation", "x"))
  expect_offloaded(princomp(x))
  expect_offloaded(cancor(x[, 1:5], x[, 6:8]), make_sign_normalizer("xcoef", "ycoef"))
  distances <- stats::dist(x[1:60, ])
  expect_offloaded(cmdscale(distances), abs)
})

test_that("factanal() runs on the device", {
  skip_without_double()
  # The optimizer stops at a relative change of 2e-9 in the objective.
  expect_offloaded(factanal(x, 1), tolerance = 1e-6)
})

test_that("MASS's lda() and ginv() run on the device", {
  skip_without_double()
  skip_if_not_installed("MASS")
  expect_offloaded(MASS::lda(x, group), make_sign_normalizer("scaling"))
  expect_offloaded(MASS::ginv(x))
})
