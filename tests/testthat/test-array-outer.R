withr::local_seed(35)

a <- stats::setNames(make_random_values("double", 26, special = 0.1), letters)
b <- make_random_values("double", 150)
p <- matrix(make_random_values("double", 12), 4, dimnames = list(letters[1:4], NULL))
q <- make_random_values("double", 17, 9)

test_that("outer() keeps an elementwise function on the device, in one kernel", {
  compute_distance <- function(u, v, unit) (u - v)^2 * unit
  for (host in list(character(), "x", "y")) {
    for (code in expression(
      outer(x, y), outer(y, x, "<"), outer(x, y, "compute_distance", unit = 2)
    )) {
      expect_base(.(code), x = a, y = b, .host = host, .result = "device")
    }
  }
  x <- vclVector(b)
  expect_equal(measure_counter_delta("launched", outer(x, x, compute_distance, unit = 2)), 1)
})

test_that("outer() has base R's types, shapes and errors", {
  expect_base(outer(x, x), x = c(1L, NA, 100000L), .result = "device")
  expect_base(outer(x, y), x = a, y = b, .host = "y", .type = "float", .result = "device")
  expect_base(outer(x, y), x = a, y = numeric())
  expect_base(outer(x, y), x = a, y = p, .result = "device")
  expect_base(outer(x, c("u", "v"), paste), x = 1:3, .moves = TRUE)
  expect_base(outer(x, x, function(u, v) names(u)), x = a, .moves = TRUE)
  expect_base(outer(x, x, function(u, v) 1), x = a)
  expect_base(outer(x, x, "*", 2), x = a)
  local_function <- function(u, v) u + v
  expect_identical(outer(1:2, 1:2, "local_function"), base::outer(1:2, 1:2, "+"))
})

test_that("kronecker() follows base R, on the device", {
  for (host in list(character(), "x", "y")) {
    for (code in expression(x %x% y, kronecker(y, x, "-", make.dimnames = TRUE))) {
      expect_base(.(code), x = p, y = q, .host = host, .result = "device")
    }
  }
  expect_base(kronecker(x, y, make.dimnames = TRUE), x = a, y = p, .result = "device")
  expect_base(kronecker(x, y), x = p, y = matrix(0, 0, 2))
  expect_base(kronecker(x, x), x = a, .moves = TRUE)
})
