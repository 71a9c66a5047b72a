cumulative <- c("cumsum", "cumprod", "cummin", "cummax")

test_that("which agrees with base R, within a tile and across work-groups", {
  withr::local_seed(1)
  for (count in c(0, 1, 513, 1921, 100003)) {
    expect_base(which(x), x = make_random_values("logical", count, special = 0.1), .result = "host")
    expect_base(which(x > 2.5), x = make_random_values("double", count, special = 0.1))
    for (value in c(TRUE, FALSE, NA)) expect_base(which(x), x = rep(value, count))
  }
})

test_that("which returns names, rows and columns", {
  x <- matrix(c(TRUE, NA, FALSE, TRUE, TRUE, FALSE), 2, dimnames = list(c("a", "b"), NULL))
  expect_base(which(x), x = x)
  expect_base(which(x, arr.ind = TRUE), x = x)
  expect_base(which(x, arr.ind = TRUE, useNames = FALSE), x = x)
  for (mask in list(c(a = TRUE, b = NA, c = TRUE), c(a = FALSE))) {
    expect_base(which(x, arr.ind = TRUE), x = mask)
    expect_base(which(x, useNames = FALSE), x = mask)
  }
  expect_base(which(x), x = 1:3)
})

test_that("the cumulative functions agree with base R for every type", {
  withr::local_seed(2)
  for (type in all_types) {
    for (count in c(0, 1, 1921, 40001)) {
      for (name in cumulative) {
        x <- make_random_values(type, count)
        if (name == "cumprod" && type %in% floating_types) x <- 1 + x / 1000
        if (name == "cumprod" && type == "integer") x <- x %% 2L * 2L - 1L
        # Base R's complex sums and products do not use extended precision, and accumulate error.
        expect_base(
          .(as.name(name))(x),
          x = x, .type = type, .scale = "largest", .ulps = if (type == "dcomplex") 500 else 8,
          .result = "device"
        )
      }
    }
  }
})

test_that("cumulative functions keep names, drop dim, and fuse their input", {
  expect_base(cumsum(x), x = c(a = 1, b = 2))
  expect_base(cummax(x), x = matrix(c(1, 3, 2, 4), 2, dimnames = list(1:2, 1:2)))
  x <- vclVector(runif(1e5))
  gpuStats(reset = TRUE)
  expect_lt(measure_counter_delta("peak", cumsum(x * x)), 1.5 * 8e5)
})

test_that("missing and infinite values propagate as in base R", {
  withr::local_seed(3)
  for (name in cumulative) {
    for (special_values in list(NA, NaN, Inf, -Inf, 0, c(Inf, -Inf), c(0, Inf))) {
      x <- 1 + make_random_values("double", 40001) / 1000
      x[c(20000, 39000)[seq_along(special_values)]] <- special_values
      expect_base(.(as.name(name))(x), x = x, .ulps = 16)
    }
    expect_base(.(as.name(name))(x), x = replace(rep(1L, 40001), 20000, NA))
  }
  expect_base(cummin(x), x = c(2, 1, NA, 0), .type = "float", .ulps = 0)
  expect_base(cummax(x), x = c(-Inf, 1, NaN, 5), .ulps = 0)
})

test_that("an integer sum is NA from its first overflow, with a warning", {
  largest <- .Machine$integer.max
  for (sign in c(1L, -1L)) {
    x <- replace(integer(40001), c(5, 20000, 20001), sign * c(largest, 1L, -1L))
    expect_base(cumsum(x), x = x)
    expect_warning(cumsum(vclVector(x)), "integer overflow", class = "gpuR_warning")
    expect_silent(cumsum(vclVector(replace(x, 6, NA))))
  }
  expect_base(cumsum(x), x = replace(integer(40001), c(1, 20000, 20001), c(-1L, 1L, 1L) * largest))
})

test_that("overflow of a partial result does not affect the scan", {
  indices <- c(1, 20000, 20001, 39000)
  x <- replace(numeric(40001), indices, c(-1, 1, 1, -1) * 1e308)
  expect_base(cumsum(x), x = x)
  x <- replace(rep(1, 40001), indices, c(1e-300, 1e200, 1e200, 1e-100))
  expect_base(cumprod(x), x = x)
  expect_base(cumprod(x), x = c(0, rep(2, 10000)))
})

test_that("long float sums are correctly rounded and monotonic", {
  withr::local_seed(4)
  x <- round_to_float(runif(3e6)^20)
  sums <- expect_base(cumsum(x), x = x, .type = "float", .ulps = 0.51)
  expect_false(is.unsorted(as_host(sums)))
  expect_base(cumprod(x), x = rep(1 + 2^-20, 3e6), .type = "float", .ulps = 1)
})

test_that("which() finds the rows and columns of many elements", {
  set.seed(11)
  x <- make_random_values("logical", 301, 131, special = 0.01)
  named <- structure(x, dimnames = list(rows = paste0("r", 1:301), columns = NULL))
  for (x in list(x, named, matrix(TRUE, 1, 2^14))) {
    expect_base(which(x, arr.ind = TRUE), x = x)
    expect_base(which(x, arr.ind = TRUE, useNames = FALSE), x = x)
  }
})

test_that("products stay exact when partial products approach overflow and underflow", {
  magnitudes <- list(
    double = 2^c(1023, -1074, 1000, -1060, 90), float = 2^c(127, -149, 100, -140, 70)
  )
  for (type in real_types) {
    x <- magnitudes[[type]] * c(1.5, 1, -1, 1, 3)
    expect_base(list(cumprod(x), prod(x)), x = x, .type = type, .ulps = 0)
  }
})
