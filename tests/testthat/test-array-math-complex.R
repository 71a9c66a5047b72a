withr::local_seed(8)

test_that("complex functions have R's branch cuts and special values", {
  functions <- c(
    "sqrt", "exp", "log", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos",
    "atan", "asinh", "acosh", "atanh"
  )
  finite_grid <- make_complex_grid(make_edge_values(c(0, 1e-9, 0.5, 1, 2, 30)))
  z <- c(finite_grid[!is.na(finite_grid)], NA, make_random_values("dcomplex", 100), exp(1i * 1:20))
  infinite_grid <- make_complex_grid(c(1, -2, Inf, -Inf))
  for (type in complex_types) {
    for (name in functions) expect_complex_parts(name, z = z, .type = type)
    for (name in c("sqrt", "exp", "log", "cosh", "tanh", "asin", "acos", "atan")) {
      expect_complex_parts(name, z = infinite_grid, .type = type)
    }
    huge <- make_complex_grid(make_extreme_values(type)[1:3])
    for (name in c("sqrt", "log", "asin", "atan")) {
      expect_complex_parts(name, z = huge, .type = type)
    }
    expect_complex_parts(
      "atan2", y = c(0, 1, -1, z[146:245]), x = c(0, 0, 0, z[245:146]), .type = type
    )
    expect_base(Mod(z) + Arg(z) * 1i + Re(z) * Im(Conj(z)), z = z, .type = type, .scale = 1)
  }
  for (name in c("floor", "sign", "gamma", "log1p")) expect_base(.(as.name(name))(z), z = z)
})

test_that("the inverse functions cancel and overflow on their branch cuts as base R's do", {
  x <- c(1.3, 1e17, 1e160, -1e160, Inf)
  for (name in c("asin", "acos", "atan", "asinh", "acosh", "atanh")) {
    expect_complex_parts(name, z = c(x + 0i, complex(imaginary = x)), .type = "dcomplex")
  }
})

test_that("a float product, quotient or power has no intermediate overflow or underflow", {
  expect_operator <- function(f, a, b) {
    expect_base(match.fun(f)(a, b), a = a, b = b, .type = "fcomplex")
  }
  expect_operator("*", 1.82e19 - 9.75e18i, 1.97e19 - 6.1e18i)
  expect_operator("/", c(-3.2e38 + 1e38i, 4e-17i), c(7e37 + 9e37i, 5e-44 + 3e-45i))
  expect_operator("/", 1e-44 + 3e-44i, 3e-30 + 1e-30i)
  expect_operator("^", c(7.05e12 - 8.4e11i, 1e19 + 1.9e19i), c(3, -2) + 0i)
})
