# gpuCG() and gpuGMRES() in base R; see run_host_binding(). Each function host_*() has the
# parameters and the result of the binding that it is named after.

host_solve_sparse <- function(a, problem) {
  operator <- list(multiply = make_host_multiplier(a), diagonal = get_host_diagonal(a))
  solve_host_systems(function(system) operator, problem)
}

host_solve_sparse_batch <- function(places, values, problem) {
  values <- matrix(values, ncol = problem$system_count)
  value_indices <- to_host(places@values) + 1L
  solve_host_systems(problem = problem, function(system) {
    entries <- values[value_indices, system]
    list(
      multiply = make_host_multiplier(places, values = entries),
      diagonal = get_host_diagonal(places, entries)
    )
  })
}

host_solve_dense <- function(a, problem) {
  operator <- list(multiply = function(v) as.vector(a %*% v), diagonal = base::diag(a))
  solve_host_systems(function(system) operator, problem)
}

host_solve_matrix_free <- function(product, problem) {
  operator <- list(multiply = function(v) as.double(product(new_host_vector(v))))
  solve_host_systems(function(system) operator, problem)
}

#' @param get_operator `function` of a system's index. It returns a `list` of the function
#'   `multiply` and the matrix's `diagonal`.
#' @param problem `list`. As `run_krylov_solver()` builds it.
#' @noRd
solve_host_systems <- function(get_operator, problem) {
  get_column <- function(x, system) as.double(if (NCOL(x) > 1L) x[, system] else x)
  solutions <- lapply(seq_len(problem$system_count), function(system) {
    operator <- get_operator(system)
    diagonal <- as.double((if (problem$jacobi) operator$diagonal else problem$diagonal) %||% 1)
    operator$diagonal <- replace(diagonal, diagonal == 0, 1)
    x0 <- get_column(problem$x0 %||% numeric(problem$matrix_size), system)
    solve_host_system(operator, get_column(problem$b, system), x0, problem)
  })
  list(
    x = new_host_vector(as.double(unlist(lapply(solutions, `[[`, "x")))),
    iterations = pluck_field(solutions, "iterations", 0L),
    residual = pluck_field(solutions, "residual", 0),
    status = match(pluck_field(solutions, "status", ""), names(solver_statuses))
  )
}

#' Runs cycles of the solver, each from the true residual, until one of `solver_statuses` applies
#' @param operator `list`. The function `multiply`, and the preconditioner's `diagonal`.
#' @param b,x `numeric`. The right-hand side and the initial guess.
#' @param problem `list`.
#' @noRd
solve_host_system <- function(operator, b, x, problem) {
  b_norm <- compute_host_norm(b)
  if (isTRUE(b_norm == 0)) {
    return(list(x = b, iterations = 0L, residual = 0, status = "converged"))
  }
  run_cycle <- if (problem$method == "CG") run_host_cg_cycle else run_host_gmres_cycle
  tol <- problem$tolerances[2L - fallback_state$is_single]
  current <- list(x = x, iterations = 0L, residual = Inf)
  cycle <- list()
  repeat {
    r <- b - operator$multiply(x)
    r_norm <- compute_host_norm(r)
    # A sparse product does not read the elements of `x` that meet an empty column.
    residual <- if (all(is.finite(x))) r_norm / b_norm else NaN
    has_improved <- isTRUE(residual < current$residual)
    if (has_improved || problem$method == "CG" || !is.finite(residual)) {
      current[c("x", "residual")] <- list(x, residual)
    }
    statuses <- c(
      if (!is.finite(residual)) "not finite" else if (residual <= tol) "converged", cycle$failure,
      if (current$iterations >= problem$maxit) "iteration limit", if (!has_improved) "stagnated"
    )
    if (length(statuses) > 0L) {
      return(c(current, status = statuses[1L]))
    }
    # A unit residual keeps the inner products in range.
    max_steps <- problem$maxit - current$iterations
    cycle <- run_cycle(operator, r / r_norm, tol / residual, max_steps, problem$restart)
    # The residual is that of the solution as it is stored.
    x <- to_host(new_host_vector(x + r_norm * cycle$correction))
    current$iterations <- current$iterations + cycle$step_count
  }
}

#' One cycle, which solves for the correction of a residual
#' @param operator `list`. As above.
#' @param r `numeric`. The residual, of norm 1.
#' @param tol `numeric(1)`. The norm at which the cycle ends.
#' @param max_steps,restart `numeric(1)`.
#' @return `list` of the `correction`, the `step_count`, and the status of any `failure`.
#' @noRd
run_host_cg_cycle <- function(operator, r, tol, max_steps, restart) {
  correction <- numeric(length(r))
  direction <- r / operator$diagonal
  rho <- sum(r * direction)
  for (step in seq_len(max_steps)) {
    product <- operator$multiply(direction)
    curvature <- sum(direction * product)
    if (!is.finite(curvature) || curvature <= 0 || rho <= 0) {
      failure <- if (is.finite(curvature)) "indefinite" else "not finite"
      return(list(correction = correction, step_count = step - 1L, failure = failure))
    }
    correction <- correction + rho / curvature * direction
    r <- r - rho / curvature * product
    if (!isTRUE(sqrt(sum(r^2)) > max(tol, .Machine$double.eps))) break
    preconditioned <- r / operator$diagonal
    previous_rho <- rho
    rho <- sum(r * preconditioned)
    direction <- preconditioned + rho / previous_rho * direction
  }
  list(correction = correction, step_count = step)
}

#' As `run_host_cg_cycle()`, with the preconditioner on the right
#' @noRd
run_host_gmres_cycle <- function(operator, r, tol, max_steps, restart) {
  size <- min(max_steps, restart, length(r))
  basis <- matrix(r)
  triangle <- matrix(0, size, size)
  # The product of the Givens rotations so far. Its first column is the rotated residual.
  rotations <- base::diag(size + 1L)
  failure <- NULL
  step_count <- 0L
  for (step in seq_len(size)) {
    w <- operator$multiply(basis[, step] / operator$diagonal)
    product_norm <- compute_host_norm(w)
    projections <- 0
    for (pass in 1:2) {
      terms <- as.vector(base::crossprod(basis, w))
      w <- w - as.vector(basis %*% terms)
      projections <- projections + terms
    }
    w_norm <- compute_host_norm(w)
    column <- as.vector(rotations[seq_len(step), seq_len(step)] %*% projections)
    pivot <- compute_host_norm(c(column[step], w_norm))
    if (!is.finite(pivot) || pivot <= 8 * .Machine$double.eps * product_norm) {
      failure <- if (is.finite(pivot)) "breakdown" else "not finite"
      break
    }
    rotation <- matrix(c(column[step], -w_norm, w_norm, column[step]), 2L) / pivot
    rotations[step + 0:1, ] <- rotation %*% rotations[step + 0:1, ]
    triangle[seq_len(step), step] <- c(column[-step], pivot)
    step_count <- step
    if (abs(rotations[step + 1L, 1L]) <= max(tol, .Machine$double.eps)) break
    basis <- cbind(basis, w / w_norm)
  }
  weights <- if (step_count > 0L) base::backsolve(triangle, rotations[, 1L], step_count) else 0[0L]
  correction <- as.vector(basis[, seq_len(step_count), drop = FALSE] %*% weights)
  list(correction = correction / operator$diagonal, step_count = step_count, failure = failure)
}
