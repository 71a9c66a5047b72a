# Iteratively reweighted least squares over blocks of rows, with the steps and the messages of
# glm.fit(). A `problem` is a list of x, y, weights and offset, all on one device, and the
# family. An `iterate` is a result of evaluate_irls_iterate().

#' A block's linear predictor
#' @param x,offset gpuR objects; `offset` may be `NULL`.
#' @param coefficients `numeric`.
#' @noRd
compute_linear_predictor <- function(x, offset, coefficients) {
  eta <- as_real_like(x %*% coefficients, x)
  if (is.null(offset)) eta else force_evaluation(eta + offset)
}

#' A block's deviance, and whether its linear predictor or its means are invalid
#' @param y,weights,eta,mu gpuR vectors.
#' @param family A `"family"`.
#' @noRd
compute_block_deviance <- function(y, weights, eta, mu, family) {
  is_accepted <- function(validate, values) {
    is.null(validate) || isTRUE(call_family_function(validate, values))
  }
  c(
    deviance = sum(call_family_function(family$dev.resids, y, mu, weights)),
    invalid = !(is_accepted(family$valideta, eta) && is_accepted(family$validmu, mu))
  )
}

#' The state of the iteration for the given `coefficients`, or for the linear predictor `eta`
#' @param problem `list`.
#' @param coefficients `numeric` or `NULL`.
#' @param eta A vector on the device of the design, or `NULL`.
#' @noRd
evaluate_irls_iterate <- function(problem, coefficients, eta = NULL) {
  eta <- eta %||% derive_blocks(problem[c("x", "offset")], compute_linear_predictor, coefficients)
  mu <- derive_blocks(list(first = eta), map_family_function, f = problem$family$linkinv)
  operands <- c(problem[c("y", "weights")], list(eta = eta, mu = mu))
  totals <- fold_blocks(operands, compute_block_deviance, `+`, family = problem$family)
  list(
    coefficients = coefficients, eta = eta, mu = mu, deviance = totals[["deviance"]],
    is_valid = totals[["invalid"]] == 0
  )
}

#' A block's working response, the square roots of its working weights, and a `status` for each row
#'
#' The status is 0 for an uninformative row, 1 for a usable one, and from 2 to 4 for an error.
#' @param y,weights,offset,eta,mu gpuR vectors; `offset` may be `NULL`.
#' @param family A `"family"`.
#' @noRd
compute_working_values <- function(y, weights, offset, eta, mu, family) {
  variance <- map_family_function(family$variance, mu)
  derivative <- map_family_function(family$mu.eta, eta)
  status <- select_where(is.na(derivative), 2L, derivative != 0)
  status <- select_where(is.na(variance), 4L, select_where(variance == 0, 3L, status))
  status <- force_evaluation(status * (weights > 0))
  list(
    response = force_evaluation(
      (if (is.null(offset)) eta else eta - offset) + (y - mu) / derivative
    ),
    sqrt_weights = force_evaluation(
      sqrt(select_where(status == 1L, weights * derivative^2 / variance, 0))
    ),
    status = status
  )
}

#' The next least-squares problem and its solution, or `NULL` after a warning
#' @param problem,iterate `list`.
#' @param tol `numeric(1)`.
#' @param iteration `integer(1)`.
#' @noRd
run_irls_step <- function(problem, iterate, tol, iteration) {
  operands <- c(problem[c("y", "weights", "offset")], iterate[c("eta", "mu")])
  step <- derive_blocks(operands, compute_working_values, family = problem$family)
  status <- fold_blocks(list(step$status), max, max)
  if (status > 1L) {
    abort("numerical_error", c("NAs in d(mu)/d(eta)", "0s in V(mu)", "NAs in V(mu)")[status - 1L])
  }
  if (status == 0L) {
    warn("no observations informative at iteration ", iteration)
    return(NULL)
  }
  step$solution <- solve_weighted_least_squares(problem$x, step$response, step$sqrt_weights, tol)
  if (!all(is.finite(step$solution$coefficients))) {
    warn("non-finite coefficients at iteration ", iteration)
    return(NULL)
  }
  step
}

#' @param ... `character` or `numeric`. Parts of a line.
#' @noRd
print_trace <- function(...) {
  cpp_erase_progress_bar()
  cat(..., "\n", sep = "")
}

stop_no_starting_values <- function() {
  abort(
    "numerical_error",
    "no valid set of coefficients has been found: please supply starting values"
  )
}

#' Halves a step until its deviance is finite, and then until `eta` and `mu` are valid
#' @param problem,iterate `list`.
#' @param previous `numeric` or `NULL`. The coefficients before the step.
#' @param control As from `glm.control()`.
#' @return The iterate, with `boundary`.
#' @noRd
apply_step_halving <- function(problem, iterate, previous, control) {
  checks <- list(function(iterate) is.finite(iterate$deviance), function(iterate) iterate$is_valid)
  boundary <- FALSE
  for (k in 1:2) {
    if (checks[[k]](iterate)) next
    if (is.null(previous)) stop_no_starting_values()
    warn("step size truncated", c(" due to divergence", ": out of bounds")[k])
    halving_count <- 0L
    while (!checks[[k]](iterate)) {
      halving_count <- halving_count + 1L
      if (halving_count > control$maxit) {
        abort("numerical_error", "inner loop ", k, "; cannot correct step size")
      }
      iterate <- evaluate_irls_iterate(problem, (iterate$coefficients + previous) / 2)
    }
    boundary <- TRUE
    if (control$trace) print_trace("Step halved: new deviance = ", iterate$deviance)
  }
  c(iterate, boundary = boundary)
}

#' Runs the iteration from the initial `iterate`
#' @param problem,iterate `list`.
#' @param control As from `glm.control()`.
#' @param singular.ok `logical(1)`.
#' @return The last `iterate` and the `step` that led to it, with `iter`, `converged` and `tol`.
#' @noRd
run_irls <- function(problem, iterate, control, singular.ok) {
  if (!iterate$is_valid) {
    abort("numerical_error", "cannot find valid starting values: please specify some")
  }
  # In float, smaller changes and smaller pivots are rounding errors.
  is_single <- is_single_precision_fit(problem$y)
  epsilon <- max(control$epsilon, if (is_single) 1e-6)
  tol <- if (is_single) 1e-5 else min(1e-7, control$epsilon / 1000)
  step <- NULL
  converged <- FALSE
  update_progress <- start_progress("Fitting")
  for (iter in seq_len(control$maxit)) {
    update_progress(iter)
    next_step <- run_irls_step(problem, iterate, tol, iter)
    if (is.null(next_step)) break
    step <- next_step
    if (!singular.ok) check_not_aliased(step$solution$qr, colnames(problem$x))
    previous <- iterate
    iterate <- evaluate_irls_iterate(problem, c(step$solution$coefficients))
    if (control$trace) print_trace("Deviance = ", iterate$deviance, " Iterations - ", iter)
    iterate <- apply_step_halving(problem, iterate, previous$coefficients, control)
    converged <- abs(iterate$deviance - previous$deviance) / (0.1 + abs(iterate$deviance)) < epsilon
    if (converged) break
  }
  if (is.null(step)) stop_no_starting_values()
  if (!converged) warn("glm.fit: algorithm did not converge")
  if (iterate$boundary) warn("glm.fit: algorithm stopped at boundary value")
  warn_if_separated(problem$family$family, iterate$mu, 10 * (if (is_single) 2^-23 else 2^-52))
  list(iterate = iterate, step = step, iter = iter, converged = converged, tol = tol)
}

#' @param family `character(1)`. The name of the family.
#' @param mu The means, on the device of the design.
#' @param threshold `numeric(1)`. The distance from 0 or 1 below which a mean counts as equal to it.
#' @noRd
warn_if_separated <- function(family, mu, threshold) {
  if (!family %in% c("binomial", "poisson")) {
    return()
  }
  mu_range <- fold_blocks(list(mu), range, range)
  if (family == "binomial" && (mu_range[1L] < threshold || mu_range[2L] > 1 - threshold)) {
    warn("glm.fit: fitted probabilities numerically 0 or 1 occurred")
  }
  if (family == "poisson" && mu_range[1L] < threshold) {
    warn("glm.fit: fitted rates numerically 0 occurred")
  }
}
