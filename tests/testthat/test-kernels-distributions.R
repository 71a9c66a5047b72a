skip_without_device()

test_that("the series, fractions and expansions read only what they have written", {
  expect_base(
    qchisq(p, df) + qt(p, df) + qbinom(p, 500, 0.5) + besselJ(df, p) + psigamma(df, 2),
    p = c(0.1, 0.6, 0.999, 0.5, NA), df = c(0.3, 3, 200, 30, 1), .ulps = 1000
  )
})
