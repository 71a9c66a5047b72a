test_that("log() accepts a host matrix with a gpuR base", {
  x <- matrix(2:5, 2, dimnames = list(c("a", "b"), NULL))
  expect_base(log(x, base), x = x, base = x + 1, .host = "x", .result = "device")
  expect_base(log(x, base = base), x = x, base = 2, .host = "x", .result = "device")
  expect_identical(log(asS4(x), 2)[1L], 1)
})
