test_that("rowsum agrees with base R for few and many groups", {
  withr::local_seed(1)
  for (type in c("integer", real_types)) {
    for (shape in list(c(5, 0, 2), c(1, 1, 1), c(300, 11, 32), c(40001, 2, 3),
                       c(40001, 9, 33), c(150, 2, 200), c(40001, 3, 240), c(5000, 3, 1e6))) {
      x <- make_random_values(type, shape[1], shape[2], special = 0.0002)
      group <- sample.int(shape[3], shape[1], replace = TRUE)
      for (flag in c(TRUE, FALSE)) {
        expect_base(
          rowsum(x, group, reorder = .(flag), na.rm = .(flag)),
          x = x, group = group, .type = type, .scale = shape[1] / min(shape[3], shape[1]),
          .result = "device", .moves = shape[3] > 3
        )
      }
    }
  }
})

test_that("groups may be of any kind, on the host or the device", {
  withr::local_seed(2)
  x <- make_random_values("integer", 200, 3)
  colnames(x) <- c("a", "b", "c")
  sample_groups <- function(pool) sample(pool, 200, replace = TRUE)
  for (reorder in c(TRUE, FALSE)) {
    pools <- list(c(2.5, -1, NA), c(TRUE, FALSE, NA), NA, c(0, -0), c(2, 2.5), 1e5 - c(0, 3))
    for (pool in pools) {
      group <- sample_groups(pool)
      expect_base(rowsum(x, group, .(reorder)), x = x, group = group)
      expect_base(rowsum(x, group, .(reorder)), x = x, group = group, .host = "group")
    }
    others <- list(
      sample_groups(c("b", "a", "C", NA)), factor(sample_groups(c(9, 3, NA)), c(9, 5, 3)),
      sample_groups(c(1i, 2)), sample_groups(c(NaN, 1, NA)),
      sample_groups(as.Date("2020-01-01") + 0:3)
    )
    for (group in others) expect_base(rowsum(x, group, .(reorder)), x = x, .moves = TRUE)
  }
  expect_base(rowsum(x, x > 0), x = x[, 1])
  expect_base(dim(rowsum(x, integer())), x = x[0, ])
  expect_warning(
    rowsum(vclMatrix(x), sample_groups(c(1, NA))), "missing values", class = "gpuR_warning"
  )
})

test_that("float sums stay accurate, and integer ones overflow to NA", {
  skip_without_double()
  group <- rep(1:2, 5e5)
  expect_base(rowsum(x, group), x = rep(0.1, 1e6), group = group, .type = "float", .ulps = 1)
  expect_base(rowsum(x, c(1, 1, 2)), x = c(.Machine$integer.max, 1L, 5L))
})

test_that("an integer sum stays NA once its running total has overflowed", {
  largest <- .Machine$integer.max
  x <- cbind(c(largest, 1L, -5L, 3L), c(largest, -5L, 1L, NA), c(-largest, -1L, 7L, 0L))
  for (na.rm in c(FALSE, TRUE)) {
    expect_base(rowsum(x, c(2, 2, 2, 1), na.rm = .(na.rm)), x = x, .moves = TRUE)
  }
  expect_base(rowsum(x, group), x = rep(c(largest, -largest), 200), group = 400:1, .moves = TRUE)
})

test_that("rowsum raises an error where base R does", {
  expect_base(rowsum(x, 1:3), x = diag(2))
  expect_base(rowsum(x, 1:2), x = c(TRUE, FALSE))
  expect_base(rowsum(x, 1:2), x = c(1i, 2i))
})

test_that("rowsum() of a wide matrix agrees with base R", {
  set.seed(11)
  for (rows in c(1, 37, 300)) {
    x <- make_random_values("integer", rows, 71, special = 0.01)
    expect_base(rowsum(x, group), x = x, group = sample(5L, rows, TRUE))
  }
})
