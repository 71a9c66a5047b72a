# Radix selection. The lengths choose its three algorithms: a sort, one work-group for each column,
# and many work-groups for each column.

test_that("selection within columns agrees with a stable sort", {
  withr::local_seed(1)
  for (rows in c(20, 300, 2100)) {
    x <- cbind(
      make_random_values("double", rows, 2, special = 0.1), round(stats::rnorm(rows)), 1, NA,
      rep(0:1, each = rows / 2), 1 + seq_len(rows) * .Machine$double.eps
    )
    ranks <- c(1:3, rows / 2 + 0:1, rows)
    for (f in list(
      function(d) order(d)[1:10], function(d) order(d, decreasing = TRUE, na.last = FALSE)[ranks],
      function(d) sort(d, TRUE)[ranks], median, function(d) quantile(d, na.rm = TRUE, type = 1)
    )) {
      expect_base(apply(x, 2, f), x = x, .ulps = 1, .moves = TRUE)
    }
  }
  x <- matrix(sample(c(-1L, 1L, NA, 0L) * .Machine$integer.max, 900, TRUE), 300)
  expect_base(apply(x, 2, function(d) order(d)[60:240]), x = x, .moves = TRUE)
})

test_that("selection in long vectors agrees with base R", {
  withr::local_seed(2)
  count <- 70001
  probs <- c(0, 1e-4, 0.25, 0.5, 0.5001, 1)
  for (type in c("double", "integer", if (are_long_tests_enabled()) "float")) {
    x <- make_random_values(type, count, special = 0.01)
    expect_base(quantile(x, probs, na.rm = TRUE), x = x, .type = type, .moves = TRUE)
    expect_base(median(x), x = x, .type = type)
    expect_base(median(x[!is.na(x)]), x = x, .type = type)
  }
  x <- cbind(rep_len(0:1, count - 1), -1 - seq_len(count - 1) * .Machine$double.eps, NA)
  expect_base(apply(x, 2, median), x = x, .ulps = 1)
  expect_base(apply(x, 2, function(d) sort(d, TRUE)[c(1, 9, 40000)]), x = x, .moves = TRUE)
  expect_base(quantile(x), x = x)
})

test_that("a median allocates no copy of its input", {
  x <- vclVector(sin(seq_len(2^17)))
  expected <- median(x[])
  gc()
  withr::local_options(gpuR.memory.limit = gpuStats()$used + 2 * length(x))
  expect_identical(median(x), expected)
})

test_that("scans restart in each column", {
  withr::local_seed(3)
  for (rows in c(5, 600, 17000)) {
    x <- make_random_values("double", rows, 3)
    x[rows - 1, 2] <- NA
    expect_base(apply(x, 2, cumsum), x = x, .scale = rows, .result = "device")
  }
})
