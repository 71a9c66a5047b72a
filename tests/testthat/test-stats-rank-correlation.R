test_that("Kendall's statistics agree with base R for every use", {
  withr::local_seed(1)
  x <- matrix(round(stats::rnorm(37 * 4), 1), 37, dimnames = list(NULL, letters[1:4]))
  x[c(3, 50, 51)] <- c(NA, NaN, Inf)
  y <- cbind(x[, 4], sample(c(0, 1), 37, TRUE), -x[, 1])
  for (use in c("everything", "all.obs", "complete.obs", "pairwise.complete.obs")) {
    calls <- expression(
      cor(x, NULL, use, "kendall"), cor(x, y, use, "kendall"), cov(y, NULL, use, "kendall"),
      cor(x[, 1], x[, 3], use, "kendall")
    )
    # For a column with NA, base R's warning of a zero deviation varies from run to run.
    if (use == "everything") calls <- lapply(calls, \(code) call("suppressWarnings", code))
    for (code in calls) expect_base(.(code), x = x, y = y, .moves = TRUE)
  }
})

test_that("constant columns and too few rows give NA", {
  x <- cbind(c(1, 2, NA, NA), c(NA, 1, 2, 3), 7, c(4, 4, 2, 1), NA)
  for (x in list(x, x[, 3:4], x[2, 1:4, drop = FALSE])) {
    expect_base(cor(x, method = "kendall"), x = x, .moves = TRUE)
    for (method in c("kendall", "spearman")) {
      expect_base(cor(x, x, "pairwise.complete.obs", .(method)), x = x, .moves = TRUE)
    }
  }
})

test_that("pairs are processed in batches, with no transfer", {
  withr::local_seed(2)
  x <- matrix(sample(c(NA, 1:40), 130 * 21, TRUE), 130)
  local_free_memory(2^21)
  for (method in c("kendall", "spearman")) {
    expect_base(cor(x, use = "pairwise", method = .(method)), x = x, .scale = 1, .moves = TRUE)
  }
  expect_lt(measure_counter_delta("downloaded", cor(vclMatrix(x), NULL, "pair", "spearman")), 200)
})
