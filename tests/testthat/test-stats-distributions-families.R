# The families beyond the normal.
withr::local_seed(5)

forms <- setdiff(names(distribution_forms), "norm")
call_groups <- lapply(split(forms, (seq_along(forms) - 1L) %/% 5L), make_distribution_calls)
call_names <- unlist(lapply(call_groups, names), use.names = FALSE)
evaluators <- sapply(real_types, make_call_evaluator, call_groups = call_groups)
evaluate_double <- evaluators$double
discrete_forms <- c("pois", "binom", "nbinom", "nbinom_mu")
flag_grid <- expand.grid(lower = c(TRUE, FALSE), use_log = c(FALSE, TRUE))

# Parameters that reach each series, fraction and expansion, and for which R itself is accurate.
draw_parameters <- function(form, count) {
  draw_shape <- function(min_exponent = -1.5) 10^runif(count, min_exponent, 3)
  switch(form,
    lnorm = ,
    logis = list(rnorm(count), 10^runif(count, -0.5, 1)),
    weibull = list(10^runif(count, -0.5, 1), draw_shape()),
    unif = list(draw_shape(), 2000),
    gamma = ,
    gamma_scale = list(draw_shape(), 2^sample(-4:4, count, TRUE)),
    t = list(10^runif(count, 0, 9), 0),
    binom = list(round(draw_shape(0)), runif(count)),
    nbinom = list(draw_shape(), runif(count, 0.1, 1)),
    nbinom_mu = list(draw_shape(0), draw_shape() / 10),
    list(draw_shape(), draw_shape())
  )
}

test_that("densities and probabilities are accurate far into the tails", {
  for (type in real_types) {
    evaluate <- evaluators[[type]]
    for (form in forms) {
      parameters <- draw_parameters(form, 300)
      a <- parameters[[1L]]
      b <- parameters[[2L]]
      log_p <- -c(rexp(200), runif(100, 0, if (is_single(type)) 30 else 150))
      for (lower in c(TRUE, FALSE)) {
        x <- evaluate(paste0("q", form), log_p, a, b, lower, TRUE, has_reference = FALSE)$actual
        # R's df() loses digits at larger quantiles.
        is_compared <- x == 0 | (abs(log10(abs(x))) < if (is_single(type)) 30 else 100)
        for (use_log in c(FALSE, TRUE)) {
          density <- evaluate(paste0("d", form), x, a, b, use_log = use_log)
          expect_accurate(density, scale = use_log, is_compared)
          probability <- evaluate(paste0("p", form), x, a, b, lower, use_log)
          expect_accurate(probability, scale = use_log && form == "unif", is_compared)
        }
      }
    }
  }
})

test_that("continuous quantiles are accurate far into the tails", {
  for (type in real_types) {
    for (form in setdiff(forms, discrete_forms)) {
      parameters <- draw_parameters(form, 200)
      for (row in seq_len(nrow(flag_grid))) {
        lower <- flag_grid$lower[row]
        use_log <- flag_grid$use_log[row]
        # R's upper gamma quantiles lose digits between 1e-14 and 1e-9.
        log_p <- -c(runif(120, 0.01, 5), runif(80, 40, if (is_single(type)) 70 else 300))
        result <- evaluators[[type]](
          paste0("q", form), if (use_log) log_p else exp(log_p), parameters[[1L]], parameters[[2L]],
          lower, use_log
        )
        # R's qf() subtracts 1 from a ratio, and its qbeta() stops at the least normal number.
        scale <- switch(form,
          f = parameters[[2L]] / parameters[[1L]],
          t = ,
          logis = 1,
          0
        )
        expect_accurate(result, scale, form != "f" | result$expected < 1e290)
      }
    }
  }
})

test_that("discrete quantiles are R's, and invert the probabilities of either implementation", {
  for (form in discrete_forms) {
    parameters <- draw_parameters(form, 200)
    for (row in seq_len(nrow(flag_grid))) {
      use_log <- flag_grid$use_log[row]
      evaluate <- function(kind, x, evaluator = evaluate_double) {
        evaluator(
          paste0(kind, form), x, parameters[[1L]], parameters[[2L]], flag_grid$lower[row], use_log
        )
      }
      log_p <- -c(runif(150, 0.01, 5), runif(50, 5, 100))
      p <- if (use_log) log_p else exp(log_p)
      quantiles <- evaluate("q", p)
      expect_identical(quantiles$actual, quantiles$expected, label = quantiles$label)
      steps <- evaluate("p", quantiles$actual)
      is_interior <- abs(steps$expected) > 0 & (use_log | steps$expected < 1 - 1e-9)
      for (step in steps[c("actual", "expected")]) {
        expect_identical(evaluate("q", step)$actual[is_interior], quantiles$actual[is_interior])
      }
      single <- evaluate("q", p, evaluators$float)
      expect_lte(max(abs(single$actual - single$expected)), 1)
    }
  }
})

test_that("boundaries, invalid parameters, NA and NaN give R's values", {
  values <- c(-Inf, -1, 0, 0.5, 1, 3, Inf, NA)
  grid <- expand.grid(x = c(values, NaN), a = values, b = values)
  for (name in call_names) {
    form <- substring(name, 2L)
    # R does not end its search for these, and its versions disagree on degenerate beta shapes.
    is_excluded <- (name %in% c("qnbinom", "qnbinom_mu") & (grid$a == Inf | grid$b == Inf)) |
      (name == "pbeta" & (grid$a %in% c(0, Inf) | grid$b %in% c(0, Inf))) |
      (name %in% c("dbinom", "dnbinom") & grid$a == Inf) | (name == "dnbinom_mu" & grid$a == 0)
    cases <- grid[!is_excluded %in% TRUE, ]
    for (row in seq_len(nrow(flag_grid))) {
      result <- evaluate_double(
        name, cases$x, cases$a, cases$b, flag_grid$lower[row], flag_grid$use_log[row]
      )
      # Where R's own arithmetic makes NaN of a limit, the result is the limit.
      is_limit <- is.nan(result$expected) & !is.na(result$actual) &
        (name == "df" & cases$x == Inf | grepl("^p(gamma|chisq)", name) & cases$a == Inf)
      expect_accurate(result, 1e-3, !is_limit %in% TRUE)
    }
  }
})

test_that("warnings are R's, without the value", {
  skip_without_double()
  expect_warnings <- function(name, x, a, b, expected) {
    result <- evaluate_double(name, x, a, b)
    expect_setequal(result$warnings, expected)
    expect_setequal(sub(" = .*", "", result$expected_warnings), expected)
  }
  expect_warnings("dpois", c(1, 1.5), 2, 0, "non-integer x")
  expect_warnings("dbinom", 1.5, 2, 2, "NaNs produced")
  expect_warnings("dnbinom_mu", 1.5, 2, 2, "non-integer x")
  expect_warnings("pbinom", 1, 2.5, 0.5, c("non-integer n", "NaNs produced"))
  expect_warnings("qgamma", 2, 1, 1, "NaNs produced")
  expect_warnings("pt", c(NA, NaN, Inf), 1, 0, character())
})

test_that("extreme arguments keep their accuracy", {
  skip_without_double()
  expect_accurate(evaluate_double("pt", -c(40, 1e200, 1e5), c(1e4, 3, 1e300), use_log = TRUE))
  expect_accurate(evaluate_double("pchisq", c(1e5, 1e300), 1, lower = FALSE, use_log = TRUE))
  expect_accurate(evaluate_double("pgamma", c(1e-200, 1), 1e-100, 1, lower = FALSE))
  expect_accurate(evaluate_double("pbeta", c(1e-9, 0.7), 1e-30, c(1e8, 1e-20), lower = FALSE))
  expect_accurate(evaluate_double("ppois", 1e12 + c(-3e7, 0, 2e6), 1e12))
  expect_accurate(evaluate_double("qchisq", -c(1e5, 1e200), 1, lower = FALSE, use_log = TRUE))
  expect_accurate(evaluate_double("qf", 0.9, c(3, 1e6), c(1e6, 3)))
  # R loses digits of these, so the expected values were computed with 50 digits.
  expect_exact <- function(result, value) expect_accurate(replace(result, "expected", value))
  expect_exact(evaluate_double("dpois", 1e10 + 1e6, 1e10), 7.7070476655713831e-28)
  expect_exact(evaluate_double("qf", 1e-30, 3, 5), 7.3778448083342796e-21)
})

test_that("every iteration ends, with a valid result, over the whole range of a type", {
  skip_without_double()
  for (type in real_types) {
    draw <- function() 10^(runif(200, -1, 1) * if (is_single(type)) 30 else 250)
    for (name in grep("^[pq](t|f|gamma|beta|pois)$", call_names, value = TRUE)) {
      x <- if (startsWith(name, "q")) -draw() else draw()
      result <- evaluators[[type]](name, x, draw(), draw(), FALSE, TRUE, has_reference = FALSE)
      expect_false(anyNA(result$actual), label = result$label)
    }
  }
})
