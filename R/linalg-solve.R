#' Linear systems, inverses, determinants and condition numbers
#'
#' `solve()`, `det()`, `determinant()` and `rcond()` accept base R's arguments, and factor the
#' matrix on the device by LU with partial pivoting.
#'
#' `solve()` raises a `gpuR_numerical_error` if a pivot is zero, or if the reciprocal condition
#' number is below `tol`, which for complex matrices applies only if the running R checks it. `tol =
#' 0` disables the second check. The determinant is accumulated in double precision, whatever the
#' element type.
#'
#' On a GPU whose doubles are slow, `solve(a, b)` factors a large matrix in float and refines the
#' solution to double accuracy. It falls back to double for an ill-conditioned matrix.
#' @param a,x A square gpuR matrix. For `rcond()` it may have any shape.
#' @param b A vector or matrix, on the host or the device. Without it, `a` is inverted.
#' @param tol `numeric(1)`. The minimum reciprocal condition number. Its default is the epsilon of
#'   the element type, so `2^-23` for float.
#' @param logarithm `logical(1)`. Whether to return the logarithm of the modulus.
#' @param ... Ignored, as in base R.
#' @return `solve()` returns a gpuR matrix or vector; the others return base R values.
#' @seealso [gpuR-cholesky], which is faster for a positive definite matrix; [gpuR-qr]
#' @name gpuR-solve
#' @include linalg-qr.R
#' @eval format_method_aliases("solve", "determinant", "rcond")
#' @exportMethod solve determinant rcond
#' @examplesIf nrow(listContexts()) > 0
#' a <- vclMatrix(rbind(c(0, 2), c(1, 3)), type = "float")
#' solve(a, c(2, 4))
#' solve(a)
#' c(det(a), rcond(a))
NULL

#' The solution as an unclassed device vector
#' @param a,b A square matrix, and a right-hand side or `NULL`.
#' @param tol `numeric(1)`.
#' @noRd
solve_linear_system <- function(a, b, tol) {
  result <- cpp_solve(a, b, tol)
  # Whether such a matrix is singular depends on the versions of R and LAPACK, so they decide.
  if (!is.finite(result$norm)) {
    with_error_class(
      "numerical_error", base::solve(result$norm, if (is.complex(result$x)) 1i else 1, tol)
    )
  }
  result$x
}

#' Whether the running R's `solve()` applies `tol` to a complex system
#' @noRd
has_complex_tolerance <- function() {
  is.null(tryCatch(base::solve.default(matrix(1i), tol = 2), error = function(error) NULL))
}

#' Fails unless `a` is a square matrix and `b` holds right-hand sides for it
#' @param a,b Matrices or vectors, on the host or the device.
#' @noRd
check_linear_system <- function(a, b) {
  check_square(a, "a")
  if (cpp_length(a) == 0L) abort("shape_error", "'a' is 0-diml")
  if (cpp_nrow(b) != cpp_nrow(a)) {
    abort(
      "shape_error", "'b' (", format_matrix_shape(b), ") must be compatible with 'a' (",
      format_matrix_shape(a), ")"
    )
  }
  if (cpp_length(b) == 0L) abort("shape_error", "no right-hand side in 'b'")
}

#' @rdname gpuR-solve
#' @method solve gpuArray
#' @export
solve.gpuArray <- function(a, b, tol = NULL, ...) {
  inverts <- missing(b)
  if (inverts) b <- a
  if (!are_supported(a, b)) {
    return(
      do.call(call_base_fallback, c(list(solve, a), if (!inverts) list(b), tol = tol, list(...)))
    )
  }
  check_linear_system(a, b)
  tol <- as_tolerance(tol %||% if (is_single_precision(a, b)) 2^-23 else 2^-52)
  if ((is.complex(a) || is.complex(b)) && !has_complex_tolerance()) {
    x <- tryCatch(solve_linear_system(a, if (!inverts) b, tol), gpuR_numerical_error = identity)
    # Only an exactly zero pivot is then an error, and R's LAPACK decides whether there is one.
    if (inherits(x, "error")) {
      operands <- c(list(a), if (!inverts) list(b))
      solution <- with_error_class(
        "numerical_error", call_with_args(call_base_fallback, c(base::solve, operands))
      )
      return(to_device_like(solution, Find(cpp_is_device, operands)))
    }
  } else {
    x <- solve_linear_system(a, if (!inverts) b, tol)
  }
  new_solution(x, a, b, inverts)
}

#' The result of `solve()`, with base R's shape and names
#' @param x A device vector: the elements of the solution.
#' @param a,b The operands, as matrices or vectors on the host or the device.
#' @param inverts `logical(1)`. Whether `x` is the inverse of `a`.
#' @noRd
new_solution <- function(x, a, b, inverts) {
  a_dimnames <- get_dimnames(a)
  if (!inverts && !has_dim(b)) {
    return(new_gpu_object(x, list(a, b), names = a_dimnames[[2L]]))
  }
  # Base R names the columns of a complex solution only where it names the rows.
  names <- if (!is.complex(x) || !is.null(a_dimnames[[2L]])) {
    make_dimnames(a_dimnames[[2L]], if (inverts) a_dimnames[[1L]] else read_dimnames(b)[[2L]])
  }
  new_gpu_object(x, list(a, b), dim = c(cpp_nrow(b), cpp_ncol(b)), dimnames = names)
}

setGeneric("solve")
set_solver_methods("solve", function(a, b, ...) solve.gpuArray(a, b, ...))
setMethod("solve", "qr", function(a, b, ...) solve_with_qr(base::solve.qr, a, b))

# Matrix's methods do not treat a gpuR vector as numeric, and would recurse infinitely. The class
# "Matrix" need not be defined for this.
suppressMessages(setMethod("solve", c("Matrix", "gpuArray"), function(a, b, ...) {
  call_base_fallback(solve, a, b, ...)
}))

#' @rdname gpuR-solve
#' @method determinant gpuArray
#' @export
determinant.gpuArray <- function(x, logarithm = TRUE, ...) {
  if (!cpp_is_supported(x) || length(x) == 0L) {
    return(call_base_fallback(base::determinant, x, logarithm, ...))
  }
  if (!is.matrix(x)) abort("shape_error", "'x' must be a square matrix, not a vector")
  check_square(x, "x")
  if (is.complex(x)) abort("type_error", "'determinant' not currently defined for complex matrices")
  logarithm <- as_flag(logarithm)
  components <- cpp_determinant(x, logarithm)
  modulus <- structure(components[1L], logarithm = logarithm)
  structure(list(modulus = modulus, sign = as.integer(components[2L])), class = "det")
}

setGeneric("determinant")
setMethod("determinant", "gpuArray", determinant.gpuArray)

#' @rdname gpuR-solve
#' @export
det <- function(x, ...) {
  if (is_batch(x)) {
    return(compute_batch_det(x))
  }
  # Through the S4 generic, so that it handles Matrix's classes when it masks Matrix's det().
  components <- determinant(x, logarithm = TRUE, ...)
  c(components$sign * exp(components$modulus))
}

#' `rcond()` of a gpuR object
#' @param x A gpuR object.
#' @param norm,triangular,uplo,... As for [base::rcond()].
#' @noRd
compute_rcond <- function(x, norm = c("O", "I", "1"), triangular = FALSE, uplo = "U", ...) {
  if (!cpp_is_supported(x) || !is.matrix(x) || length(x) == 0L) {
    return(call_base_fallback(base::rcond, x, norm, triangular))
  }
  by_rows <- with_error_class("argument_error", match.arg(norm)) == "I"
  if (nrow(x) != ncol(x)) {
    x <- x * cpp_find_scale_factor(x)
    return(cpp_rcond(qr.R(qr(if (nrow(x) < ncol(x)) t(x) else x)), by_rows, TRUE, TRUE))
  }
  if (!isTRUE(uplo %in% c("U", "L"))) abort("argument_error", "'uplo' must be \"U\" or \"L\"")
  cpp_rcond(x, by_rows, as_flag(triangular), uplo == "U")
}

setGeneric("rcond")
setMethod("rcond", "gpuArray", function(x, norm, ...) compute_rcond(x, norm, ...))

# The generic that the methods package makes of rcond() has lost the default of `norm`.
for (first in c("ANY", "gpuArray")) {
  setMethod("rcond", c(first, "missing"), function(x, norm, ...) rcond(x, "O", ...))
}
rm(first)
