#' Generalised linear models on the device
#'
#' `gpuGlm()` is [glm()] with the fit on the device. It takes the same steps, and raises the same
#' warnings for separation, step halving and a failure to converge. As with [gpuLm()], a formula
#' gives an ordinary `"glm"` object, whose large components are downloaded when they are read, and a
#' matrix gives a [gpuFit].
#'
#' All of stats' families and links run on the device. Any other function in a family is called with
#' base R vectors. For a distributed matrix that happens on the workers, a block of rows at a
#' time, so it must not need the variables of your workspace.
#'
#' In float, the iteration ends at a relative change of `1e-6`, if `control` asks for less.
#' @inheritParams gpuLm
#' @param formula,data,subset,na.action As for [glm()].
#' @param family A `"family"` object, a `function` that makes one, or its name.
#' @param x The design: a `numeric` matrix or data frame, a gpuR matrix or a distributed one.
#' @param y The response: a `numeric` vector or, for a binomial family, a `factor` or a matrix of
#'   successes and failures.
#' @param start,etastart,mustart `numeric` or `NULL`. Starting values of the coefficients, the
#'   linear predictor or the means.
#' @param control `list`. The arguments of [glm.control()].
#' @param ... With a formula, the other arguments of [glm()], but for `method`. With a matrix, those
#'   of [glm.control()].
#' @return An object of class `"glm"`.
#' @examplesIf nrow(listContexts()) > 0 && deviceHasDouble()
#' fit <- gpuGlm(case ~ spontaneous + induced, binomial, infert)
#' summary(fit)
#' anova(fit, test = "Chisq")
#'
#' x <- vclMatrix(model.matrix(~ wool + tension, warpbreaks))
#' coef(gpuGlm(x, warpbreaks$breaks, poisson))
#' @export
gpuGlm <- function(...) UseMethod("gpuGlm", get_dispatch_object(...))

#' @rdname gpuGlm
#' @export
gpuGlm.formula <- function(formula, family = stats::gaussian, data, weights, subset, na.action, ...,
                           type = NULL) {
  if ("method" %in% ...names()) abort("argument_error", "'method' cannot be chosen: use glm()")
  call <- match.call(stats::glm)
  stats_call <- call
  stats_call[[1L]] <- quote(stats::glm)
  stats_call$type <- NULL
  # glm() inlines the data in its call of `method`, so conditions report this inner call instead.
  fitter <- list(gpuGlm = function(x, ...) fit_glm(x, upload_design(x, type), ...))
  stats_call$method <- eval(quote(function(...) gpuGlm(...)), fitter, globalenv())
  fit <- eval(stats_call, parent.frame())
  call[[1L]] <- quote(gpuR::gpuGlm)
  fit$call <- call
  fit$control <- do.call(stats::glm.control, fit$control)
  fit$method <- make_refit_method(type)
  fit
}

#' @rdname gpuGlm
#' @export
gpuGlm.default <- function(x, y, family = stats::gaussian, weights = NULL, offset = NULL, ...,
                           start = NULL, etastart = NULL, mustart = NULL, control = list(...),
                           intercept = NULL, model = TRUE, qr = TRUE, singular.ok = TRUE,
                           type = NULL) {
  if (missing(x) || missing(y) || is.null(y)) {
    abort("argument_error", "supply a formula, or a matrix 'x' and a response 'y'")
  }
  call <- match.call()
  call[[1L]] <- quote(gpuR::gpuGlm)
  family <- as_glm_family(family, parent.frame())
  if (!missing(control)) check_dots_empty(...)
  control <- with_error_class("argument_error", do.call(stats::glm.control, control))
  design <- as_design_matrix(x)
  fit_with_streaming_fallback(design, type, function(x) {
    intercept <- has_intercept(x, intercept)
    fit <- fit_glm(
      design, x, y, weights, start, etastart, mustart, offset, family, control, intercept,
      singular.ok, qr
    )
    if (intercept && !is.null(offset)) {
      ones <- derive_blocks(list(align_with_design(1, x)), as_column_matrix)
      null_fit <- fit_glm(
        ones, ones, y, weights,
        mustart = fit$fitted.values, offset = offset, family = family, control = control,
        qr = FALSE
      )
      fit$null.deviance <- null_fit$deviance
    }
    fit$offset <- to_host(gather_rows(offset))
    fit$control <- control
    fit$method <- make_refit_method(type)
    as_matrix_fit(fit, if (as_flag(model)) design, intercept, call, c("glm", "lm"))
  })
}

#' The `method` with which `anova()` fits a model's first terms
#'
#' It is saved with the fit, so it calls only what is exported.
#' @param type `character(1)` or `NULL`.
#' @noRd
make_refit_method <- function(type) {
  method <- eval(bquote(function(...) gpuR::gpuGlm(..., qr = FALSE, type = .(type))), baseenv())
  utils::removeSource(method)
}

#' @param family Any value.
#' @param envir `environment`. The scope in which a family's name is looked up.
#' @noRd
as_glm_family <- function(family, envir) {
  if (is.character(family)) {
    family <- with_error_class("argument_error", get(family, envir, mode = "function"))
  }
  if (is.function(family)) family <- family()
  if (!is.list(family) || !is.function(family$variance) || !is.function(family$linkinv)) {
    abort("argument_error", "'family' not recognized: use a family such as binomial()")
  }
  family
}

#' Runs the family's `initialize`, on the device if stats defines the family and the data is large
#' @param x A gpuR matrix, or a blocked one.
#' @param inputs `list`. `y`, `weights`, `offset`, `start`, `etastart`, `mustart` and `family`.
#' @return `inputs`, updated and with `n`.
#' @noRd
initialize_family <- function(x, inputs) {
  vector_names <- c("y", "weights", "offset", "etastart", "mustart")
  scope <- asNamespace("stats")
  is_large <- nrow(x) > max_host_component_length && !is_blocked(x)
  if (is_large && is_stats_function(inputs$family$aic) && !is.factor(inputs$y)) {
    inputs["weights"] <- list(inputs$weights %||% 1)
    inputs[vector_names] <- lapply(inputs[vector_names], align_with_design, x)
    scope <- make_device_scope(inputs$weights, scope)
  } else {
    inputs["weights"] <- list(inputs$weights %||% rep.int(1, nrow(x)))
    inputs[vector_names] <- lapply(inputs[vector_names], to_host)
  }
  variables <- list2env(c(inputs, list(x = x, nobs = nrow(x), nvars = ncol(x))), parent = scope)
  if (is.null(inputs$offset)) delayedAssign("offset", numeric(nrow(x)), assign.env = variables)
  with_error_class("argument_error", eval(inputs$family$initialize, variables))
  if (is.factor(variables$y)) abort("type_error", "'y' can be a factor only for a binomial family")
  if (NCOL(variables$y) != 1L) abort("shape_error", "'y' must have one column for this family")
  inputs[c("y", "weights", "n")] <- list(variables$y, variables$weights, variables$n)
  inputs["mustart"] <- list(inputs$mustart %||% variables$mustart)
  inputs
}

#' The first iterate, from `etastart`, `start` or `mustart`
#' @param problem `list`.
#' @param inputs The result of `initialize_family()`.
#' @noRd
compute_initial_iterate <- function(problem, inputs) {
  x <- problem$x
  if (!is.null(inputs$etastart)) {
    return(evaluate_irls_iterate(problem, NULL, align_with_design(inputs$etastart, x)))
  }
  if (is.null(inputs$start)) {
    means <- list(first = align_with_design(inputs$mustart, x))
    eta <- derive_blocks(means, map_family_function, f = problem$family$linkfun)
    return(evaluate_irls_iterate(problem, NULL, eta))
  }
  if (!is.numeric(inputs$start) || length(inputs$start) != ncol(x)) {
    abort(
      "shape_error", "length of 'start' should equal ", ncol(x), ", not ", length(inputs$start)
    )
  }
  evaluate_irls_iterate(problem, as.double(inputs$start))
}

#' The result of `glm.fit()`
#' @param design The user's matrix, for its attributes.
#' @param x The result of `upload_design()` for it.
#' @param y,weights,start,etastart,mustart,offset,control,singular.ok,qr As for `gpuGlm()`.
#' @param family A `"family"`.
#' @param intercept `logical(1)`.
#' @param coefficient_names `character` or `NULL`.
#' @noRd
fit_glm <- function(design, x, y, weights = NULL, start = NULL, etastart = NULL, mustart = NULL,
                    offset = NULL, family, control, intercept = TRUE, singular.ok = TRUE,
                    qr = TRUE, coefficient_names = get_coefficient_names(design)) {
  rows <- nrow(x)
  if (rows == 0L) abort("shape_error", "0 (non-NA) cases")
  control <- with_error_class("argument_error", do.call(stats::glm.control, control))
  inputs <- list(weights = weights, offset = offset, etastart = etastart, mustart = mustart)
  inputs <- Map(as_model_variable, inputs, rows, names(inputs))
  if (is.factor(y)) {
    as_model_variable(unclass(y), rows, "y")
  } else {
    y <- as_model_variable(y, rows, cols = NULL)
  }
  if (anyNA(y)) abort("argument_error", "NA/NaN/Inf in 'y': remove those observations first")
  check_weights_and_offset(inputs$weights, inputs$offset)
  if (ncol(x) == 0L) {
    inputs[c("x", "y", "family", "intercept")] <- list(matrix(0, rows, 0L), y, family, intercept)
    return(call_with_args(stats::glm.fit, lapply(inputs, to_host)))
  }
  inputs <- initialize_family(x, c(inputs, list(y = y, start = start, family = family)))
  problem <- lapply(inputs[c("y", "weights", "offset")], align_with_design, x)
  problem[c("x", "family")] <- list(x, family)
  initial <- compute_initial_iterate(problem, inputs)
  irls <- run_irls(problem, initial, control, as_flag(singular.ok))
  case_names <- get_dimnames(y)[[1L]]
  build_glm_result(irls, problem, inputs, design, case_names, coefficient_names, intercept, qr)
}

#' A block's working residuals and weights
#' @param y,eta,mu,sqrt_weights gpuR vectors.
#' @param family A `"family"`.
#' @noRd
compute_working_components <- function(y, eta, mu, sqrt_weights, family) {
  list(residuals = (y - mu) / map_family_function(family$mu.eta, eta), weights = sqrt_weights^2)
}

#' The deviance of the model with only an intercept, or only the offset
#' @param problem `list`.
#' @param intercept `logical(1)`.
#' @noRd
compute_null_deviance <- function(problem, intercept) {
  if (!intercept) {
    return(evaluate_irls_iterate(
      problem, NULL, problem$offset %||% align_with_design(0, problem$x)
    )$deviance)
  }
  operands <- problem[c("y", "weights")]
  sums <- fold_blocks(operands, function(y, weights) c(sum(weights * y), sum(weights)), `+`)
  deviance <- function(y, weights, mean, family) {
    sum(
      call_family_function(family$dev.resids, y, force_evaluation(as_real_like(mean, y)), weights)
    )
  }
  fold_blocks(operands, deviance, `+`, mean = sums[1L] / sums[2L], family = problem$family)
}

#' The components of `glm.fit()`'s result, in its order
#' @param irls,problem,inputs The results of `run_irls()`, its argument, and that of
#'   `initialize_family()`.
#' @param design The user's matrix.
#' @param case_names,coefficient_names `character` or `NULL`.
#' @param intercept,qr `logical(1)`.
#' @noRd
build_glm_result <- function(irls, problem, inputs, design, case_names, coefficient_names,
                             intercept, qr) {
  iterate <- irls$iterate
  step <- irls$step
  family <- problem$family
  solution <- step$solution
  solution$coefficients[] <- iterate$coefficients
  components <- make_qr_components(
    solution, design, problem$x, step$response, step$sqrt_weights, qr,
    coefficient_names = coefficient_names
  )
  operands <- list(problem$y, iterate$eta, iterate$mu, step$sqrt_weights)
  working <- derive_blocks(operands, compute_working_components, family = family)
  mu <- gather_rows(iterate$mu)
  if (!cpp_is_device(inputs$y)) mu <- to_host(mu)
  aic <- call_family_function(family$aic, inputs$y, inputs$n, mu, inputs$weights, iterate$deviance)
  case_count <- sum(inputs$weights != 0)
  rank <- solution$qr$rank
  make_component <- function(values) make_fit_component(values, make_name_attributes(case_names))
  list(
    coefficients = make_named_coefficients(solution, coefficient_names),
    residuals = make_component(working$residuals), fitted.values = make_component(mu),
    effects = components$effects, R = make_square_r_factor(components$qr$qr), rank = rank,
    qr = structure(c(components$qr, tol = irls$tol), class = "qr"),
    family = family, linear.predictors = make_component(iterate$eta), deviance = iterate$deviance,
    aic = aic + 2 * rank, null.deviance = compute_null_deviance(problem, intercept),
    iter = irls$iter, weights = make_component(working$weights),
    prior.weights = make_component(inputs$weights), df.residual = case_count - rank,
    df.null = case_count - intercept, y = make_component(inputs$y),
    converged = irls$converged, boundary = iterate$boundary
  )
}

#' The R factor, padded with rows of the identity if it is wider than tall
#' @param packed The `qr` of a `"qr"` object.
#' @noRd
make_square_r_factor <- function(packed) {
  r <- diag(ncol(packed))
  rows <- seq_len(min(dim(packed)))
  r[rows, ] <- packed[rows, , drop = FALSE]
  r[lower.tri(r)] <- 0
  `dimnames<-`(r, list(colnames(packed), colnames(packed)))
}
