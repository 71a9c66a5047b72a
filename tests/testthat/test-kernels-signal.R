# Small ragged cases of the Fourier transform and filter kernels.
skip_without_device()

test_that("Fourier transforms stay in bounds", {
  withr::local_seed(1)
  expect_base(fft(x), x = make_random_values("double", 45, 20), .ulps = 32, .scale = "largest")
  expect_base(mvfft(z), z = make_random_values("dcomplex", 17, 3), .ulps = 32, .scale = "largest")
})

test_that("filters stay in bounds", {
  withr::local_seed(2)
  x <- make_random_values("double", 131, 2)
  for (method in c("convolution", "recursive")) {
    expected <- stats::filter(x, c(0.6, 0.3), method)
    expect_equal(c(gpuR::filter(vclMatrix(x), c(0.6, 0.3), method)[]), c(expected))
  }
})
