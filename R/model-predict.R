# predict() for the fit of a matrix. R/model-methods.R has the help page.

#' A block's linear predictor and, given the inverse of R, its unscaled variance
#' @param x A matrix.
#' @param coefficients,inverse `numeric` matrices with a row for each column of `x`, or `NULL`.
#' @noRd
predict_block <- function(x, coefficients, inverse) {
  variance <- if (!is.null(inverse)) to_host(rowSums((x %*% inverse)^2))
  cbind(to_host(x %*% coefficients), variance, deparse.level = 0L)
}

#' The linear predictor as `fit`, and with `needs_variance` its unscaled `variance`
#' @inheritParams predict.gpuFit
#' @param needs_variance `logical(1)`.
#' @noRd
predict_linear <- function(object, newdata, offset, needs_variance) {
  fitted <- object$linear.predictors %||% object$fitted.values
  if (is.null(newdata) && !needs_variance) {
    return(list(fit = fitted))
  }
  x <- if (is.null(newdata)) model.matrix(object) else validate_newdata(object, newdata, offset)
  coefficients <- as.matrix(object$coefficients)
  coefficients[is.na(coefficients)] <- 0
  inverse <- if (needs_variance) matrix(0, ncol(x), object$rank)
  if (needs_variance && object$rank > 0L) {
    leading <- seq_len(object$rank)
    r_factor <- object$qr$qr[leading, leading, drop = FALSE]
    inverse[object$qr$pivot[leading], ] <- base::backsolve(r_factor, diag(object$rank))
  }
  linear <- fold_blocks(list(x), predict_block, rbind, coefficients, inverse)
  rownames(linear) <- if (is.null(newdata)) names(fitted) else rownames(x)
  fit <- linear[, seq_len(ncol(coefficients)), drop = ncol(coefficients) == 1L]
  offset <- if (is.null(newdata)) object$offset else as_model_variable(offset, nrow(x))
  variance <- if (needs_variance) linear[, ncol(linear)]
  list(fit = fit + c(to_host(offset) %||% 0), variance = variance)
}

#' @inheritParams predict.gpuFit
#' @noRd
validate_newdata <- function(object, newdata, offset) {
  x <- as_design_matrix(newdata)
  cols <- NROW(object$coefficients)
  if (ncol(x) != cols) {
    abort(
      "shape_error", "'newdata' is ", format_matrix_shape(x), ", and the design had ", cols,
      " columns"
    )
  }
  expected <- rownames(as.matrix(object$coefficients))
  actual <- colnames(x)
  was_named <- expected != paste0("x", seq_len(cols))
  is_misplaced <- nzchar(actual) & actual != expected & (was_named | actual %in% expected)
  mismatch <- match(TRUE, is_misplaced)
  if (!is.na(mismatch)) {
    abort(
      "shape_error", "column ", mismatch, " of 'newdata' is '", actual[mismatch], "', not '",
      expected[mismatch], "'. Supply the columns in the order ", toString(expected, width = 60L),
      ", or without names."
    )
  }
  if (is.null(offset) && !is.null(object$offset)) {
    abort("argument_error", "the fit had an offset, so 'newdata' needs an 'offset' too")
  }
  if (object$rank < cols) warn("prediction from a rank-deficient fit may be misleading")
  x
}

#' @rdname gpuFit
#' @importFrom stats predict
#' @method predict gpuFit
#' @export
predict.gpuFit <- function(object, newdata = NULL, type = c("link", "response", "terms"),
                           se.fit = FALSE, interval = c("none", "confidence", "prediction"),
                           level = 0.95, offset = NULL, weights = NULL, dispersion = NULL, ...) {
  type <- with_error_class("argument_error", match.arg(type))
  interval <- with_error_class("argument_error", match.arg(interval))
  if (inherits(object, "glm") && interval != "none") {
    abort("argument_error", "only a linear model has intervals: use se.fit")
  }
  if (type == "terms") {
    if (!is.null(newdata)) abort("argument_error", "type = \"terms\" does not accept 'newdata'")
    return(predict_terms(object, se.fit, interval, level, weights, dispersion, ...))
  }
  check_dots_empty(...)
  needs_variance <- as_flag(se.fit) || interval != "none"
  if (needs_variance && inherits(object, "mlm")) {
    abort("argument_error", "standard errors and intervals need a fit with one response")
  }
  linear <- predict_linear(object, newdata, offset, needs_variance)
  if (inherits(object, "glm")) {
    return(build_glm_prediction(object, linear, type, dispersion))
  }
  if (!needs_variance) {
    return(linear$fit)
  }
  weights <- weights %||% (if (is.null(newdata)) object$weights) %||% 1
  build_lm_prediction(object, linear, se.fit, interval, level, weights, dispersion)
}

#' @inheritParams predict.gpuFit
#' @param linear The result of `predict_linear()`, with its `variance`.
#' @noRd
build_lm_prediction <- function(object, linear, se.fit, interval, level, weights, dispersion) {
  dispersion <- dispersion %||% (stats::deviance(object) / object$df.residual)
  if (interval != "none") {
    if (length(weights) != 1L) weights <- as_model_variable(weights, length(linear$fit))
    weights <- c(to_host(weights))
    variance <- linear$variance + if (interval == "prediction") 1 / weights else 0
    margin <- stats::qt((1 + level) / 2, object$df.residual) * sqrt(dispersion * variance)
    linear$fit <- cbind(fit = linear$fit, lwr = linear$fit - margin, upr = linear$fit + margin)
  }
  if (!se.fit) {
    return(linear$fit)
  }
  list(
    fit = linear$fit, se.fit = sqrt(dispersion * linear$variance), df = object$df.residual,
    residual.scale = sqrt(dispersion)
  )
}

#' `predict(type = "terms")`, by stats' own method
#' @inheritParams predict.gpuFit
#' @noRd
predict_terms <- function(object, se.fit, interval, level, weights, dispersion, ...) {
  fit <- as_base_fit(object, with_data = TRUE)
  if (inherits(fit, "glm")) {
    return(predict(fit, type = "terms", se.fit = se.fit, dispersion = dispersion, ...))
  }
  settings <- list(
    scale = if (!is.null(dispersion)) sqrt(dispersion), weights = to_host(weights),
    df = if (!is.null(dispersion)) fit$df.residual
  )
  arguments <- list(fit, type = "terms", se.fit = se.fit, interval = interval, level = level, ...)
  call_with_args(predict, c(arguments, Filter(Negate(is.null), settings)))
}

#' @inheritParams predict.gpuFit
#' @param linear The result of `predict_linear()`.
#' @noRd
build_glm_prediction <- function(object, linear, type, dispersion) {
  fit <- if (type == "response") object$family$linkinv(linear$fit) else linear$fit
  if (is.null(linear$variance)) {
    return(fit)
  }
  scale <- sqrt(dispersion %||% summary(object)$dispersion)
  derivative <- if (type == "response") abs(object$family$mu.eta(linear$fit)) else 1
  list(fit = fit, se.fit = scale * sqrt(linear$variance) * derivative, residual.scale = scale)
}
