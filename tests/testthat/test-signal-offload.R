# Transforms and filters under with_gpu(). The lengths share kernels with test-signal-fft.R.
withr::local_seed(1)

values <- list(
  x = matrix(rnorm(180), 45), y = rnorm(24), volume = array(rnorm(540), c(45, 3, 4)),
  monthly = ts(rnorm(24), 2001, frequency = 12), pair = ts(matrix(rnorm(60), 30), frequency = 4)
)

test_that("transforms and filters run on the device, and keep a series' attributes", {
  expect_same_evaluation(values = values, launches = TRUE, expression(
    fft(x), fft(volume, inverse = TRUE), fft(monthly), mvfft(x), convolve(y, rev(y)),
    convolve(y[1:13], y[1:9], type = "o"), filter(y, 1:3), filter(monthly, 1:2, sides = 1),
    filter(pair, c(0.6, 0.3), "recursive"), stats::filter(x, 1:3, circular = TRUE),
    gpuR::filter(y, 1:3), mvfft(pair)
  ))
})

test_that("acf() and the functions that call it or mvfft() run on the device", {
  withr::local_pdf(NULL)
  expect_same_evaluation(values = values, launches = TRUE, expression(
    acf(pair, 9, plot = FALSE), acf(pair[, 1] + 1, 9, "cov", demean = FALSE, main = "Title"),
    acf(matrix(pair, 30), lag = 9, plot = FALSE), pacf(pair[, 1], 9, plot = FALSE),
    ccf(pair[, 1], pair[, 2], 9, plot = FALSE), spec.pgram(monthly, plot = FALSE)
  ))
})

test_that("acf() plots once, and only if it is asked to", {
  withr::local_pdf(NULL)
  plot_count <- 0
  hooks <- getHook("plot.new")
  withr::defer(setHook("plot.new", hooks, "replace"))
  setHook("plot.new", function() plot_count <<- plot_count + 1)
  with_gpu(acf(values$pair[, 1], 9, plot = FALSE), min_size = 0)
  with_gpu(acf(values$pair[, 1], 9), min_size = 0)
  expect_identical(plot_count, 1)
})

test_that("base R handles missing values and invalid arguments", {
  expect_same_evaluation(values = values, expression(
    acf(replace(pair, 3, NA), 9, plot = FALSE), acf(pair > 0, plot = FALSE), acf(pair, -1),
    acf(replace(pair, 3, NA), 9, plot = FALSE, na.action = na.pass), acf(pair * 0, 9, plot = FALSE),
    filter(y, c(1, NA)), filter(y, 1:30), filter(replace(y, 3, NA), c(0.6, 0.3), "r"), mvfft(y),
    convolve(y, 1:3), fft(ts(letters)), filter(y, 1, "median")
  ))
})

test_that("the cost model charges R's transform for a large prime factor", {
  expect_identical(vapply(c(1, 12, 97, 2 * 101^2), sum_prime_factors, 0), c(0, 7, 97, 204))
})
