test_that("an NA converted to complex has base R's imaginary part", {
  z <- c(1i, 2i, 3i)
  for (value in list(NA, NA_integer_, NA_real_, NaN)) {
    expect_base(Im(`[<-`(z, 2:3, value = .(value))), z = z)
    expect_base(Im(`[<-`(z, 2:3, value = x)), z = z, x = c(value, TRUE))
    expect_base(list(Im(c(z, x)), Im(x + z[1:2]), Im(z + .(value))), z = z, x = c(value, TRUE))
    expect_base(Im(ifelse(test, z, .(value))), test = c(TRUE, FALSE, NA), z = z)
    expect_base(Im(ifelse(test, .(value), z)), test = c(TRUE, FALSE, NA), z = z)
  }
})

test_that("a complex product recovers infinities as base R does", {
  values <- make_complex_grid(c(0, 2, Inf, -Inf, NaN))
  split_parts <- function(z) list(Re(z), Im(z))
  for (type in complex_types) {
    expect_base(split_parts(tcrossprod(a, a)), a = matrix(values), .type = type)
    expect_base(split_parts(a %*% t(b)), a = cbind(values, 1i), b = cbind(values, 3), .type = type)
    expect_base(split_parts(crossprod(a, b)), a = rbind(values, 1), b = c(2, 1), .type = type)
  }
})
