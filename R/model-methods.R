#' Models that were fitted to a matrix
#'
#' `gpuLm(x, y)` and `gpuGlm(x, y)` return what `lm(y ~ x - 1)` and `glm(y ~ x - 1)` would, with the
#' further class `"gpuFit"` and the names of the columns for the coefficients. If the first column
#' is the intercept, the model is `y ~ x` of the other columns. stats' methods work on it, as do
#' broom's `tidy()`, `glance()` and `augment()`. `anova()` has one row for the whole matrix.
#'
#' `predict()` accepts a matrix, and multiplies it where it is: on the host, a device or a cluster.
#' @param object,x,formula A `"gpuFit"`.
#' @param newdata A matrix with the columns of the design, the intercept among them, and with its
#'   column names or none. By default, the design itself.
#' @param type `character(1)`. `"link"`, `"response"` or, without `newdata`, `"terms"`.
#' @param se.fit `logical(1)`. Whether to return standard errors.
#' @param interval `character(1)`. For a linear model, `"none"`, `"confidence"` or `"prediction"`.
#' @param level `numeric(1)`. The interval's coverage.
#' @param offset `numeric`. For the rows of `newdata`, if the fit had an offset.
#' @param weights `numeric`. The precisions of the responses to predict. By default those of the
#'   fit, or 1 for `newdata`.
#' @param dispersion `numeric(1)`. By default, that of `summary()`.
#' @param parm `character` or `numeric`. The coefficients that need intervals; by default all.
#' @param conf.int `logical(1)`. Whether to return confidence intervals.
#' @param data `data.frame`. What `augment()` adds its columns to, if there is no `newdata`.
#' @param se_fit,type.predict As `se.fit` and `type`.
#' @param ... Passed to the method for `"lm"` or `"glm"`.
#' @return Base R values, as from [predict.lm()], [predict.glm()] and the like.
#' @name gpuFit
#' @examplesIf nrow(listContexts()) > 0 && deviceHasDouble()
#' x <- cbind(one = 1, as.matrix(trees[c("Girth", "Height")]))
#' fit <- gpuLm(x, trees$Volume)
#' summary(fit)
#' predict(fit, x[1:3, ], interval = "prediction")
NULL

#' A fit as stats' own class
#'
#' `summary.lm()` counts the cases by the rows of `qr`, so an R factor is padded to that many.
#' @param fit A `"gpuFit"`.
#' @param with_data `logical(1)`. Whether to add the model frame and matrix, as host values.
#' @noRd
as_base_fit <- function(fit, with_data = FALSE) {
  if (with_data) {
    design <- to_host(gather_rows(model.matrix(fit)))
    fit$model <- model.frame(fit)
    colnames(design) <- get_coefficient_names(design)
    fit$x <- structure(design, assign = fit$assign)
  }
  packed <- fit$qr$qr
  rows <- fit$df.residual + fit$rank
  if (!is.null(packed) && nrow(packed) != rows) {
    head <- packed[seq_len(min(rows, ncol(packed))), , drop = FALSE]
    fit$qr$qr <- cpp_new_lazy_fit_vector(NULL, head, rows, list(dim = c(rows, ncol(packed))))
  }
  class(fit) <- setdiff(class(fit), "gpuFit")
  fit
}

#' @rdname gpuFit
#' @export
summary.gpuFit <- function(object, ...) summary(as_base_fit(object), ...)

#' @rdname gpuFit
#' @importFrom stats vcov
#' @method vcov gpuFit
#' @export
vcov.gpuFit <- function(object, ...) stats::vcov(as_base_fit(object), ...)

#' @importFrom stats hatvalues influence rstandard rstudent cooks.distance dfbeta dfbetas
#' @importFrom stats effects proj
#' @evalNamespace format_s3_directives(
#'   "gpuFit", "call_next_with_full_qr", "hatvalues", "influence", "rstandard", "rstudent",
#'   "cooks.distance", "dfbeta", "dfbetas", "effects", "proj"
#' )
call_next_with_full_qr <- function(...) {
  check_full_qr(Find(function(x) inherits(x, "gpuFit"), list(...)), .Generic)
  NextMethod()
}

# lm.influence() is not generic, and dffits(), influence.measures() and plot() go through it. Its
# first step, weighted.residuals(), calls weights().
#' @importFrom stats weights
#' @method weights gpuFit
#' @export
weights.gpuFit <- function(object, ...) {
  if (is_called_indirectly_by(stats::lm.influence)) check_full_qr(object, "lm.influence")
  NextMethod()
}

#' @param fit A `"gpuFit"`.
#' @param caller `character(1)`. The name of the calling function.
#' @noRd
check_full_qr <- function(fit, caller) {
  has_reflectors <- NROW(fit$qr$qr) == fit$df.residual + fit$rank && any(fit$qr$qraux != 0)
  if (fit$rank > 0L && !has_reflectors) {
    abort(
      "argument_error", caller, "() needs the full QR decomposition, and this fit has only ",
      "its R factor. Fit with qr = TRUE, on one device that has enough memory."
    )
  }
}

#' @rdname gpuFit
#' @importFrom stats confint
#' @method confint gpuFit
#' @export
confint.gpuFit <- function(object, parm, level = 0.95, ...) {
  # An interval for a "glm" profiles its likelihood, and so needs the data.
  object <- as_base_fit(object, with_data = inherits(object, "glm"))
  if (missing(parm)) confint(object, level = level, ...) else confint(object, parm, level, ...)
}

#' @rdname gpuFit
#' @method tidy gpuFit
#' @rawNamespace S3method(generics::tidy, gpuFit)
tidy.gpuFit <- function(x, conf.int = FALSE, ...) {
  needs_data <- inherits(x, "glm") && isTRUE(conf.int)
  generics::tidy(as_base_fit(x, needs_data), conf.int = conf.int, ...)
}

#' @rdname gpuFit
#' @method glance gpuFit
#' @rawNamespace S3method(generics::glance, gpuFit)
glance.gpuFit <- function(x, ...) generics::glance(as_base_fit(x), ...)

#' @rdname gpuFit
#' @method augment gpuFit
#' @rawNamespace S3method(generics::augment, gpuFit)
augment.gpuFit <- function(x, data = model.frame(x), newdata = NULL, se_fit = FALSE,
                           interval = "none", type.predict = "link", ...) {
  if (inherits(x, "mlm")) abort("argument_error", "augment() needs a fit with one response")
  if (is.null(newdata)) {
    check_full_qr(x, "augment")
    return(generics::augment(
      as_base_fit(x, with_data = TRUE), data,
      se_fit = se_fit, interval = interval, type.predict = type.predict, ...
    ))
  }
  # broom would look in `newdata` for the one term `x`.
  prediction <- predict(x, newdata, type.predict, se_fit, interval, ...)
  if (!is.list(prediction)) prediction <- list(fit = prediction)
  rows <- to_host(gather_rows(as_design_matrix(newdata)))
  colnames(rows) <- get_coefficient_names(rows)
  table <- tibble::as_tibble(rows, rownames = if (!is.null(rownames(rows))) ".rownames")
  added_names <- c(
    ".fitted", if (is.matrix(prediction$fit)) c(".lower", ".upper"), if (se_fit) ".se.fit"
  )
  table[added_names] <- unname(cbind(prediction$fit, prediction$se.fit))
  table
}

#' @rdname gpuFit
#' @importFrom stats model.matrix
#' @method model.matrix gpuFit
#' @export
model.matrix.gpuFit <- function(object, ...) {
  design <- object$design %||% abort("argument_error", "the fit has no design: use model = TRUE")
  attr(design, "assign") <- object$assign
  design
}

#' @rdname gpuFit
#' @importFrom stats model.frame
#' @method model.frame gpuFit
#' @export
model.frame.gpuFit <- function(formula, ...) {
  fit <- formula
  design <- to_host(gather_rows(stats::model.matrix(fit)))
  variables <- list(
    y = fit[["y"]] %||% (fit$fitted.values + fit$residuals),
    x = design[, fit$assign == 1L, drop = FALSE]
  )
  extras <- list(weights = fit$prior.weights %||% fit$weights, offset = fit$offset)
  do.call(stats::model.frame, c(list(fit$terms, variables), extras))
}
