withr::local_seed(7)

calls <- alist(
  beta = beta(x, a), lbeta = lbeta(x, a), choose = choose(x, a), lchoose = lchoose(k = a, n = x),
  factorial = factorial(x), lfactorial = lfactorial(x), psigamma = psigamma(x, a),
  besselI = besselI(x, a, use_log), besselK = besselK(x, a, expon.scaled = use_log),
  besselJ = besselJ(x, a), besselY = besselY(x, nu = a)
)
call_groups <- split(calls, startsWith(names(calls), "bessel"))
evaluators <- sapply(real_types, make_call_evaluator, call_groups = call_groups)
draw_magnitudes <- function(min_exponent, max_exponent) 10^runif(400, min_exponent, max_exponent)

test_that("beta, binomial and polygamma functions are accurate", {
  for (evaluate in evaluators) {
    expect_accurate(evaluate("beta", draw_magnitudes(-4, 2), draw_magnitudes(-4, 5)))
    expect_accurate(evaluate("lbeta", draw_magnitudes(-20, 20), draw_magnitudes(-20, 20)), 1)
    n <- c(sample(-200:2000, 200), sample(-800:1600, 200) / 8)
    k <- sample(-1:150, 400, TRUE)
    expect_accurate(evaluate("choose", n, k))
    expect_accurate(evaluate("lchoose", n, k), 1)
    expect_accurate(evaluate("factorial", -8:60 / 2, 0))
    expect_accurate(evaluate("lfactorial", draw_magnitudes(1, 9), 0))
    expect_accurate(evaluate("psigamma", draw_magnitudes(-2, 2), sample(1:20, 400, TRUE)))
    expect_accurate(evaluate("psigamma", runif(400, 0.1, 0.9) - 1:8, rep(2:5, each = 100)), 1e3)
  }
  expect_accurate(evaluators$double("psigamma", draw_magnitudes(0, 2), sample(100, 400, TRUE)))
  grid <- expand.grid(n = 0:50, k = 0:50)
  triangle <- evaluators$double("choose", grid$n, grid$k)
  expect_identical(triangle$actual, triangle$expected)
})

test_that("Bessel functions are accurate", {
  skip_without_double()
  for (type in real_types) {
    evaluate <- evaluators[[type]]
    # Near a half-integer or an integer, a negative order is a sum that cancels.
    nu <- c(runif(150, 0, 3), -runif(50, 0.1, 0.4) - 0:4, rep(0:19, 5), runif(100, 0, 60))
    x <- draw_magnitudes(-1.5, if (is_single(type)) 1.9 else 2.8)
    for (is_scaled in c(FALSE, TRUE)) {
      expect_accurate(evaluate("besselK", x, nu, use_log = is_scaled))
      expect_accurate(evaluate("besselI", x, nu, use_log = is_scaled), (nu < 0) * 0.1)
    }
    envelope <- ifelse(x > nu, 1 / sqrt(1 + x), 0)
    for (name in c("besselJ", "besselY")) expect_accurate(evaluate(name, x, nu), envelope)
  }
  evaluate <- evaluators$double
  expect_accurate(evaluate("besselI", 1e4, c(0, 1, 300.5), use_log = TRUE))
  expect_accurate(evaluate("besselK", c(1e-100, 1e10, 500), c(2.5, 1, 900), use_log = TRUE))
  expect_accurate(evaluate("besselJ", c(1e-50, 1e4, 1000), c(2.5, 1, 1100)))
  # R underflows early here, so these are a leading term and a result computed with 50 digits.
  expect_equal(evaluate("besselI", 1e-27, 9)$actual / (5e-28^9 / 362880), 1, tolerance = 1e-12)
  ratio <- evaluate("psigamma", 1100, 100)$actual / -7.0848247771421867e-149
  expect_equal(ratio, 1, tolerance = 1e-12)
})

test_that("boundaries, NA and NaN give R's values", {
  values <- c(-40, -1.5, -1, 0, 0.5, 1, 2, 31, NA)
  grid <- expand.grid(x = c(values, -Inf, Inf, NaN), a = values)
  for (name in names(calls)) {
    result <- evaluators$double(name, grid$x, grid$a)
    expect_accurate(result, 1)
  }
})

test_that("warnings are R's, without the value", {
  skip_without_double()
  get_warnings <- function(...) evaluators$double(...)$warnings
  expect_identical(get_warnings("choose", 5, 2.2), "'k' must be integer, rounded")
  expect_setequal(get_warnings("psigamma", 1, 101), c("deriv > 100 (= n_max)", "NaNs produced"))
  expect_match(get_warnings("besselY", 1, 2e7), "too large|NaNs produced")
  for (name in c("beta", "besselI", "besselJ", "besselK", "besselY")) {
    for (x in c(-1, 2e5, NA)) {
      result <- evaluators$double(name, x, 1)
      expect_setequal(result$warnings, result$expected_warnings)
    }
  }
})

test_that("the masks recycle, keep attributes and fuse", {
  x <- matrix(runif(200, 1, 9), 20, dimnames = list(letters[1:20], NULL))
  expect_base(
    besselK(x, nu, TRUE) + lchoose(k = nu, n = x) + lbeta(2, x) + psigamma(x) + factorial(nu),
    x = x, nu = 1:20, .ulps = 64, .result = "device"
  )
  expect_base(besselJ(x, 1), x = x[0, ])
  expect_base(beta(x, "a"), x = x)
  expect_base(choose(x, 2), x = x + 1i)
  for (name in special_function_names) {
    expect_identical(formals(name), formals(baseenv()[[name]]))
    expect_identical(match.fun(name)(c(a = 5), 2), baseenv()[[name]](c(a = 5), 2))
  }
})
