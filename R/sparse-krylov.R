#' Iterative solvers
#'
#' `gpuCG()` solves `A x = b` by conjugate gradients, for a symmetric positive definite `A`.
#' `gpuGMRES()` solves it by restarted GMRES, for any `A` that is not singular. The iteration runs
#' on the device, which does not wait for the host between steps.
#'
#' A system has converged when `norm(b - A x) <= tol * norm(b)`, with the residual recomputed
#' from `x`. Otherwise there is a warning of class `gpuR_convergence_warning`, and `x` is the last
#' iterate, or for GMRES that of the previous restart if its residual is smaller. `status` is
#' one of:
#'
#' | `status` | Meaning |
#' |---|---|
#' | `"converged"` | This includes a zero `b`, whose solution is zero after 0 iterations |
#' | `"iteration limit"` | `maxit` was reached |
#' | `"stagnated"` | The residual stopped decreasing: `tol` or `restart` is too small |
#' | `"indefinite"` | CG found that `A` is not positive definite |
#' | `"breakdown"` | GMRES found that `A` is singular to working precision |
#' | `"not finite"` | `A`, `b` or `x0` contains `NA`, `NaN` or `Inf`, or a value overflowed |
#'
#' @section Many systems:
#' If `A` is a list of sparse matrices with one sparsity pattern, the systems are solved
#' concurrently, each by one work-group. Each converges or fails independently, and the warning
#' lists the indices of those that fail. The columns of a matrix `b` are also independent systems.
#'
#' @param A A [gpuSparse()]; a matrix of the Matrix package; a base R or gpuR matrix; a `list` of
#'   sparse matrices with one pattern; or a `function` that accepts a gpuR vector `v` and returns
#'   `A %*% v`. The function must be linear, and is called a few more times than there are
#'   iterations.
#' @param b A numeric vector, or a matrix or `list` with a column or element for each system, on the
#'   host or the device. A single vector is used for every matrix of a list.
#' @param x0 The initial guess, in the same forms as `b`. The default is zero.
#' @param tol `numeric(1)`. The default is the square root of the machine epsilon: 1.5e-8 in
#'   double, and 3.5e-4 in float.
#' @param maxit `numeric(1)`. The maximum number of iterations; by default ten times the order of
#'   `A`, and at least 100.
#' @param preconditioner `"none"`; `"jacobi"`, to scale by the diagonal of `A`; or that diagonal as
#'   a numeric vector, which is required if `A` is a function. A zero in it counts as 1.
#' @param restart `numeric(1)`. The number of iterations between restarts. Each stores one basis
#'   vector.
#' @return A `list`, whose last four elements have one value for each system:
#' * `x`: the solution, on the device. It is a vector for one `A` and a vector `b`, and otherwise a
#'   matrix with a column for each system. It is float if the operands on the device are.
#' * `iterations`: integer.
#' * `residual`: `norm(b - A x) / norm(b)`.
#' * `converged`: logical.
#' * `status`: as in the table.
#' @examplesIf nrow(listContexts()) > 0 && requireNamespace("Matrix", quietly = TRUE)
#' chain <- Matrix::bandSparse(50, k = 0:1, diagonals = list(rep(3, 50), rep(-1, 49)),
#'                             symmetric = TRUE)
#' b <- vclVector(1, length = 50, type = "float")
#' fit <- gpuCG(gpuSparse(chain, type = "float"), b, preconditioner = "jacobi")
#' fit[-1]
#'
#' # A matrix that is never formed
#' gpuGMRES(function(v) 2 * v + mean(v), b)$residual
#'
#' # Three systems at once
#' gpuCG(list(chain, 2 * chain, 4 * chain), b)$x
#' @export
gpuCG <- function(A, b, x0 = NULL, tol = NULL, maxit = NULL, preconditioner = "none") {
  run_krylov_solver("CG", A, b, x0, tol, maxit, preconditioner, restart = 1)
}

#' @rdname gpuCG
#' @export
gpuGMRES <- function(A, b, x0 = NULL, tol = NULL, maxit = NULL, preconditioner = "none",
                     restart = 30) {
  restart <- as_index(restart, .Machine$integer.max, cause = "argument_error")
  run_krylov_solver("GMRES", A, b, x0, tol, maxit, preconditioner, restart)
}

# SolverStatus of src/sparse/krylov_problem.h from 1, and the advice that a warning gives for each.
solver_statuses <- c(
  "converged" = "",
  "iteration limit" = "Increase 'maxit', or try preconditioner = \"jacobi\".",
  "stagnated" = "The residual stopped decreasing: increase 'tol' or 'restart', or use double.",
  "indefinite" = "The matrix is not positive definite: use gpuGMRES().",
  "breakdown" = "The matrix is singular to working precision.",
  "not finite" = "There is NA, NaN or Inf in 'A', 'b' or 'x0', or a value overflowed."
)

#' @param method `character(1)`. `"CG"` or `"GMRES"`.
#' @param A,b,x0,tol,maxit,preconditioner,restart As for `gpuGMRES()`.
#' @noRd
run_krylov_solver <- function(method, A, b, x0, tol, maxit, preconditioner, restart) {
  b <- as_system_columns(b, "b")
  operator <- as_linear_operator(A, b)
  matrix_size <- operator$matrix_size
  system_count <- operator$system_count %||% NCOL(b)
  problem <- c(
    list(
      method = method, matrix_size = matrix_size, system_count = system_count, restart = restart,
      b = validate_system_shape(operator$b, "b", matrix_size, system_count),
      x0 = if (!is.null(x0)) {
        validate_system_shape(as_system_columns(x0, "x0"), "x0", matrix_size, system_count)
      },
      tolerances = as_tolerances(tol),
      maxit = min(
        as_count(maxit %||% max(100, 10 * matrix_size), "maxit", Inf), .Machine$integer.max
      )
    ),
    as_preconditioner(preconditioner, matrix_size, is.function(A))
  )
  solution <- operator$solve(problem)

  system_names <- operator$system_names %||% if (NCOL(b) == system_count) colnames(b)
  x <- if (is.matrix(b) || !is.null(operator$system_count)) {
    dimnames <- make_dimnames(operator$names, system_names)
    new_gpu_object(solution$x, "vcl", dim = c(matrix_size, system_count), dimnames = dimnames)
  } else {
    new_gpu_object(solution$x, "vcl", names = operator$names)
  }
  diagnostics <- list(
    iterations = solution$iterations, residual = solution$residual,
    converged = solution$status == 1L, status = names(solver_statuses)[solution$status]
  )
  if (!all(diagnostics$converged)) warn_not_converged(method, diagnostics, is.matrix(x))
  c(list(x = x), lapply(diagnostics, stats::setNames, system_names))
}

#' A right-hand side or an initial guess, as a real vector or matrix
#' @param x Any value.
#' @param name `character(1)`. The argument's name.
#' @noRd
as_system_columns <- function(x, name) {
  if (is.list(x) && !is.object(x) && length(x) > 0L) {
    sizes <- lengths(x, use.names = FALSE)
    mismatch_index <- which(sizes != sizes[1L])[1L]
    if (!is.na(mismatch_index)) {
      abort(
        "shape_error", name, "[[", mismatch_index, "]] has length ", sizes[mismatch_index],
        ", not ", sizes[1L]
      )
    }
    shape <- list(dim = c(sizes[1L], length(x)), dimnames = make_dimnames(NULL, names(x)))
    if (any(vapply(x, is.object, NA))) {
      return(do.call(
        new_gpu_object,
        c(list(cpp_concatenate_vectors(lapply(x, as_real_data, name)), "vcl"), shape)
      ))
    }
    x <- as_real_data(unlist(x, recursive = FALSE, use.names = FALSE), name)
    attributes(x) <- shape
  }
  as_real_data(x, name)
}

#' Checks that `x` has one column, or one for each system
#' @param x A vector or an array.
#' @param name `character(1)`. The argument's name.
#' @param matrix_size,system_count `numeric(1)`.
#' @noRd
validate_system_shape <- function(x, name, matrix_size, system_count) {
  if (length(dim(x)) > 2L || NROW(x) != matrix_size || !NCOL(x) %in% c(1, system_count)) {
    abort(
      "shape_error", "'", name, "' has size ", format_size(x), ", but must have length ",
      format_count(matrix_size), " or size ", format_count(matrix_size), " x ",
      format_count(system_count)
    )
  }
  x
}

#' The tolerance in float and in double
#' @param tol Any value.
#' @noRd
as_tolerances <- function(tol) {
  if (is.null(tol)) {
    return(sqrt(2^c(-23, -52)))
  }
  if (!is.numeric(tol) || length(tol) != 1L || !isTRUE(tol >= 0 && tol < Inf)) {
    abort("argument_error", "'tol' must be a single finite, non-negative number")
  }
  rep(as.double(tol), 2L)
}

#' @param preconditioner Any value.
#' @param matrix_size `numeric(1)`.
#' @param is_function `logical(1)`. Whether `A` is a function.
#' @return `list` of `jacobi`, whether to use the diagonal of `A`, and the user's `diagonal`.
#' @noRd
as_preconditioner <- function(preconditioner, matrix_size, is_function) {
  if (is.numeric(preconditioner)) {
    diagonal <- as_system_columns(preconditioner, "preconditioner")
    validate_system_shape(diagonal, "preconditioner", matrix_size, 1)
    return(list(jacobi = FALSE, diagonal = diagonal))
  }
  jacobi <- identical(preconditioner, "jacobi")
  if (!jacobi && !identical(preconditioner %||% "none", "none")) {
    abort("argument_error", "'preconditioner' must be \"none\", \"jacobi\" or the diagonal of 'A'")
  }
  if (jacobi && is_function) {
    abort("argument_error", "'A' is a function, so pass its diagonal as 'preconditioner'")
  }
  list(jacobi = jacobi, diagonal = NULL)
}

#' @param method `character(1)`.
#' @param diagnostics `list`. The iterations, residual, converged and status of each system.
#' @param is_batched `logical(1)`. Whether to identify the systems by index.
#' @noRd
warn_not_converged <- function(method, diagnostics, is_batched) {
  failed <- which(!diagnostics$converged)
  shown <- utils::head(failed, 10L)
  details <- if (is_batched) {
    descriptions <- sprintf("%d (%s)", shown, diagnostics$status[shown])
    descriptions <- c(descriptions, format_omitted_count(length(failed) - length(shown), "system"))
    paste0(
      " for ", length(failed), " of ", length(diagnostics$status), " systems: ",
      toString(descriptions)
    )
  } else {
    paste0(
      " (", diagnostics$status, "): the residual is ", format(diagnostics$residual, digits = 3L),
      " after ", diagnostics$iterations, " iterations"
    )
  }
  advice <- paste(solver_statuses[unique(diagnostics$status[failed])], collapse = " ")
  warn(method, " did not converge", details, ". ", advice, class = "gpuR_convergence_warning")
}
