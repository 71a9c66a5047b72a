# Counts, searches and group statistics under with_gpu(). Plain evaluation is the oracle.
withr::local_seed(1)

values <- list(
  x = round(rnorm(1200), 1), i = sample(9L, 1200, TRUE), g = gl(3, 400, ordered = TRUE),
  p = runif(1200), s = rep(c("b", "a"), 600)
)

test_that("counts, searches and group statistics run on the device", {
  expect_same_evaluation(values = values, launches = TRUE, expression(
    unique(x), duplicated(x), anyDuplicated(i), match(x, c(0.1, NA)), x %in% 0:1, 0.5 %in% x,
    tabulate(i), table(i), table(g, s, k = i, useNA = "always"), cut(x, 3), findInterval(x, -1:1),
    graphics::hist(x, plot = FALSE), tapply(x, list(g, i), "mean"), ave(x, i), p.adjust(p, "BH"),
    tapply(x, s, function(v) max(v, na.rm = TRUE)), mad(x), weighted.mean(x, p), table(rep(g, 2)),
    cor(x[1:300], p[1:300], method = "kendall")
  ))
})

test_that("other arguments run on the host, with base R's conditions", {
  expect_same_evaluation(values = values, expression(
    tapply(x, g, function(v) class(v)), tapply(x, 1:2, sum), tapply(x, g, "unknown"), tapply(x, g),
    ave(x, g, FUN = rank), ave(x), table(x, 1:2), cut(x, c(1, 1)), findInterval(x, 2:1), x %in% s,
    graphics::hist(x, 0:1), graphics::hist(x, function(v) if (isS4(v)) 2 else 9, plot = FALSE),
    unique(g), match(g, 2), p.adjust(p, n = 2), tabulate(i, -1), rep(g, each = 2)
  ))
})

test_that("lda() downloads none of its large arrays", {
  skip_if_not_installed("MASS")
  x <- matrix(rnorm(12000), 1200)
  g <- factor(values$s)
  expected <- MASS::lda(x, g)
  downloaded <- measure_counter_delta("downloaded", fit <- with_gpu(MASS::lda(x, g), 5000))
  expect_lt(downloaded, 4 * length(x))
  expect_equal(fit$means, expected$means)
  expect_equal(abs(fit$scaling), abs(expected$scaling))
})
