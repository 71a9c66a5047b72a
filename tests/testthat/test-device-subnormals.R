test_that("float solvers keep their accuracy on a device that flushes subnormal numbers", {
  spd <- diag(1.5, 6) + 0.15 + 0.05 * cos(outer(1:6, 1:6))
  rhs <- seq(0.5, 1, length.out = 6)
  result <- run_on_mask(MASK_FLUSH_DENORMALS = 1, {
    tiny <- vclMatrix(.(spd) * 2^-122, type = "float")
    batch <- gpuBatch(list(.(spd) * 2^-122, .(spd)), type = "float")
    design <- vclMatrix(.(spd)[, 1:2] * 2^-62, type = "float")
    list(
      flushed = (tiny * 2^-8)[1L],
      chol = chol(tiny)[] * 2^61,
      qr_solve = qr.solve(tiny, .(rhs) * 2^-122)[],
      batch_chol = chol(batch)[] * rep(c(2^61, 1), each = 36),
      fit = coef(gpuLm(design, vclVector(.(rhs) * 2^-62, type = "float")))
    )
  })
  expect_identical(result$flushed, 0)
  expect_equal(result$chol, chol(spd), tolerance = 1e-5)
  expect_equal(result$qr_solve, solve(spd, rhs), tolerance = 1e-5)
  expect_equal(c(result$batch_chol), rep(chol(spd), 2), tolerance = 1e-5)
  expect_equal(unname(result$fit), qr.solve(spd[, 1:2], rhs), tolerance = 1e-5)
})
