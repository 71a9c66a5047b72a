test_that("weighted.mean() skips zero weights, and missing values on request", {
  x <- matrix(c(Inf, NA, as.double(1:298)), 3)
  for (w in list(c(0, 0, 298:1), c(0, 2, 298:1), c(0, NA, 298:1), 1:2)) {
    expect_base(weighted.mean(x, w), x = x, w = w)
    expect_base(weighted.mean(x, w, na.rm = TRUE), x = x, w = w, .host = "w")
  }
  expect_base(weighted.mean(x), x = x)
})

test_that("mad() agrees with base R", {
  calls <- expression(
    mad(x), mad(x, na.rm = TRUE), mad(x, 3, 1, low = TRUE), mad(x, high = TRUE, na.rm = TRUE),
    mad(x, low = TRUE), mad(x, low = TRUE, high = TRUE)
  )
  for (x in list((1:200)^2, c(NA, 1, 5, NA, 2, 20))) {
    for (code in calls) expect_base(.(code), x = x, .moves = anyNA(x))
  }
})
