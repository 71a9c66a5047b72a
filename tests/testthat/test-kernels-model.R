skip_without_device()

test_that("the refinement's kernels accept ragged shapes", {
  x <- cbind(1, sin(1:301), cos(1:301))
  y <- cbind(1:301, sqrt(1:301))
  expect_equal(coef(gpuLm(x, y, qr = FALSE)), coef(lm.fit(x, y)), tolerance = 1e-12)
})
