withr::local_seed(1)
x <- c(NA, NaN, -Inf, Inf, -2:3, round(rnorm(1100), 1))

test_that("findInterval() agrees with base R at every kind of boundary", {
  flags <- expand.grid(rep(list(c(FALSE, TRUE)), 3))
  for (vec in list(1, c(0, 0), c(-2, -2, 0, 0.3, 0.3, 2, 2), c(-Inf, 0, Inf))) {
    for (k in seq_len(nrow(flags))) {
      expect_base(
        findInterval(x, vec, .(flags[k, 1]), .(flags[k, 2]), .(flags[k, 3])),
        x = x, vec = vec, .host = "vec", .result = "device"
      )
    }
  }
  expect_base(findInterval(x, vec), x = x, vec = sort(x), .host = "x")
  expect_base(findInterval(x, c(0.1, 0.7)), x = matrix(c(0.1, 0.7)), .type = "float")
  expect_base(list(findInterval(x, 1[0]), findInterval(1[0], x)), x = c(1, 2), .moves = TRUE)
  for (vec in list(c(2, 1), c(1, NA))) {
    expect_base(findInterval(0, vec), vec = vec)
    expect_base(findInterval(x, vec), x = x, vec = vec, .host = "vec")
  }
})

test_that("cut() has base R's levels and codes", {
  calls <- expression(
    cut(x, -2:2), cut(x, c(2, 0, -2), include.lowest = TRUE, ordered_result = TRUE),
    cut(x, -2:2, FALSE, TRUE, FALSE), cut(x, -1:2, c("a", "b", "a")), cut(x, c(-Inf, 0, Inf)),
    cut(x, c(1, 1)), cut(x, 1:3, "a"), cut(x, 1), cut(x, 1:2, right = NA), cut(x, c(1, NA))
  )
  for (code in calls) expect_base(.(code), x = x, .moves = TRUE)
  expect_base(cut(x, 4, dig.lab = 5), x = matrix(x[-(3:4)], 2), .moves = TRUE)
  expect_base(cut(x, 2), x = c(TRUE, FALSE))
})

test_that("the codes of cut() stay on the device", {
  expect_base(table(cut(x, -2:2)), x = x)
  expect_base(tapply(x, cut(x, -2:2), length), x = x)
})

test_that("hist() has base R's breaks and counts", {
  calls <- expression(
    hist(x, plot = FALSE), hist(x, 4, right = FALSE, plot = FALSE), hist(x, "FD", plot = FALSE),
    hist(x, "Scott", plot = FALSE), hist(x, c(-9, 0.3, 9), plot = FALSE, col = 1), hist(x, 0:1)
  )
  withr::local_options(gpuR.download = "error")
  for (code in calls) expect_base(.(code), x = x, .moves = TRUE)
})

test_that("hist() draws base R's plot", {
  skip_without_double()
  withr::local_pdf(NULL)
  grDevices::dev.control("enable")
  record_plot <- function(values) {
    result <- withVisible(hist(values, col = "red", freq = FALSE))
    list(result, grDevices::recordPlot()[[1L]])
  }
  expected <- record_plot(x)
  expect_equal(record_plot(vclVector(x)), expected)
  launch_count <- gpuStats()$launched
  expect_equal(with_gpu(record_plot(x), min_size = 0), expected)
  expect_gt(gpuStats()$launched, launch_count)
})
