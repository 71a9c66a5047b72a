test_that("apply() of a reduction stays on the device", {
  set.seed(2)
  for (type in c("logical", "integer", real_types)) {
    x <- make_random_values(type, 23, 40, special = 0.02)
    x[3, ] <- NA
    dimnames(x) <- list(rows = letters[1:23], NULL)
    for (f in list(sum, mean, "min", max, var, stats::var, sd, any, all)) {
      for (margin in list(1, 2, "rows")) {
        expect_base(apply(x, margin, f), x = x, .type = type, .scale = 1, .result = "device")
        expect_base(apply(x, margin, f, na.rm = TRUE), x = x, .type = type, .scale = 1)
      }
    }
  }
  expect_base(apply(x, 2, sum), x = matrix(.Machine$integer.max, 2, 2))
})

test_that("apply() of any other function falls back to base R", {
  x <- matrix(c(1, 5, 2, 8, 3, 4), 2)
  expect_base(apply(x, 1, function(row) paste(row, collapse = "")), x = x)
  expect_base(apply(x, 2, mean, simplify = FALSE), x = x)
  expect_base(apply(x, -1, sum), x = x)
  expect_base(apply(x, 3, sum), x = x)
})

test_that("order statistics, ranks and indices stay on the device", {
  set.seed(3)
  calls <- expression(
    apply(x, m, median), apply(x, m, "median", TRUE), apply(x, m, range, na.rm = TRUE),
    apply(x, m, quantile, 0:2 / 2), apply(x, m, quantile, c(0.1, 1), na.rm = TRUE, type = 1),
    apply(x, m, quantile, prob = 0.3, na.rm = TRUE), apply(x, m, rank),
    apply(x, m, rank, "keep", ties = "min"), apply(x, m, sort), apply(x, m, sort, TRUE),
    apply(x, m, which.max), apply(x, m, which.min)
  )
  for (type in c("integer", "double")) {
    x <- make_random_values(type, 21, 12)
    dimnames(x) <- list(rows = letters[1:21], NULL)
    with_missing <- unname(x)
    with_missing[3, ] <- with_missing[c(1, 30, 31)] <- NA
    for (m in 1:2) {
      for (call in calls) {
        expect_base(.(call), x = x, .scale = 1, .moves = TRUE)
        expect_base(.(call), x = with_missing, .scale = 1, .moves = TRUE)
      }
    }
  }
  withr::local_options(gpuR.download = "error")
  x <- make_random_values("double", 70, 12)
  for (m in 1:2) for (call in calls) expect_base(.(call), x = x, .scale = 1)
  expect_base(
    apply(x, 2, median, na.rm = TRUE), x = with_missing, .moves = TRUE, .result = "device"
  )
})

test_that("sorted columns keep their names only if all columns have the same order", {
  x <- cbind(u = c(a = 3, b = 1, c = 2), v = c(9, 4, 5))
  expect_base(apply(x, 2, sort), x = x, .result = "device")
  expect_base(apply(x, 2, sort), x = cbind(x, 1:3), .result = "device")
})

test_that("the launch count is independent of the column count", {
  count_launches <- function(count) {
    x <- vclMatrix(sin(seq_len(9 * count)), ncol = count)
    measure_counter_delta("launched", synchronize(apply(x, 2, quantile)))
  }
  expect_identical(count_launches(300), count_launches(30))
})

test_that("apply() falls back to base R if the sort exceeds device memory", {
  skip_without_double()
  set.seed(4)
  x <- make_random_values("double", 2^15, 4)
  gc()
  withr::local_options(gpuR.memory.limit = gpuStats()$used + 1.5 * 8 * length(x))
  expect_base(apply(x, 2, rank), x = x, .family = "gpu", .moves = TRUE, .result = "host")
})
