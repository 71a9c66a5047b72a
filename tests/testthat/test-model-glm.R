withr::local_seed(1)

cars <- transform(mtcars, cyl = factor(cyl), w = carb - 1, twice = 2 * wt)

test_that("a formula yields glm's fit, and stats' methods return the same results for it", {
  calls <- c(model_method_calls, expression(
    anova(fit, test = "Chisq"), anova(fit, test = "Rao"), anova(update(fit, . ~ 1), fit),
    predict(fit, fit$data[1:3, ], type = "response", se.fit = TRUE), drop1(fit)
  ))
  expect_same_fit(glm(case ~ spontaneous + education, binomial, infert), calls)
  expect_same_fit(glm(carb ~ wt + cyl, poisson, cars, offset = log(gear), x = TRUE), calls)
  expect_same_fit(glm(mpg ~ wt + twice + hp, "Gamma", cars, weights = w, subset = hp > 60), calls)
  expect_same_fit(glm(Ozone ~ Wind + Temp, quasipoisson, airquality, na.action = na.exclude), calls)
})

test_that("a binomial response may be two columns, a factor, logical or proportions", {
  expect_same_fit(
    glm(cbind(ncases, ncontrols) ~ agegp + tobgp, binomial, esoph), model_method_calls
  )
  expect_same_fit(glm(cbind(am * w, vs * w) ~ wt, binomial, cars))
  expect_same_fit(glm(cyl ~ qsec, binomial, cars, weights = w))
  expect_same_fit(glm(am == 1 ~ wt - 1, binomial, cars))
  expect_same_fit(glm(gear / 7 ~ wt, binomial, cars, weights = carb))
})

test_that("every family and link of stats runs on the device", {
  data <- data.frame(x = runif(300))
  data$count <- rpois(300, 4 + 3 * data$x)
  data$size <- rgamma(300, 20) / 20 * (2 + data$x)
  data$event <- rbinom(300, 1, 0.3 + 0.2 * data$x)
  families <- list(
    event = c(
      lapply(c("logit", "probit", "cauchit", "cloglog", "log"), binomial),
      list(quasibinomial(), quasi("logit", "mu(1-mu)"))
    ),
    count = list(poisson("sqrt"), poisson("identity"), quasi(power(1 / 3), "mu")),
    size = list(gaussian(), gaussian("log"), Gamma(), inverse.gaussian(), quasi("log", "mu^2"))
  )
  x <- vclMatrix(cbind(1, data$x))
  withr::local_options(gpuR.download = "error")
  for (response in names(families)) {
    y <- as.double(data[[response]])
    for (family in families[[response]]) {
      fit <- expect_same_fit(glm(y ~ x, family, data))
      # The result has seven vectors, and every other download is small.
      expect_lt(measure_counter_delta("downloaded", gpuGlm(x, y, family, qr = FALSE)), 8 * 8 * 300)
    }
  }
})

test_that("the densities of the AIC are accurate, for large counts too", {
  count <- c(0, 1, 7, 20, 21, 1000, 1e12, 3)
  mean <- c(2, 1e-9, 7.5, 11, 40, 1e-3, 1e12 + 1e6, 1e18)
  expect_close <- function(actual, expected) {
    expect_equal(actual[] / expected, rep(1, 8), tolerance = 1e-11)
  }
  x <- vclVector(count)
  expect_close(
    compute_poisson_density(x, vclVector(mean), TRUE), dpois(count, mean, log = TRUE)
  )
  expect_warning(
    compute_poisson_density(vclVector(c(1, 1.5)), vclVector(c(1, 1)), TRUE), "non-integer"
  )
  size <- vclVector(2 * count + 1)
  half <- vclVector(rep(0.5, 8))
  expect_close(
    dbinom(x, size, half, log = TRUE), dbinom(count, size[], 0.5, log = TRUE)
  )
  expect_close(
    dgamma(size, 2.5, scale = half, log = TRUE), dgamma(size[], 2.5, scale = 0.5, log = TRUE)
  )
})

test_that("with many cases, the starting values and the AIC come from the device too", {
  data <- data.frame(x = rnorm(33000), y = rpois(33000, 3), w = rpois(33000, 3))
  x <- cbind(1, data$x)
  expect_lt(measure_counter_delta("downloaded", gpuGlm(x, data$y, poisson)), 33000)
  expect_same_fit(glm(y ~ x, poisson, data))
  if (!are_long_tests_enabled()) {
    return()
  }
  expect_same_fit(glm(cbind(y, w) ~ x, binomial, data))
  expect_same_fit(glm(y > 2 ~ x, binomial, data, weights = w))
  for (family in list(gaussian("log"), Gamma(), inverse.gaussian(), quasi("log", "mu^2"))) {
    expect_same_fit(glm(y + 1 ~ x, family, data, weights = w + 1))
  }
})

test_that("a user's family and link receive host vectors", {
  require_host <- function(f) function(x, ...) if (isS4(x)) stop("not ordinary") else f(x, ...)
  link <- make.link("log")
  link[1:3] <- lapply(link[1:3], require_host)
  expect_same_fit(glm(carb ~ wt, poisson(link), cars))
  family <- poisson()
  family$variance <- require_host(function(mu) mu + mu^2 / 5)
  family$aic <- require_host(function(y, n, mu, wt, dev) sum(n) + dev)
  family$initialize <- expression(n <- rep(1, nobs), mustart <- rep(mean(y), nobs))
  expect_same_fit(glm(carb ~ wt, family, cars))
})

test_that("starting values, step halving and the warnings are glm's", {
  expect_same_fit(glm(am ~ wt, binomial, cars, start = c(10, -3)))
  expect_same_fit(glm(am ~ wt, binomial, cars, etastart = 3 - wt))
  expect_same_fit(glm(am ~ wt, binomial, cars, mustart = rep(0.4, 32), maxit = 2))
  expect_same_fit(glm(am ~ 0 + offset(3 - wt), binomial, cars))
  capture_trace <- function(f) capture.output(invisible(f(am ~ wt, binomial, cars, trace = TRUE)))
  expect_identical(capture_trace(gpuGlm), capture_trace(glm))

  compare_warnings <- function(...) {
    actual <- capture_outcome(gpuGlm(...))
    expected <- capture_outcome(glm(...))
    expect_identical(unique(actual$warnings), unique(expected$warnings))
    components <- c("coefficients", "iter", "converged", "boundary")
    expect_equal(actual$value[components], expected$value[components], tolerance = 1e-4)
    toString(actual$warnings)
  }
  x <- 1:10
  warned <- tryCatch(gpuGlm(x > 5 ~ x, binomial), gpuR_warning = identity)
  expect_identical(conditionCall(warned), quote(gpuGlm(...)))
  expect_match(
    compare_warnings(x > 5 ~ x, binomial), "not converge.*probabilities numerically 0 or 1"
  )
  expect_match(compare_warnings(c(numeric(9), 50) ~ x, poisson), "rates numerically 0")
  y <- c(0, 0, 0, 1, 0, 1, 1, 1, 1, 1)
  warned <- compare_warnings(y ~ x, binomial("log"), start = c(-2, 0.1), maxit = 6)
  expect_match(warned, "out of bounds.*boundary")
  y <- c(1, 0, 1, 0, 0, 3, 8, 9, 20, 30)
  expect_match(
    compare_warnings(y ~ x, poisson("identity"), start = c(1, 1), maxit = 6), "divergence"
  )
  expect_warning(
    expect_error(gpuGlm(y ~ x, poisson("identity")), "starting", class = "gpuR_numerical_error"),
    "NaNs produced"
  )
})

test_that("a matrix yields the fit of the model with that single term", {
  z <- as.matrix(cars[c("wt", "qsec")])
  x <- cbind(one = 1, z)
  y <- cars$carb
  calls <- expression(
    summary(fit)[c("coefficients", "null.deviance", "df.null", "aic", "dispersion")], vcov(fit),
    confint.default(fit), logLik(fit), anova(fit, test = "Rao"), residuals(fit),
    predict(fit, type = "response", se.fit = TRUE), predict(fit),
    predict(fit, type = "terms", se.fit = TRUE, dispersion = 4)
  )
  expect_matches <- function(...) {
    expect_same_method_results(..., 1e-7, envir = parent.frame(), ignore_attr = TRUE)
  }
  expect_matches(gpuGlm(x, y, poisson), glm(y ~ z, poisson), c(calls, quote(hatvalues(fit))))
  expect_matches(
    gpuGlm(vclMatrix(x), vclVector(y), "quasipoisson", cars$gear, log(cars$gear), qr = FALSE),
    glm(y ~ z, quasipoisson, cars, gear, offset = log(gear)), calls
  )
  expect_matches(gpuGlm(z, cbind(y, 3), binomial), glm(cbind(y, 3) ~ 0 + z, binomial), calls)
  fit <- gpuGlm(x, factor(cars$gear), binomial)
  base_fit <- glm(factor(gear) ~ wt + qsec, binomial, cars)
  expect_equal(
    predict(fit, vclMatrix(x[1:3, ]), "response", se.fit = TRUE),
    predict(base_fit, cars[1:3, ], "response", se.fit = TRUE)
  )

  skip_if_not_installed("broom")
  withr::local_options(lifecycle_verbosity = "quiet")
  suppressMessages({
    tidy_calls <- expression(broom::glance(fit), broom::tidy(fit, conf.int = TRUE)[-1])
    augment_call <- quote(
      broom::augment(fit, cars, type.predict = "response", type.residuals = "pearson")
    )
    expect_matches(gpuGlm(x, y, poisson), glm(y ~ z, poisson), c(tidy_calls, augment_call))
    expect_same_fit(glm(carb ~ wt + cyl, poisson, cars), broom_method_calls)
  })
})

test_that("a float fit converges to single precision", {
  fit <- gpuGlm(case ~ spontaneous + age, binomial, infert, type = "float")
  base_fit <- glm(case ~ spontaneous + age, binomial, infert)
  expect_same_method_results(
    fit, base_fit, expression(coef(summary(fit)), AIC(fit), anova(fit)), 1e-3
  )
  x <- 1:10
  expect_match(
    toString(capture_outcome(gpuGlm(x > 5 ~ x, binomial, type = "float"))$warnings), "0 or 1"
  )
})

test_that("bad input raises a classed error", {
  x <- cbind(1, 1:4)
  expect_error(gpuGlm(x, 1:4, binomial), "0 <= y <= 1", class = "gpuR_argument_error")
  expect_error(gpuGlm(x, -(1:4), poisson), "negative", class = "gpuR_argument_error")
  expect_error(gpuGlm(x, c(1, NA, 0, 1), binomial), "'y'", class = "gpuR_argument_error")
  expect_error(gpuGlm(x, factor(1:4), gaussian), "factor", class = "gpuR_type_error")
  expect_error(gpuGlm(x, x, poisson), "one column", class = "gpuR_shape_error")
  expect_error(gpuGlm(x, 1:4, "none"), "none", class = "gpuR_argument_error")
  expect_error(gpuGlm(x, 1:4, list()), "family", class = "gpuR_argument_error")
  expect_error(gpuGlm(x, 1:4, start = 1), "start", class = "gpuR_shape_error")
  expect_error(gpuGlm(x, 1:4, weights = -(1:4)), "negative", class = "gpuR_argument_error")
  expect_error(gpuGlm(x, 1:4, control = list(), subset = 1), class = "gpuR_argument_error")
  expect_error(gpuGlm(x, 1:4, maxit = 0), "iterations", class = "gpuR_argument_error")
  expect_error(gpuGlm(cbind(x, 2), 1:4, singular.ok = FALSE), class = "gpuR_numerical_error")
  expect_error(gpuGlm(mpg ~ wt, data = cars, method = "glm.fit"), class = "gpuR_argument_error")
})
