test_that("p.adjust() agrees with base R for every method", {
  withr::local_seed(1)
  p <- stats::setNames(c(NA, NaN, 0, 1, round(stats::runif(200)^4, 3)), 1:204)
  for (method in stats::p.adjust.methods) {
    expect_base(p.adjust(p, .(method)), p = p, .result = "device", .moves = method == "hommel")
  }
  for (method in c("holm", "BY")) expect_base(p.adjust(p, .(method), 2e4), p = matrix(p, 2) / 1e5)
  for (p in list(numeric(), NA_real_, c(0.2, NA))) expect_base(p.adjust(p, "BH"), p = p)
  expect_base(p.adjust(p, n = 1), p = c(0.1, 0.2))
  expect_base(p.adjust(p, "unknown"), p = 0.1)
})
