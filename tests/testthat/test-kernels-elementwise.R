skip_without_device()
withr::local_seed(7)

test_that("the elementwise kernels stay within the bounds of ragged arrays", {
  x <- make_random_values("double", 43, 7, special = 0.1)
  expect_base(ifelse(x > w, exp(x), log(w)), x = x, w = runif(43))
  expect_base(
    pmax(x %/% 2L, 0L) - y, x = make_random_values("integer", 301, special = 0.1), y = 1:7
  )
  expect_base(qnorm(p), p = c(runif(20, 0, 0.4), 1e-30, 0, NA), .type = "float")
  expect_base(sum(sqrt(x), na.rm = TRUE), x = rep_len(c(-1, 4), 301))
  expect_base(sqrt(z * z), z = make_random_values("dcomplex", 19))
})
