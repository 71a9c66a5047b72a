withr::local_seed(1)

# Base R's result without its class, which a gpuR object cannot have.
expect_filter <- function(x, ..., .type = NULL, .ulps = 32, .moves = FALSE) {
  run_filter <- function(x) {
    if (is_gpu_array(x)) gpuR::filter(x, ...) else unclass(stats::filter(x, ...))
  }
  before <- gpuStats()$downloaded
  if (!.moves) {
    run_filter(as_device(x, .type, "gpu"))
    testthat::expect_lte(gpuStats()$downloaded - before, 128 * NCOL(x))
  }
  expect_base(
    run_filter(x),
    x = x, .type = .type, .ulps = .ulps, .scale = "largest", .result = "device", .moves = TRUE
  )
}

test_that("a convolution filter has base R's values at both ends of each column", {
  skip_without_double()
  x <- make_random_values("double", 301, 3)
  for (tap_count in c(1, 4, 301)) {
    taps <- rnorm(tap_count)
    for (sides in 1:2) {
      expect_filter(x, taps, sides = sides)
      expect_filter(x, taps, sides = sides, circular = TRUE)
    }
  }
  expect_filter(stats::setNames(1:26, letters), c(1L, 2L, 1L), .ulps = 0)
  expect_filter(x[, 1], c(0.25, 0.5), .type = "float")
})

test_that("a value that is not finite affects only the windows that contain it", {
  x <- replace(as.double(1:200), c(10, 50, 90, 130, 131), c(NA, NaN, Inf, Inf, -Inf))
  expect_filter(x, c(1, 2, 1), .ulps = 0)
})

test_that("a recursive filter has base R's values, from any initial ones", {
  skip_without_double()
  x <- make_random_values("double", 1001, 3)
  expect_filter(x, c(0.6, 0.3), "recursive")
  expect_filter(x, c(0.6, 0.3), "recursive", init = matrix(1:6, 2))
  expect_filter(x[1:5, 1], c(0.6, 0.3), "r", init = c(2, -1))
  expect_filter(x[, 1], c(rep(0, 39), 0.9), "recursive")
  expect_filter(rep(1:2, 500), c(2, -1), "recursive", .ulps = 0)
})

test_that("base R computes a recurrence that the scan cannot", {
  x <- rnorm(2000)
  expect_filter(replace(x, 700, NaN), c(0.6, 0.3), "recursive", .ulps = 0, .moves = TRUE)
  expect_filter(x, c(2, 1), "recursive", .ulps = 0, .moves = TRUE)
})

test_that("a filter that amplifies rounding errors stays on the device, as accurate as base R", {
  # Every output is an integer over 3, which the recurrence has to round.
  counts <- withr::with_seed(1, sample(-9:9, 20000, replace = TRUE)) + 0
  sums <- cumsum(cumsum(counts))
  measure_error <- function(y) max(abs(y - sums / 3))
  before <- gpuStats()$downloaded
  y <- gpuR::filter(vclVector(counts / 3), c(2, -1), "recursive")
  expect_lt(gpuStats()$downloaded - before, 1000)
  expect_lt(measure_error(y[]), 20 * measure_error(stats::filter(counts / 3, c(2, -1), "r")))
})

test_that("invalid arguments raise classed errors", {
  x <- vclVector(as.double(1:5))
  expect_error(gpuR::filter(x, c(1, NA)), "missing values", class = "gpuR_argument_error")
  expect_error(gpuR::filter(x, 1:6), "longer than time series", class = "gpuR_shape_error")
  expect_error(gpuR::filter(x, 1, sides = 3), "1 or 2", class = "gpuR_argument_error")
  expect_error(gpuR::filter(x, 1, circular = NA), "circular", class = "gpuR_argument_error")
  expect_error(gpuR::filter(x, 1, "median"), "should be one of", class = "gpuR_argument_error")
  expect_error(gpuR::filter(x, 1, "r", init = 1:2), "length of 'init'", class = "gpuR_shape_error")
  expect_error(gpuR::filter(x[0], 1), "one or more observations", class = "gpuR_argument_error")
})

test_that("as.ts() completes the result", {
  x <- as.double(1:9)
  expect_identical(as.ts(gpuR::filter(vclVector(x), 1:2)), stats::filter(x, 1:2))
})

test_that("other calls reach the function that gpuR masks", {
  expect_identical(gpuR::filter(filter = 1:2, x = lh), stats::filter(lh, 1:2))
  select_rows <- function(.data, ...) .data[eval(substitute(...())[[1L]], .data), ]
  attach(list(filter = select_rows), match("package:gpuR", search()) + 1L, "verbs", FALSE)
  withr::defer(detach("verbs"))
  expect_identical(gpuR::filter(cars, speed > 24), cars[50L, ])
  expect_identical(gpuR::filter(.data = cars, speed > 24), cars[50L, ])
})
