withr::local_seed(2)

make_real_arguments <- function(type) {
  c(make_edge_values(), make_extreme_values(type), runif(100, -1, 1), rnorm(100, sd = 10))
}

test_that("round is bitwise identical to base R for 1 to 16 digits", {
  skip_without_double()
  set.seed(9)
  x <- c(rnorm(4000) * 10^sample(-9:15, 4000, TRUE), (-2000:2000 + 0.5) / 10^sample(4, 4001, TRUE))
  expect_base(round(x, digits), x = rep(x, 16), digits = rep(1:16, each = 8001), .ulps = 0)
})

test_that("elementary functions agree over the whole range", {
  functions <- c(
    "abs", "sign", "sqrt", "floor", "ceiling", "trunc", "round", "exp", "expm1", "log", "log2",
    "log10", "log1p", "sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos", "atan", "asinh",
    "acosh", "atanh", "Arg"
  )
  for (type in real_types) {
    x <- make_real_arguments(type)
    for (name in functions) expect_function(name, x = x, .type = type)
    expect_function(
      "atan2", y = rep(x, 22), x = rep(make_edge_values(), each = length(x)), .type = type
    )
    expect_function(
      "log", x = rep(x, 22), b = rep(make_edge_values(), each = length(x)), .type = type
    )
  }
})

test_that("exp and log are within two units in the last place", {
  for (type in real_types) {
    x <- runif(1e4, -1, 1) * if (is_single(type)) 110 else 750
    expect_function("exp", x = c(x, x / 100), .type = type, .ulps = 2)
    expect_function("log", x = c(exp(x * 0.7), 1 + x / 1e4), .type = type, .ulps = 2)
  }
})

test_that("functions of multiples of pi are exact at multiples of 1/4", {
  for (type in real_types) {
    x <- c(-8:8 / 4, 1e10 + 0.5, 1e30, Inf, NA, runif(50, -0.3, 0.3))
    for (name in c("sinpi", "cospi", "tanpi")) expect_function(name, x = x, .type = type)
  }
})

test_that("the gamma functions agree, at their poles too", {
  for (type in real_types) {
    # R's own values lose digits at large arguments and near the poles.
    x <- c(0, -1, -2, Inf, -Inf, NA, 1e-20, 1:8, runif(100, 0, 10), -runif(50, 0.2, 0.8) - 0:4)
    expect_function("gamma", x = c(x, 200), .type = type, .ulps = 24)
    x <- c(x, 15.5, 1000, 1e30)
    expect_function("lgamma", x = x, .type = type, .scale = 1)
    expect_function("digamma", x = x, .type = type, .ulps = 32, .scale = 4)
    expect_function("trigamma", x = x, .type = type, .ulps = 64)
  }
})

test_that("doubles have base R's values near zeros and poles, and at the ends of the range", {
  skip_if(sinpi(1 - 2^-40) != sin(pi * (1 - 2^-40)), "R uses the C library's sinpi()")
  x <- c(outer(c(-170, -20, -11, -3:0, -1.5, 0.5), c(1e-14, 1e-9, -1e-14, -1e-9), "+"))
  limits <- c(1e-308, 2.24e-308, 1e-305, 1e-304, 1e-153, 1e-152, 170.6, 171.62, 2.54e305)
  for (name in c("gamma", "lgamma", "digamma", "trigamma")) {
    expected <- suppressWarnings(match.fun(name)(c(x, limits, -limits)))
    actual <- suppressWarnings(match.fun(name)(vclVector(c(x, limits, -limits)))[])
    is_regular <- is.finite(expected) & expected != 0
    expect_identical(actual[!is_regular], expected[!is_regular])
    # Base R's gamma() has a relative error of 1e-13 at 170.
    expect_lt(max(abs(actual / expected - 1)[is_regular]), 1e-12)
  }
  expect_base(gamma(x), x = c(2.2474e-308, 1))
  expect_base(gamma(x), x = c(-1e-308, 1), .ulps = 24)
  for (name in c("sinpi", "cospi", "tanpi")) expect_function(name, x = x, .type = "double")
})

test_that("factorials and the logarithms of powers are exact", {
  expect_base(factorial(x), x = as.double(0:22), .ulps = 0, .result = "device")
  expect_base(log10(x), x = 10^(-22:22), .ulps = 0)
  expect_base(log2(x), x = 2^(-1022:1023), .ulps = 0)
  expect_base(log(x, base = b), x = c(1000, 2^29), b = c(10, 2), .ulps = 0)
})

test_that("round and signif match base R", {
  x <- c(0.15, 0.25, 0.35, 2.5, 1e15, round(rnorm(3000) * 1e4) / 10^(0:4))
  digits <- sample(-3:6, length(x), replace = TRUE) + 0
  edges <- c(0, 0.5, -1, 1, 22, 400, -400, Inf, -Inf, NA)
  for (name in c("round", "signif")) {
    expect_function(name, x = x, d = digits, .type = "double", .ulps = 0)
    expect_function(name, x = x, d = digits, .type = "float", .ulps = 2)
    expect_function(
      name, x = rep(make_edge_values(), 10), d = rep(edges, each = 22), .type = "double"
    )
    for (type in complex_types) {
      expect_complex_parts(
        name, z = complex(real = x, imaginary = rev(x)), d = digits, .type = type
      )
    }
  }
  expect_base(round(x, d), x = c(1e308, 1.234e-305), d = c(-308, 307), .ulps = 0)
  expect_base(signif(x), x = matrix(pi * 1:4, 2), .ulps = 0)
  expect_base(round(x, 1i), x = c(1, 2))
  expect_base(round(x, numeric()), x = c(1, 2))
})

test_that("results have base R's types and attributes", {
  x <- structure(matrix(c(1L, NA, -3L, 0L), 2, dimnames = list(NULL, c("a", "b"))), unit = "m")
  for (name in c("abs", "sign", "round", "Im", "Conj", "is.na", "is.infinite", "cumsum")) {
    expect_base(.(as.name(name))(x), x = x, .family = "gpu", .result = "device")
  }
  expect_base(trunc(x, "unused"), x = c(a = 1.5, b = -1.5))
  expect_base(sqrt(x), x = matrix(0, 0, 3))
  expect_base(log(x, "e"), x = c(1, 2), .moves = TRUE)
  expect_base(atan2(y, x), y = rnorm(200), x = rnorm(200), .host = "y", .result = "device")
  expect_identical(atan2(1, 2), base::atan2(1, 2))
})

test_that("NA, NaN and infinities are distinguished", {
  classify_values <- function(x) is.na(x) + 2L * is.nan(x) + 4L * is.finite(x) + 8L * is.infinite(x)
  for (type in real_types) expect_base(classify_values(x), x = make_edge_values(), .type = type)
  expect_base(classify_values(x), x = make_complex_grid(c(1, NA, NaN, Inf)))
  expect_base(classify_values(x), x = c(1L, NA))
})
