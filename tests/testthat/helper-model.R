# stats' own fits are the oracle for gpuLm() and gpuGlm().

# The value of `code` or the message of its error, with the messages of its warnings.
capture_outcome <- function(code) {
  warnings <- character()
  value <- withCallingHandlers(
    tryCatch(code, error = function(error) structure(conditionMessage(error), class = "failure")),
    warning = function(warning) {
      warnings <<- c(warnings, conditionMessage(warning))
      invokeRestart("muffleWarning")
    }
  )
  list(value = value, warnings = warnings)
}

# A fit or its summary, without the components that name the function or depend on rounding errors.
normalize_fit <- function(fit) {
  if (!inherits(fit, c("lm", "summary.lm", "summary.glm", "listof"))) {
    return(fit)
  }
  if (inherits(fit, "listof")) {
    return(lapply(fit, normalize_fit))
  }
  fit[c("call", "method")] <- NULL
  if (inherits(fit, "lm") && anyNA(fit$coefficients)) fit[c("qr", "effects", "R")] <- NULL
  components <- unclass(fit)
  c(list(class = class(fit)), Filter(Negate(is.null), components[sort(names(components))]))
}

# Runs a call of lm() or glm(), and the same call of gpuLm() or gpuGlm(). The fits must agree in
# every component and warning, as must each of `method_calls` on `fit`. Returns gpuR's fit.
expect_same_fit <- function(call, method_calls = list(), tolerance = 1e-9,
                            envir = parent.frame()) {
  call <- substitute(call)
  gpu_call <- call
  gpu_call[[1L]] <- if (identical(call[[1L]], quote(lm))) quote(gpuLm) else quote(gpuGlm)
  fits <- list(capture_outcome(eval(gpu_call, envir)), capture_outcome(eval(call, envir)))
  expect_same_outcome(fits, deparse1(gpu_call), tolerance)
  expect_same_method_results(fits[[1L]]$value, fits[[2L]]$value, method_calls, tolerance, envir)
  invisible(fits[[1L]]$value)
}

expect_same_method_results <- function(fit, base_fit, method_calls, tolerance = 1e-9,
                                       envir = parent.frame(), ...) {
  for (method_call in method_calls) {
    call_method <- function(fit) capture_outcome(eval(method_call, list(fit = fit), envir))
    outcomes <- lapply(list(fit, base_fit), call_method)
    expect_same_outcome(outcomes, deparse1(method_call), tolerance, ...)
  }
}

expect_same_outcome <- function(outcomes, label, tolerance, ...) {
  testthat::expect_false(inherits(outcomes[[2L]]$value, "failure"), label = paste("stats'", label))
  for (k in 1:2) outcomes[[k]]$value <- normalize_fit(outcomes[[k]]$value)
  testthat::expect_equal(
    outcomes[[1L]], outcomes[[2L]],
    tolerance = tolerance, label = label, ignore_formula_env = TRUE, ignore_function_env = TRUE, ...
  )
}

# The methods that both kinds of model support.
model_method_calls <- expression(
  summary(fit), coef(fit), vcov(fit), confint.default(fit), fitted(fit), logLik(fit), AIC(fit),
  nobs(fit), deviance(fit), anova(fit), predict(fit), predict(fit, se.fit = TRUE),
  lapply(c("deviance", "pearson", "working", "response", "partial"), residuals, object = fit),
  hatvalues(fit), cooks.distance(fit)
)

broom_method_calls <- expression(
  broom::tidy(fit), broom::tidy(fit, conf.int = TRUE), broom::glance(fit)
)
