count <- 2^16 + 3

test_that("all.equal() returns base R's result on long arrays, and downloads nothing", {
  set.seed(1)
  x <- make_random_values("double", count)
  x[1:4] <- c(NA, NaN, Inf, 0)
  indices <- 5:500
  variants <- list(
    x, x * (1 + 1e-10), x * (1 + 1e-6), replace(x, indices, 1), replace(x, 1:2, c(NaN, NA)),
    replace(x, indices, NA), replace(x, 4, 1e-9), replace(x, 4, 1e-7)
  )
  for (y in variants) {
    expect_base(all.equal(x, y), x = x, y = y)
    expect_base(all.equal(y, x, 1e-5), x = x, y = y)
    expect_base(all.equal(x, y, tol = 0), x = x, y = y, .host = "x")
  }
  for (type in c("logical", "integer", "float", "dcomplex")) {
    x <- make_random_values(type, count, 1, special = if (type == "float") 0 else 0.01)
    y <- replace(x, !is.na(x) & seq_along(x) < 99, x[!is.na(x)][1L])
    expect_base(all.equal(x, y, tolerance = 1e-3), x = x, y = y, .type = type)
  }
  max_integers <- rep(.Machine$integer.max, count)
  expect_base(all.equal(x, y), x = max_integers, y = -max_integers)
})

test_that("all.equal() compares attributes, and float with double in double", {
  x <- matrix(as.double(seq_len(2 * count)), count)
  y <- structure(x + 1, dimnames = list(NULL, c("a", "b")), unit = "m")
  expect_base(all.equal(x, y), x = x, y = y)
  expect_base(all.equal(x, y), x = x, y = t(x), .host = "y")
  expect_base(all.equal(x, y, check.attributes = FALSE), x = x, y = y)
  expect_base(all.equal(x, y), x = x[, 1], y = stats::setNames(x[, 1], x[, 2]))
  expect_true(all.equal(vclMatrix(x, type = "float"), x * (1 + 1e-5)))
  perturbed <- x * (1 + 1e-10)
  expect_identical(
    all.equal(vclMatrix(x, type = "float"), perturbed, tolerance = 0),
    all.equal(x, perturbed, tolerance = 0)
  )
})

test_that("all.equal() falls back to base R near the tolerance and for unsupported arguments", {
  expect_fallback <- function(...) expect_base(..., .moves = TRUE)
  x <- rep(1, count)
  for (y in list(x * 1.5, x * Inf, x * 1e308, x > 0, x[-1], matrix(x))) {
    expect_fallback(all.equal(x, y, 0.5), x = x, y = y)
    expect_fallback(all.equal(y, x, 0.5), x = x, y = y)
  }
  expect_fallback(all.equal(x, y, 0), x = x * 0, y = x * 5e-324)
  expect_fallback(all.equal(x, x + 1, scale = 4), x = x)
  expect_fallback(all.equal(x, x + 1, "small"), x = x)
  expect_fallback(all.equal(x, x + 1, c(1, 2)), x = x)
})
