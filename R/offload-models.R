# Device equivalents of stats' fitting routines and of qr.default(), for with_gpu(). Each accepts
# the arguments of R's function, with `x` as a double gpuR matrix, and returns R's result, which
# may contain gpuR objects, or NULL for a call that it does not cover.
#
# The routines are R code around one compiled least-squares solver. That code runs unchanged, in a
# scope that rebinds the solver, so every name and attribute is that of the running version of R.

offload_lm_fit <- function(x, y, offset = NULL, method = "qr", tol = 1e-7, singular.ok = TRUE,
                           ...) {
  y <- upload_large_response(y, x, offset)
  run_fitting_routine(stats::lm.fit, x, y, offset, method, tol, singular.ok, ...)
}

offload_lm_wfit <- function(x, y, w, offset = NULL, method = "qr", tol = 1e-7, singular.ok = TRUE,
                            ...) {
  y <- upload_large_response(y, x, w, offset)
  run_fitting_routine(stats::lm.wfit, x, y, w, offset, method, tol, singular.ok, ...)
}

offload_bare_lm_fit <- function(x, y, tol = 1e-7) {
  run_fitting_routine(stats::.lm.fit, x, upload_large_response(y, x), tol)
}

offload_lsfit <- function(x, y, wt = NULL, intercept = TRUE, tolerance = 1e-7, yname = NULL) {
  y <- upload_large_response(y, x, wt)
  run_fitting_routine(stats::lsfit, x, y, wt, intercept, tolerance, yname)
}

offload_qr <- function(x, tol = 1e-7, LAPACK = FALSE, ...) {
  # LINPACK rejects a long vector. LAPACK accepts non-finite values, and propagates them.
  is_covered <- if (LAPACK) all(is.finite(x)) else length(x) <= .Machine$integer.max
  if (!is_covered || length(x) == 0L || is.null(tol)) {
    return(NULL)
  }
  qr <- compute_qr(x, tol, LAPACK)
  qr$qraux <- to_host(qr$qraux)
  qr
}

offload_glm_fit <- function(x, y, weights = NULL, start = NULL, etastart = NULL, mustart = NULL,
                            offset = NULL, family = stats::gaussian(), control = list(),
                            intercept = TRUE, singular.ok = TRUE) {
  if (!isFALSE(as.logical(do.call(stats::glm.control, control)$trace))) {
    return(NULL)
  }
  arguments <- list(
    x = x, y = y, weights = weights, start = start, etastart = etastart, mustart = mustart,
    offset = offset, family = family, control = control, intercept = intercept,
    singular.ok = singular.ok
  )
  fit <- if (is_device_irls_call(arguments)) {
    collect_fit_warnings(fit_glm_with_device_irls(arguments), convert_irls_warning)
  }
  fit %||% collect_fit_warnings(
    call_with_args(run_fitting_routine, c(list(stats::glm.fit), arguments)), keep_routine_warning
  )
}

#' `y` as a gpuR object if it is large, so that the residuals and effects stay on the device
#' @param y Any value.
#' @param x A gpuR matrix.
#' @param ... The operands with which `y` is combined, or `NULL`. A class on one keeps `y` as it is.
#' @noRd
upload_large_response <- function(y, x, ...) {
  is_plain <- cpp_is_supported(y) && !any(vapply(list(...), is.object, NA))
  if (is_plain && length(y) > max_host_component_length) to_device_like(y, x) else y
}

#' Calls one of stats' fitting routines with the design on the device
#' @param .routine `function`.
#' @param x A gpuR matrix.
#' @param y The response. The vectors derived from it are computed where it is.
#' @param ... The routine's other arguments.
#' @noRd
run_fitting_routine <- function(.routine, x, y, ...) {
  if (length(x) == 0L) {
    return(NULL)
  }
  scope <- list(
    .Call = emulate_qr_solver, drop = drop, cbind = cbind, complete.cases = require_complete_cases,
    as.matrix = function(x) if (cpp_is_device(x)) as_column_matrix(x) else as.matrix(x),
    `%*%` = function(x, y) to_host(x %*% y)
  )
  if (cpp_is_device(y)) scope$array <- function(...) to_device_like(array(...), x)
  # Byte code would call the primitives directly.
  fitting_routine <- strip_closure(.routine)
  environment(fitting_routine) <- list2env(scope, parent = environment(.routine))
  cache_r_factor(fitting_routine(x, y, ...))
}

#' `complete.cases()` for `lsfit()`, which warns of an incomplete case
#' @param x A gpuR matrix.
#' @param ... Vectors, matrices or `NULL`.
#' @noRd
require_complete_cases <- function(x, ...) {
  if (any(vapply(list(x, ...), anyNA, NA))) abort("argument_error", "a case has missing values")
  rep.int(TRUE, nrow(x))
}

#' The device implementation of `Cdqrls`, stats' least-squares solver
#' @param routine The description of a registered routine. Any other is called as it is.
#' @param ... Its arguments.
#' @noRd
emulate_qr_solver <- function(routine, ...) {
  is_solver <- is.list(routine) && identical(routine$name, "Cdqrls")
  if (is_solver) solve_with_linpack_qr(..1, ..2, ..3) else call_base_fallback(.Call, routine, ...)
}

#' The result of `.lm.fit()`, whose residuals and effects are on the device if `y` is
#' @param x A gpuR matrix.
#' @param y A vector or matrix.
#' @param tol `numeric(1)`.
#' @noRd
solve_with_linpack_qr <- function(x, y, tol) {
  if (!cpp_is_device(x) || !(is.numeric(y) || is.logical(y)) || length(y) == 0L) {
    abort("type_error", "'x' must be a gpuR matrix, and 'y' numeric and not empty")
  }
  qr <- compute_qr(x, as_tolerance(tol), FALSE)
  rhs <- as_real_like(if (cpp_is_device(y)) y else unclass(y), x)
  effects <- new_gpu_object(apply_q(qr, rhs, "qty"), x, dim = c(NROW(y), NCOL(y)))
  coefficients <- matrix(0, ncol(x), NCOL(y))
  if (qr$rank > 0L) {
    coefficients[seq_len(qr$rank), ] <-
      to_host(cpp_backsolve(qr$qr, effects, qr$rank, TRUE, FALSE, "lm.fit"))
  }
  copy_response_attributes <- function(values) {
    if (cpp_is_device(y)) {
      cpp_copy_attributes(values, y, x)
    } else {
      `attributes<-`(to_host(values), attributes(y))
    }
  }
  list(
    qr = cpp_copy_attributes(qr$qr, x, x),
    coefficients = if (NCOL(y) > 1L) coefficients else c(coefficients),
    residuals = copy_response_attributes(apply_q(qr, rhs, "resid")),
    effects = copy_response_attributes(effects), rank = qr$rank, pivot = qr$pivot,
    qraux = to_host(qr$qraux), tol = tol, pivoted = is.unsorted(qr$pivot)
  )
}

#' Keeps the R factor of a fit's packed decomposition on the host, since `summary()` reads only that
#' @param fit `list`. A fit, or its `qr`.
#' @noRd
cache_r_factor <- function(fit) {
  packed <- fit[["qr"]]
  if (is.list(packed)) {
    fit$qr <- cache_r_factor(packed)
  } else if (cpp_is_device(packed) && nrow(packed) > ncol(packed)) {
    fit$qr <- make_fit_component(packed, attributes(cpp_remove_class(packed)), ncol(packed))
  }
  fit
}

#' Whether `fit_glm()` gives `glm.fit()`'s result for a call, and is faster
#'
#' It also computes the family's functions on the device, which needs many rows and stats' own code.
#' @param arguments `list`. The arguments of `glm.fit()`.
#' @noRd
is_device_irls_call <- function(arguments) {
  x <- arguments$x
  y <- arguments$y
  has_only_attributes <- function(values, allowed) all(names(attributes(values)) %in% allowed)
  is_plain_vector <- function(values) {
    is.null(values) || is.numeric(values) && has_only_attributes(values, "names")
  }
  is_plain_response <- if (is.matrix(y)) {
    ncol(y) == 2L && has_only_attributes(y, c("dim", "dimnames")) && !is.integer(arguments$weights)
  } else {
    is.factor(y) || has_only_attributes(y, "names")
  }
  all(
    nrow(x) > max(max_host_component_length, ncol(x)), ncol(x) > 0L, is.null(names(dimnames(x))),
    is_plain_response, is_stats_family(arguments$family),
    vapply(arguments[c("weights", "start", "etastart", "mustart", "offset")], is_plain_vector, NA),
    vapply(arguments[c("intercept", "singular.ok")], is.logical, NA)
  )
}

#' Whether a family, with its `initialize` and all of its functions, is one of stats'
#' @param family Any value.
#' @noRd
is_stats_family <- function(family) {
  required <- c("linkfun", "linkinv", "variance", "dev.resids", "aic", "mu.eta")
  if (!is.list(family) || !all(vapply(family[required], is_stats_function, NA))) {
    return(FALSE)
  }
  references <- list(
    stats::gaussian(), stats::binomial(), stats::quasibinomial(), stats::poisson(),
    stats::quasipoisson(), stats::Gamma(), stats::inverse.gaussian()
  )
  is_reference <- function(reference) {
    identical(reference[c("family", "initialize")], family[c("family", "initialize")])
  }
  any(vapply(references, is_reference, NA))
}

#' `fit_glm()`, with `y` and `prior.weights` in the types that `glm.fit()` gives them
#' @param arguments `list`. The arguments of `glm.fit()`.
#' @noRd
fit_glm_with_device_irls <- function(arguments) {
  x <- arguments$x
  operands <- arguments
  # Base R's checks would download an unclassed device vector.
  for (name in c("y", "weights", "offset")) {
    if (cpp_is_device(operands[[name]])) operands[[name]] <- new_gpu_object(operands[[name]], x)
  }
  fit <- call_with_args(fit_glm, c(list(design = x, coefficient_names = colnames(x)), operands))
  y <- arguments$y
  # Only the binomial families' `initialize` converts the response.
  if (!is.double(y) && !endsWith(fit$family$family, "binomial")) fit$y <- y
  if (is.integer(arguments$weights)) fit$prior.weights <- `names<-`(arguments$weights, names(y))
  fit
}

#' Evaluates a fit, and attaches its warnings as the attribute `offload_warnings`
#' @param code An expression.
#' @param convert_warning `function`. It returns the condition that R would signal for a warning, or
#'   `NULL` if that is unknown. The result is then `NULL`.
#' @noRd
collect_fit_warnings <- function(code, convert_warning) {
  conditions <- list()
  record_warning <- function(condition) {
    conditions[[length(conditions) + 1L]] <<-
      convert_warning(condition) %||% invokeRestart("discard_fit")
    invokeRestart("muffleWarning")
  }
  fit <- withRestarts(
    withCallingHandlers(code, warning = record_warning),
    discard_fit = function() NULL
  )
  if (!is.null(fit) && length(conditions) > 0L) attr(fit, "offload_warnings") <- conditions
  fit
}

#' The warning of `glm.fit()` that corresponds to one of `fit_glm()`, or `NULL`
#' @param condition A `"warning"`.
#' @noRd
convert_irls_warning <- function(condition) {
  message <- conditionMessage(condition)
  if (!inherits(condition, "gpuR_warning")) {
    is_from_initialize <- identical(conditionCall(condition)[[1L]], quote(eval))
    if (is_from_initialize) simpleWarning(message, quote(eval(family$initialize)))
  } else if (grepl("^(glm.fit: |step size truncated)", message)) {
    simpleWarning(gettext(message, domain = "R-stats"))
  }
}

#' A warning from `run_fitting_routine()`, or `NULL` if its call is not the one that R would report
#' @param condition A `"warning"`.
#' @noRd
keep_routine_warning <- function(condition) {
  is_internal <- identical(conditionCall(condition)[[1L]], quote(fitting_routine))
  if (!is_internal && !inherits(condition, "gpuR_warning")) condition
}
