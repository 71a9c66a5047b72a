withr::local_seed(4)

test_that("ifelse keeps the attributes of its test, and recycles or truncates its branches", {
  x <- structure(make_random_values("double", 20, 10, special = 0.2), unit = "m")
  expect_base(ifelse(x > 0, x, -1), x = x, .ulps = 0, .result = "device")
  expect_base(ifelse(x, y, 0L), x = x, y = 1:7, .result = "device")
  expect_base(ifelse(t, y, 1i), t = c(a = TRUE, b = NA, c = FALSE), y = rnorm(200), .host = "t")
  expect_base(ifelse(t, numeric(), 1L), t = c(TRUE, FALSE))
  expect_base(ifelse(x > 0, "up", "down"), x = x, .moves = TRUE)
})

test_that("ifelse evaluates only the selected branches, which determine the result type", {
  expect_base(ifelse(t, 1L, stop("unused")), t = c(TRUE, NA))
  expect_base(ifelse(t, stop("unused"), 1L), t = c(FALSE, NA))
  expect_base(ifelse(t, 1, 2), t = c(NA, NA))
  expect_base(ifelse(t, 1, 2), t = matrix(NA, 0, 2))
  expect_base(ifelse(t, 1L, 2.5), t = c(rep(TRUE, 1e5), FALSE))
})

test_that("ifelse does not materialize its test", {
  x <- as_device(rnorm(1e3))
  expect_identical(measure_counter_delta("launched", ifelse(x > 0, x, -1)), 2)
})

test_that("pmin and pmax accept any number of operands, with or without NA", {
  for (type in c("integer", "double")) {
    x <- structure(make_random_values(type, 12, 10, special = 0.3), unit = "m")
    y <- make_random_values(type, 7, special = 0.3)
    for (drop_na in c(FALSE, TRUE)) {
      expect_base(pmin(x, y, 1L, na.rm = .(drop_na)), x = x, y = y, .result = "device")
      expect_base(pmax(y, y[1:2], x, na.rm = .(drop_na)), x = x, y = y, .host = "y")
    }
  }
  expect_base(pmax(x), x = c(TRUE, NA))
  expect_base(pmax(x, numeric()), x = matrix(1:4, 2))
  expect_base(pmax(x, "b"), x = 1:3, .moves = TRUE)
  expect_base(pmin(x), x = c(1i, 2))
  expect_base(pmin(x, 1, na.rm = NA), x = c(1, 2))
  expect_warning(pmin(vclVector(1:3), 1:2), "fractionally", class = "gpuR_warning")
})

test_that("host values return base R's results", {
  days <- as.Date("2020-01-01") + 0:2
  expect_identical(pmax(days, days[2]), base::pmax(days, days[2]))
  expect_identical(pmin(c(1, NA), 2, na.rm = TRUE), c(1, 2))
  expect_identical(ifelse(TRUE, sum, stop("unused")), sum)
  for (test in list(c(a = TRUE, b = NA, c = FALSE), c(0, 2), "true", NULL, matrix(TRUE))) {
    expect_identical(ifelse(test, days, list(1)), base::ifelse(test, days, list(1)))
  }
})
