withr::local_seed(1)

cars <- transform(mtcars, cyl = factor(cyl), w = carb - 1, twice = 2 * wt)

test_that("a formula yields lm's fit, and stats' methods return the same results for it", {
  newdata <- data.frame(
    wt = c(2.5, NA, 4), hp = 100, cyl = factor(c(4, 6, 8)), qsec = 18, twice = 1
  )
  calls <- c(model_method_calls, expression(
    confint(fit), logLik(fit, REML = TRUE), coef(update(fit, . ~ . + qsec)), drop1(fit),
    anova(update(fit, . ~ 1), fit), predict(fit, newdata, se.fit = TRUE, interval = "prediction"),
    predict(fit, newdata, interval = "confidence", level = 0.9), predict(fit, type = "terms")
  ))
  expect_same_fit(lm(mpg ~ wt * cyl + hp, cars), calls)
  expect_same_fit(lm(mpg ~ wt + hp - 1, cars, weights = carb, offset = qsec / 9, x = TRUE), calls)
  expect_same_fit(lm(mpg ~ wt + offset(hp / 50), cars, subset = gear > 3, y = TRUE), calls)
  expect_same_fit(lm(mpg ~ wt + twice + cyl, cars, contrasts = list(cyl = "contr.sum")), calls)
  expect_same_fit(lm(mpg ~ wt + cyl, cars, weights = w), calls)
  expect_same_fit(lm(data = cars, formula = "am == 1 ~ wt", model = FALSE, qr = FALSE))
})

test_that("missing values are dropped, or padded by na.exclude", {
  expect_same_fit(lm(Ozone ~ ., airquality), model_method_calls)
  expect_same_fit(lm(Ozone ~ poly(Wind, 2), airquality, na.action = na.exclude), model_method_calls)
  expect_error(gpuLm(Ozone ~ Wind, airquality, na.action = na.pass), "NA/NaN/Inf in 'y'")
})

test_that("a matrix of responses yields an mlm", {
  calls <- expression(summary(fit), vcov(fit), anova(fit), predict(fit, cars[1:3, ]), resid(fit))
  expect_same_fit(lm(cbind(mpg, qsec) ~ wt + twice + hp, cars), calls)
  expect_same_fit(lm(cbind(mpg, qsec) ~ wt + offset(hp / 9), cars, weights = w))
  expect_same_fit(lm(cbind(mpg) ~ wt, cars), expression(coef(fit), anova(fit)))
})

test_that("models with no columns, no residual degrees of freedom or too few cases match lm", {
  expect_same_fit(lm(mpg ~ 0 + offset(wt), cars), expression(summary(fit)))
  expect_same_fit(lm(mpg ~ 1, cars), expression(summary(fit)))
  expect_same_fit(lm(mpg ~ 0 + I(0 * wt), cars), expression(summary(fit)))
  expect_same_fit(lm(mpg ~ wt + qsec, cars[1:3, ]), expression(summary(fit)))
  expect_same_fit(lm(mpg ~ wt + hp + qsec + disp, cars[4:6, ]), expression(summary(fit)))
  expect_same_fit(lm(mpg ~ 1, cars[1, ]))
  expect_same_fit(lm(mpg ~ wt + hp + qsec, cars, weights = as.numeric(1:32 %in% 4:6)))
})

test_that("ill-conditioned designs keep as many digits as in lm", {
  compute_error <- function(coefficients, exact) max(abs(coefficients / exact - 1))
  # NIST's certified values, for its scaling of the data.
  x <- cbind(1, sweep(as.matrix(longley[1:6]), 2, c(1, 1000, 10, 10, 1000, 1), "*"))
  x[, -2] <- round(x[, -2])
  y <- round(longley$Employed * 1000)
  exact <- c(
    -3482258.63459582, 15.0618722713733, -0.358191792925910e-01, -2.02022980381683,
    -1.03322686717359, -0.511041056535807e-01, 1829.15146461355
  )
  expect_lte(compute_error(coef(gpuLm(x, y)), exact), compute_error(coef(lm.fit(x, y)), exact))
  for (points in list(0:20, rep(0:20, 500))) {
    x <- outer(points, 0:7, "^")
    y <- rowSums(x)
    expect_lte(compute_error(coef(gpuLm(x, y)), 1), compute_error(coef(lm.fit(x, y)), 1))
  }
})

test_that("aliased columns of a wide design are those that lm finds", {
  x <- matrix(rnorm(400 * 140), 400)
  x[, 7] <- x[, 1] - x[, 2]
  x[, 100] <- 0
  x[, 120] <- x[, 3] + 1e-9 * rnorm(400)
  x[, 130] <- x[, 4] + 1e-5 * rnorm(400)
  y <- rnorm(400)
  expect_equal(coef(gpuLm(x, y)), coef(lm.fit(x, y)), tolerance = 1e-7)
  expect_error(gpuLm(x, y, singular.ok = FALSE), "7, 100, 120", class = "gpuR_numerical_error")
})

test_that("a matrix yields the fit of the model with that single term", {
  z <- as.matrix(cars[c("wt", "hp", "qsec")])
  x <- cbind(one = 1, z)
  y <- cars$mpg
  calls <- expression(
    summary(fit)[c("coefficients", "sigma", "adj.r.squared", "fstatistic", "df")], vcov(fit),
    confint(fit), logLik(fit), anova(fit), residuals(fit, "pearson"), residuals(fit, "partial"),
    predict(fit, se.fit = TRUE, interval = "confidence"), anova(fit, fit)
  )
  expect_matches <- function(fit, base_fit, calls) {
    expect_same_method_results(fit, base_fit, calls, ignore_attr = TRUE)
  }
  expect_matches(gpuLm(x, y), lm(y ~ z), c(calls, quote(rstandard(fit))))
  expect_matches(gpuLm(vclMatrix(z), vclVector(y), qr = FALSE), lm(y ~ 0 + z), calls)
  expect_matches(
    gpuLm(as.data.frame(x), y, cars$w, cars$am, qr = FALSE),
    lm(y ~ z, cars, weights = w, offset = am), calls
  )
  expect_matches(gpuLm(x, cbind(y, y^2), qr = FALSE), lm(cbind(y, y^2) ~ z), expression(vcov(fit)))
  expect_matches(gpuLm(as.integer(cars$hp), y), lm(y ~ 0 + hp, cars), calls[1:4])

  fit <- gpuLm(x, y)
  expect_named(coef(fit), colnames(x))
  expect_equal(coef(update(fit, weights = cars$carb)), coef(lm.wfit(x, y, cars$carb)))
  base_fit <- lm(mpg ~ wt + hp + qsec, cars)
  expected <- predict(base_fit, cars[1:4, ], se.fit = TRUE, interval = "prediction")
  for (newdata in list(x[1:4, ], vclMatrix(x[1:4, ]))) {
    expect_equal(predict(fit, newdata, se.fit = TRUE, interval = "prediction"), expected)
  }
  expect_error(predict(fit, z), "32 x 3", class = "gpuR_shape_error")
  expect_error(predict(fit, x[, 4:1]), "order", class = "gpuR_shape_error")
  expect_error(predict(fit, cars[c("am", "wt", "hp", "mpg")]), "'am'", class = "gpuR_shape_error")
  expect_equal(predict(gpuLm(unname(x), y), x), predict(fit, x))
  expect_error(predict(fit, x, interval = "prediction", weights = 1:2), class = "gpuR_shape_error")
  for (f in c(effects, proj, rstudent, cooks.distance, dfbetas, lm.influence, dffits)) {
    expect_equal(c(f(fit)), c(f(lm(y ~ z))), ignore_attr = TRUE)
    expect_error(f(gpuLm(x, y, qr = FALSE)), "qr = TRUE", class = "gpuR_argument_error")
  }
  # A class may store its numbers in its own encoding.
  .S3method("as.double", "hundredths", function(x, ...) unclass(x) / 100)
  expect_equal(coef(gpuLm(x, structure(y * 100, class = "hundredths"))), coef(fit))
  expect_equal(coef(gpuLm(mpg ~ wt, cars, method = "qr")), coef(lm(mpg ~ wt, cars)))
  expect_error(predict(gpuLm(x, y, offset = y / 2), x), "offset", class = "gpuR_argument_error")

  skip_if_not_installed("broom")
  expect_matches(
    gpuLm(x, y, qr = FALSE), lm(y ~ z), expression(broom::glance(fit), broom::tidy(fit)[-1])
  )
  expect_matches(
    fit, lm(y ~ z), expression(broom::augment(fit, cars, se_fit = TRUE, interval = "conf"))
  )
  expect_equal(broom::augment(fit)$.cooksd, unname(cooks.distance(base_fit)))
  for (se_fit in c(FALSE, TRUE)) {
    get_added_columns <- function(fit, rows) {
      interval <- if (se_fit) "prediction" else "none"
      table <- broom::augment(fit, newdata = rows, se_fit = se_fit, interval = interval)
      lapply(table[startsWith(names(table), ".")], unname)
    }
    expect_equal(
      get_added_columns(fit, vclMatrix(x[1:4, ])),
      get_added_columns(base_fit, cars[1:4, colnames(z)])
    )
  }
  fit_without_q <- gpuLm(x, y, qr = FALSE)
  expect_error(broom::augment(fit_without_q), "qr = TRUE", class = "gpuR_argument_error")
  expect_same_fit(lm(mpg ~ wt + twice + cyl, cars), broom_method_calls)
})

test_that("a float fit is accurate to single precision", {
  fit <- gpuLm(mpg ~ wt + twice + cyl, cars, type = "float")
  expect_same_method_results(
    fit, lm(mpg ~ wt + twice + cyl, cars), expression(coef(summary(fit))), 1e-4
  )
})

test_that("large components are downloaded only when read, and are saved in full", {
  x <- cbind(1, matrix(rnorm(40000 * 5), 40000))
  y <- rnorm(40000)
  base_fit <- lm(y ~ x[, -1])
  column_bytes <- 8 * nrow(x)
  expect_lt(measure_counter_delta("downloaded", fit <- gpuLm(y ~ x[, -1])), column_bytes / 10)
  reports <- expression(summary(fit), anova(fit))
  expect_lt(
    measure_counter_delta("downloaded", expect_same_method_results(fit, base_fit, reports)),
    2.1 * column_bytes
  )

  file <- withr::local_tempfile()
  environment(fit$terms) <- environment(attr(fit$model, "terms")) <- baseenv()
  saveRDS(list(fit, gpuLm(x, y, qr = FALSE)), file, compress = FALSE)
  expect_equal(hatvalues(fit), hatvalues(base_fit))
  printed <- run_in_subprocess({
    fits <- readRDS(.(file))
    cat(format(sum(hatvalues(fits[[1]]))), "gpuR" %in% loadedNamespaces(), "")
    library(gpuR)
    cat(all.equal(unname(vcov(fits[[2]])), unname(vcov(fits[[1]]))))
  })
  expect_identical(printed, "6 FALSE TRUE")
})

test_that("fits of a matrix that version 3.0.0 saved still work", {
  file <- normalizePath(test_path("fixtures", "models-3.0.0.rds"))
  printed <- run_in_subprocess({
    library(gpuR)
    fits <- readRDS(.(file))
    base_fits <- list(lm(mpg ~ wt, mtcars), glm(carb ~ wt, poisson, mtcars))
    report <- function(fit) unname(c(coef(summary(fit)), AIC(fit), predict(fit, se.fit = TRUE)$se))
    cat(all.equal(lapply(fits, report), lapply(base_fits, report)))
  })
  expect_identical(printed, "TRUE")
})

test_that("a design that takes most of the device is fitted in chunks", {
  x <- matrix(rnorm(20000 * 30), 20000)
  y <- rnorm(20000)
  gpuRelease()
  withr::local_options(gpuR.memory.limit = gpuStats()$used + 1.7 * 8 * length(x))
  expect_equal(coef(gpuLm(x, y, y^2, qr = FALSE)), coef(lm.wfit(x, y, y^2)))
})

test_that("bad input raises a classed error", {
  x <- cbind(1, 1:4)
  expect_error(gpuLm(x), "response", class = "gpuR_argument_error")
  expect_error(gpuLm(~wt, cars), "response", class = "gpuR_argument_error")
  expect_error(gpuLm(x, 1:3), "3 x 1 for 4", class = "gpuR_shape_error")
  expect_error(gpuLm(x, x[, 0]), "4 x 0", class = "gpuR_shape_error")
  expect_error(gpuLm(x, 1:4, offset = 1:2), "'offset'", class = "gpuR_shape_error")
  expect_error(gpuLm(x, letters[1:4]), "character", class = "gpuR_type_error")
  expect_error(gpuLm(x, factor(1:4)), "factor", class = "gpuR_type_error")
  expect_error(gpuLm(iris, 1:150), "Species", class = "gpuR_type_error")
  expect_error(gpuLm(x + 0i, 1:4), "complex", class = "gpuR_type_error")
  expect_error(gpuLm(x, 1:4, type = "integer"), class = "gpuR_type_error")
  expect_error(gpuLm(x, 1:4, c(1, 1, -1, 1)), "negative", class = "gpuR_argument_error")
  expect_error(gpuLm(x, 1:4, c(1, 1, NA, 1)), "missing", class = "gpuR_argument_error")
  expect_error(gpuLm(x, 1:4, offset = c(1, NA, 1, 1)), "'offset'", class = "gpuR_argument_error")
  expect_error(gpuLm(x / 0, 1:4), "in 'x'", class = "gpuR_numerical_error")
  expect_error(gpuLm(x[0, ], numeric()), "cases", class = "gpuR_shape_error")
  expect_error(gpuLm(x, 1:4, wieghts = 1), "wieghts", class = "gpuR_argument_error")
})

test_that("a later write by reference does not change the design that a fit keeps", {
  x <- vclMatrix(cbind(1, trees$Girth))
  fit <- gpuLm(x, trees$Volume)
  inplace(`*`, x, 2)
  expect_identical(model.matrix(fit)[, 2][], trees$Girth)
})
