withr::local_seed(1)

comparisons <- c("==", "!=", "<", ">", "<=", ">=")

test_that("integer operators propagate NA and overflow to NA", {
  max_integer <- .Machine$integer.max
  values <- c(-3:3, 7L, 46341L, max_integer, -max_integer, NA)
  a <- rep(values, length(values))
  b <- rep(values, each = length(values))
  for (operator in c("+", "-", "*", "/", "%%", "%/%", "<", "==")) {
    expect_base(.(as.name(operator))(a, b), a = a, b = b, .result = "device")
  }
  expect_base(abs(-a), a = a, .ulps = 0)
})

test_that("logical operators use three-valued logic", {
  a <- rep(c(TRUE, FALSE, NA), 3)
  b <- rep(c(TRUE, FALSE, NA), each = 3)
  expect_base((a & b) + 2L * !a, a = a, b = b)
  expect_base(a | b, a = a, b = b)
  expect_base(xor(a, b), a = a, b = b, .result = "device")
  expect_base(xor(a, b), a = c(0, 2, NaN), b = rep(c(1i, 0, NA), each = 50), .host = "b")
  expect_identical(xor(as.raw(3), as.raw(5)), as.raw(6))
})

test_that("real operators agree on edge cases", {
  values <- c(make_edge_values(c(0, 0.1, 0.5, 1, 2, 3, 5.5, 7, Inf)))
  a <- c(rep(values, length(values)), rnorm(200, sd = 10))
  b <- c(rep(values, each = length(values)), runif(200, 1, 3))
  for (type in real_types) {
    for (operator in c("%%", "%/%", "^")) expect_function(operator, a = a, b = b, .type = type)
  }
  for (operator in comparisons) expect_base(.(as.name(operator))(a, b), a = a, b = b)
  expect_base(a %% b, a = c(-1e-17, -1e-20, -1e-20, 2^60, 1e300), b = c(1, 1, 1e20, 1000, 1e-300))
})

test_that("remainders and quotients are base R's where the quotient is large", {
  withr::local_seed(1)
  b <- c(runif(600, -3, 3), rep(c(0.1, 7, 1e-3, 2 * pi), 100))
  a <- b * 2^runif(1000, 8, 52) * sample(c(-1, 1), 1000, TRUE)
  a[1:100 * 10] <- 2^sample(12:50, 100, TRUE)
  expect_base(list(a %% b, a %/% b), a = a, b = b, .ulps = 1)
  # Beyond 2^53, R's result depends on the width of long double.
  skip_if(!identical(.Machine$longdouble.digits, 64L), "long double does not have 64 digits")
  expect_base(a %% b, a = c(a * 2^11, a * 2^40), b = c(b, b), .ulps = 1)
  a <- a * 2^c(runif(500, 40, 80), runif(500, 80, 900))
  expect_base(suppressWarnings(a %% b), a = a, b = b, .ulps = 1)
})

test_that("integer powers are exact", {
  expect_base(a^b, a = rep(10, 45), b = as.double(-22:22), .ulps = 0)
  expect_base(a^b, a = rep(c(2, -2), 1023), b = as.double(-1022:1023), .ulps = 0)
  expect_base(a^b, a = rep(c(3, -5, 7), 8), b = rep(1:8 + 0, each = 3), .type = "float", .ulps = 0)
  expect_base(a^b, a = c(1.0001, -1.0001, 10, 10), b = c(1e5, 1e5 + 1, 308, 309))
  expect_base(a^b, a = rep(c(-1e300, 1e-300), each = 4), b = rep(c(-1001, -4, 5, 1000), 2))
})

test_that("a scalar exponent or divisor is bitwise equivalent to an array of it", {
  x <- c(make_edge_values(), rnorm(200))
  for (type in real_types) {
    a <- as_device(x, type)
    for (constant in c(2, 3, 0.5)) {
      b <- as_device(rep(constant, length(x)), type)
      expect_identical(is.na((a^constant)[]), is.na(x^constant))
      expect_identical(na.omit((a^constant)[]), na.omit((a^b)[]))
      expect_identical(na.omit((a / constant)[]), na.omit((a / b)[]))
    }
  }
})

test_that("complex operators agree on infinities", {
  values <- make_complex_grid(c(0, 1, -2.5, Inf, -Inf, NaN))
  a <- c(rep(values, length(values)), make_random_values("dcomplex", 100))
  b <- c(rep(values, each = length(values)), -4:5, make_random_values("dcomplex", 90))
  for (type in complex_types) {
    for (operator in c("*", "/")) expect_complex_parts(operator, a = a, b = b, .type = type)
    expect_complex_parts("^", a = a, b = b, .type = type, .ulps = 32)
  }
  expect_base((a == b) + 2L * (a != b), a = a, b = b)
  for (operator in c("<", "%%", "%/%")) expect_base(.(as.name(operator))(a, 1), a = a)
})

test_that("unary operators keep other attributes only if they keep the type", {
  for (x in list(c(a = TRUE, b = NA), c(a = 1L, b = 0L))) {
    attr(x, "unit") <- "m"
    for (operator in c("+", "-", "!")) expect_base(.(as.name(operator))(x), x = x)
  }
  expect_error(`*`(vclVector(1:2)))
})

test_that("float stays float with host values and integers, and is promoted by device doubles", {
  x <- vclVector(c(1, 2), type = "float")
  for (y in list(x * 0.1, x / vclVector(1:2), pmax(0.1, 0.2, x), pnorm(1, x), log(x, 3))) {
    expect_identical(typeof(y), "float")
  }
  expect_identical(typeof(ifelse(x > 1, x, 0.1)), "float")
  expect_identical(typeof(x + 1i), "fcomplex")
  expect_identical(typeof(x + vclVector(c(1, 2))), "double")
})
