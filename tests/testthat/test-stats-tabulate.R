test_that("tabulate() counts few and many bins", {
  withr::local_seed(1)
  for (bin_count in c(1, 200, 4096, 4097)) {
    x <- sample(c(NA, -1L, 0:bin_count), 9001, TRUE)
    expect_base(list(tabulate(x), tabulate(x, 3), tabulate(x, 0)), x = x, .moves = TRUE)
  }
  expect_base(tabulate(x), x = matrix(c(2.9, 0.5, NaN, 3e9), 2))
  expect_base(tabulate(x), x = integer())
  for (count in list(-1, NA, 2^31)) expect_base(tabulate(x, .(count)), x = 1:2)
  expect_base(tabulate(x), x = TRUE)
})

test_that("table() has base R's levels for every treatment of missing values", {
  withr::local_seed(2)
  x <- sample(c(NA, NaN, 0.3, 0.1 + 0.2, -0, 0, 1e5, Inf), 300, TRUE)
  f <- factor(sample(c("b", "a", NA), 300, TRUE), c("b", "unused", "a"))
  s <- as.character(f)
  options <- list(
    list(), list(useNA = "ifany"), list(useNA = "always"), list(exclude = NULL),
    list(exclude = 0), list(exclude = NaN), list(exclude = NA, useNA = "always")
  )
  for (arguments in options) {
    for (vectors in list(alist(x), alist(f, x, s), alist(x, addNA(f)))) {
      expect_base(.(as.call(c(quote(table), vectors, arguments))), x = x, .moves = TRUE)
    }
  }
})

test_that("table() names its margins, and downloads only counts", {
  x <- rep_len(c(5L, 2L, NA), 1000)
  y <- matrix(rep_len(c(TRUE, FALSE), 1000), 10)
  calls <- expression(
    table(x), table(x, second = y), table(x, (y), deparse.level = 2), table(x, deparse.level = 0),
    table((x), y), table(x, y, dnn = c("a", "b")), table(x, dnn = NULL), table(x, 1:2),
    table(x, useNA = "sometimes")
  )
  for (code in calls) expect_base(.(code), x = x, y = y)
  expect_base(table(x), x = c(NA_integer_, NA))
  expect_base(table(x), x = c(1e5, -0, NA, 0, 999999999999999, -3, 1e5))
  expect_base(table(x, x * 1i), x = 1:2)
  expect_base(table(x), x = integer())
})
