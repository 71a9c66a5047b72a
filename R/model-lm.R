#' Linear models on the device
#'
#' `gpuLm()` is [lm()] with the fit on the device. It finds the same aliased columns, and refines
#' its coefficients, so that an ill-conditioned design loses no more digits than in `lm()`.
#'
#' With a formula, the result is an `"lm"` object like any other. Its residuals, fitted values,
#' effects and QR decomposition stay on the device until something reads them: `summary()` and
#' `anova()` do not download the decomposition. A saved fit contains plain values, and opens
#' without gpuR.
#'
#' Building a large model matrix takes R much longer than the fit. `gpuLm(x, y)` accepts the matrix
#' itself, from the host, a device or a cluster, and adds no intercept to it. [gpuFit] describes its
#' result.
#' @param formula,data,subset,na.action,contrasts As for [lm()].
#' @param method `character(1)`. Only `"qr"`.
#' @param weights,offset `numeric`, with a value for each observation, or `NULL`.
#' @param x With a formula, `logical(1)`: whether to keep the model matrix. Otherwise the design: a
#'   `numeric` matrix or data frame, a gpuR matrix or a distributed one.
#' @param y With a formula, `logical(1)`: whether to keep the response. Otherwise the response: a
#'   `numeric` vector, or a matrix with a column for each.
#' @param model `logical(1)`. Whether to keep the model frame, or the design.
#' @param qr `logical(1)`. Whether to keep the QR decomposition, which is as large as the design and
#'   takes longer to form than the fit. Without it, the fit of a matrix still has its R factor, and
#'   lacks only Q, `effects()` and the measures of influence. A distributed fit never has more, nor
#'   has one that must [stream][gpuR-memory] through the device for lack of memory.
#' @param singular.ok `logical(1)`. If `FALSE`, an aliased column is an error.
#' @param tol `numeric(1)`. As for [qr()][gpuR-qr].
#' @param intercept `logical(1)`. Whether the first column is the intercept. By default it is if it
#'   contains only ones.
#' @param type `"float"` or `"double"`. By default, that of [vclMatrix()].
#' @param ... The arguments of either method.
#' @return An object of class `"lm"`, and `"mlm"` for several responses.
#' @seealso [gpuGlm()]
#' @examplesIf nrow(listContexts()) > 0 && deviceHasDouble()
#' fit <- gpuLm(mpg ~ wt + factor(cyl), mtcars)
#' summary(fit)
#' predict(fit, data.frame(wt = 3, cyl = 6), interval = "confidence")
#'
#' x <- vclMatrix(cbind(one = 1, as.matrix(mtcars[c("wt", "hp")])))
#' coef(gpuLm(x, mtcars$mpg))
#' @export
gpuLm <- function(...) UseMethod("gpuLm", get_dispatch_object(...))

#' @rdname gpuLm
#' @export
gpuLm.formula <- function(formula, data, subset, weights, na.action, ..., method = "qr",
                          model = TRUE, x = FALSE, y = FALSE, qr = TRUE, singular.ok = TRUE,
                          contrasts = NULL, offset, tol = NULL, type = NULL) {
  check_dots_empty(...)
  if (!identical(method, "qr")) abort("argument_error", "'method' must be \"qr\"")
  call <- match.call()
  call[[1L]] <- quote(stats::lm)
  frame <- eval(`[[<-`(call, "method", "model.frame"), parent.frame())
  call[[1L]] <- quote(gpuR::gpuLm)
  terms <- attr(frame, "terms")
  response <- stats::model.response(frame, "numeric")
  if (is.null(response)) abort("argument_error", "the formula has no response")
  design <- stats::model.matrix(terms, frame, contrasts)
  offset <- stats::model.offset(frame)
  if (!is.matrix(response)) offset <- as.vector(offset)

  fit <- fit_lm(
    design, upload_design(design, type), response, as.vector(stats::model.weights(frame)), offset,
    tol, singular.ok, TRUE
  )
  class(fit) <- c(if (is.matrix(response)) "mlm", "lm")
  fit$na.action <- attr(frame, "na.action")
  fit$offset <- offset
  fit$contrasts <- attr(design, "contrasts")
  fit$xlevels <- stats::.getXlevels(terms, frame)
  fit$call <- call
  fit$terms <- terms
  if (as_flag(model)) fit$model <- frame
  if (as_flag(x)) fit$x <- design
  if (as_flag(y)) fit$y <- response
  if (!as_flag(qr)) fit$qr <- NULL
  fit
}

#' @rdname gpuLm
#' @export
gpuLm.default <- function(x, y, weights = NULL, offset = NULL, ..., intercept = NULL, model = TRUE,
                          qr = TRUE, singular.ok = TRUE, tol = NULL, type = NULL) {
  check_dots_empty(...)
  if (missing(x) || missing(y) || is.null(y)) {
    abort("argument_error", "supply a formula, or a matrix 'x' and a response 'y'")
  }
  call <- match.call()
  call[[1L]] <- quote(gpuR::gpuLm)
  design <- as_design_matrix(x)
  fit_with_streaming_fallback(design, type, function(x) {
    fit <- fit_lm(design, x, y, weights, offset, tol, singular.ok, qr)
    fit$offset <- to_host(gather_rows(offset))
    classes <- c(if (NCOL(fit$residuals) > 1L) "mlm", "lm")
    as_matrix_fit(fit, if (as_flag(model)) design, has_intercept(x, intercept), call, classes)
  })
}

#' The result of `lm.fit()` or `lm.wfit()`
#' @param design The user's matrix, for its attributes.
#' @param x The result of `upload_design()` for it.
#' @param y,weights,offset,tol,singular.ok,qr As for `gpuLm()`.
#' @noRd
fit_lm <- function(design, x, y, weights, offset, tol, singular.ok, qr) {
  rows <- nrow(x)
  if (rows == 0L) abort("shape_error", "0 (non-NA) cases")
  y <- as_model_variable(y, rows, cols = NULL)
  weights <- as_model_variable(weights, rows)
  offset <- as_model_variable(offset, rows, cols = c(1L, NCOL(y)))
  check_weights_and_offset(weights, offset)
  case_count <- if (is.null(weights)) rows else sum(weights != 0)
  if (ncol(x) == 0L || case_count == 0L) {
    return(make_empty_lm(to_host(y), to_host(weights), to_host(offset), ncol(x), case_count))
  }

  response <- align_with_design(y, x)
  aligned_offset <- align_with_design(offset, x)
  sqrt_weights <- if (!is.null(weights)) derive_blocks(list(align_with_design(weights, x)), sqrt)
  target <- response
  if (!is.null(aligned_offset)) target <- derive_blocks(list(response, aligned_offset), `-`)
  tol <- get_rank_tolerance(tol, is_single_precision_fit(response))
  solution <- solve_weighted_least_squares(x, target, sqrt_weights, tol)
  rank <- solution$qr$rank <- min(solution$qr$rank, case_count)
  if (!as_flag(singular.ok)) check_not_aliased(solution$qr, colnames(design))
  fit_values <- derive_blocks(
    list(x, target, response, sqrt_weights), compute_fitted_and_residuals,
    solution = solution[c("unrefined", "correction")], is_exact = rank == case_count
  )

  qr_attributes <- if (case_count == rows) {
    lapply(c(assign = "assign", contrasts = "contrasts"), attr, x = design)
  }
  components <- make_qr_components(
    solution, design, x, target, sqrt_weights, qr, colnames(y), qr_attributes
  )
  name_attributes <- make_name_attributes(get_dimnames(y)[[1L]], colnames(y), NCOL(y) > 1L)
  c(
    list(
      coefficients = make_named_coefficients(solution, get_coefficient_names(design), colnames(y)),
      residuals = make_fit_component(fit_values$residuals, name_attributes),
      effects = components$effects,
      rank = rank,
      fitted.values = make_fit_component(fit_values$fitted, name_attributes),
      assign = attr(design, "assign"),
      qr = structure(
        c(components$qr[c("qr", "qraux", "pivot")], tol = tol, rank = rank),
        class = "qr"
      ),
      df.residual = case_count - rank
    ),
    if (!is.null(weights)) list(weights = make_fit_component(drop(weights)))
  )
}

#' A block's residuals and fitted values
#' @param x,sqrt_weights As for `solve_weighted_least_squares()`.
#' @param target,response The response without its offset, and with it.
#' @param solution `list`. The `unrefined` coefficients and their `correction`.
#' @param is_exact `logical(1)`. Whether there are as many coefficients as cases.
#' @noRd
compute_fitted_and_residuals <- function(x, target, response, sqrt_weights, solution, is_exact) {
  residuals <- target
  for (coefficients in solution) {
    residuals <- copy_shape_attributes(cpp_compute_residuals(x, coefficients, residuals), target)
  }
  if (is_exact) residuals <- residuals * (if (is.null(sqrt_weights)) 0 else sqrt_weights == 0)
  list(residuals = residuals, fitted = response - residuals)
}

#' The fit with no columns or no cases of non-zero weight, which needs no device
#' @param y,weights,offset Host values.
#' @param cols,case_count `integer(1)`. The second counts the cases of non-zero weight.
#' @noRd
make_empty_lm <- function(y, weights, offset, cols, case_count) {
  fitted <- offset %||% (0 * y)
  list(
    coefficients = if (is.matrix(y)) matrix(NA_real_, cols, ncol(y)) else rep(NA_real_, cols),
    residuals = y - fitted, fitted.values = fitted, weights = weights, rank = 0L,
    df.residual = case_count
  )
}
