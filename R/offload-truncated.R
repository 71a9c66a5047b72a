# The routes of irlba's and RSpectra's truncated decompositions. A device equivalent raises an
# error for arguments that it does not support, and for those at which the package warns or stops.

#' @include offload-packages.R
NULL

count_stored_elements <- function(x) {
  cpp_count_elements(if (inherits(x, "dMatrix")) x@x else x, NULL)
}

#' @param rank_names `character`. The parameters that hold the number of values.
#' @noRd
make_truncated_measure <- function(rank_names) {
  force(rank_names)
  function(operands, arguments) {
    rank <- max(unlist(Filter(is_whole_number, arguments[rank_names])), 3)
    element_count <- count_stored_elements(operands[[1L]])
    # The host multiplies by one vector at a time, and each Lanczos step waits for the device.
    describe_work(element_count, 4 * element_count * (4 * rank + 30), 2e9, 1e4)
  }
}

local({
  add_route <- function(package, name, operand, rank_names, classes) {
    size <- as.function(c(
      stats::setNames(list(NULL), operand), call("count_stored_elements", as.name(operand))
    ), topenv())
    measure <- make_truncated_measure(rank_names)
    add_package_routes(
      package, name, operand, "heavy", measure, paste0("offload_", name), size, classes = classes
    )
  }
  general <- c("dgCMatrix", "dgRMatrix", "dgeMatrix")
  symmetric <- c("dsCMatrix", "dsRMatrix", "dsyMatrix")
  all_classes <- c(general, symmetric, "dgTMatrix")
  add_route("irlba", "irlba", "A", c("nv", "nu"), all_classes)
  add_route("irlba", "prcomp_irlba", "x", "n", c(all_classes, "data.frame"))
  add_route("RSpectra", "svds", "A", "k", c(general, symmetric))
  add_route("RSpectra", "eigs_sym", "A", "k", general)
})

#' @param x Any value.
#' @param least,most `numeric(1)`.
#' @noRd
is_whole_number <- function(x, least = 0, most = .Machine$integer.max) {
  is.numeric(x) && length(x) == 1L && isTRUE(x >= least && x <= most && x == floor(x))
}

#' Raises an error, after which the package's own function runs, unless all conditions hold
#' @param ... `logical(1)`, evaluated in order.
#' @noRd
require_supported_arguments <- function(...) {
  for (index in seq_len(...length())) {
    if (!isTRUE(...elt(index))) {
      abort("argument_error", "the device does not support these arguments")
    }
  }
}

#' The operator of `x + diag(shift, nrow(x), ncol(x))`
#' @param operator `list`. That of a square matrix.
#' @param shift `numeric(1)`.
#' @noRd
shift_operator <- function(operator, shift) {
  add_shift <- function(f) function(block) f(block) + shift * block
  operator[c("multiply", "adjoint")] <- lapply(operator[c("multiply", "adjoint")], add_shift)
  operator$gram <- NULL
  operator
}

offload_irlba <- function(A, nv = 5, nu = nv, maxit = 1000, work = nv + 7, reorth = TRUE,
                          tol = 1e-5, v = NULL, right_only = FALSE, verbose = FALSE, scale = NULL,
                          center = NULL, shift = NULL, mult = NULL, fastpath = TRUE, svtol = tol,
                          smallest = FALSE) {
  nu <- nu %||% nv
  has_shift <- !is.null(shift) && !isFALSE(shift)
  require_supported_arguments(
    !is.logical(A), is_whole_number(nu), is_whole_number(nv), min(dim(A)) >= 6,
    max(nu, nv) < min(dim(A)) / 2, work > 1, is.null(v) || is.numeric(v) && length(v) == ncol(A),
    !verbose, !smallest, is.null(mult), !isTRUE(scale),
    !has_shift || nrow(A) == ncol(A) && is_number(shift) && is.null(center %||% scale)
  )
  operator <- make_matrix_operator(as_operator_matrix(A, NULL), center, scale)
  if (has_shift) operator <- shift_operator(operator, as.double(shift))
  parts <- compute_truncated_svd(operator, max(nu, nv), tol, maxit)
  d <- to_host(parts$d)
  require_supported_arguments(tol * d[1L] >= .Machine$double.eps)
  result <- list(
    d = d, u = get_leading_columns(parts$u, nu), v = get_leading_columns(parts$v, nv),
    iter = parts$iterations, mprod = 2L * parts$iterations
  )
  if (right_only) result$u <- NULL
  # irlba's R code, which these arguments select, counts in doubles.
  counts <- c("iter", "mprod")
  if (right_only || !fastpath) result[counts] <- lapply(result[counts], as.double)
  # irlba() draws its starting vector, so later random numbers are those of plain evaluation.
  if (is.null(v)) stats::rnorm(ncol(A))
  result
}

offload_prcomp_irlba <- function(x, n = 3, retx = TRUE, center = TRUE, scale. = FALSE, ...) {
  require_supported_arguments(
    all(...names() %in% c("maxit", "work", "reorth", "fastpath", "svtol")),
    length(...names()) == ...length(), !is.null(center), !is.null(scale.)
  )
  retx <- as_flag(retx)
  x <- as_operator_matrix(x, NULL)
  moments <- compute_column_moments(x)
  center <- resolve_column_centers(as_column_adjustment(center, "center", ncol(x)), moments$mean)
  spreads <- unname(get_column_spreads(moments, center))
  fit <- list(scale = scale.)
  divisors <- as_column_adjustment(scale., "scale.", ncol(x))
  # irlba's total for given divisors is the sum of uncentred root mean squares.
  fit$totalvar <- if (isTRUE(divisors)) {
    divisors <- spreads
    if (is.null(center)) as.double(ncol(x)) else ncol(x)
  } else if (isFALSE(divisors)) {
    sum(spreads^2)
  } else {
    sum(get_column_spreads(moments, NULL) / abs(divisors))
  }
  parts <- offload_irlba(x, n, center = center, scale = divisors, ...)
  component_names <- list(NULL, paste0("PC", seq_len(n)))
  fit$sdev <- parts$d / sqrt(nrow(x) - 1)
  fit$rotation <- `dimnames<-`(parts$v, component_names)
  fit$center <- center
  if (retx) {
    fit$x <- `dimnames<-`(parts$u * broadcast_row_vector(parts$u, parts$d), component_names)
  }
  structure(fit, class = c("irlba_prcomp", "prcomp"))
}

#' Checks RSpectra's `k` and `opts`, and returns the `tol` and `maxit` that they stand for
#' @param opts,k Any values.
#' @param size `numeric(1)`. The smaller dimension of the matrix.
#' @noRd
convert_rspectra_options <- function(opts, k, size) {
  require_supported_arguments(
    is.list(opts), size >= 3, is_whole_number(k, 1, size - 1),
    is_whole_number(opts[["ncv"]] %||% size, k + 1, size),
    length(opts[["initvec"]] %||% seq_len(size)) == size
  )
  # RSpectra's tolerance is relative to each value, and not to the largest.
  tol <- max(as_tolerance(opts[["tol"]] %||% 1e-10) / 100, 1e-13)
  list(tol = tol, maxit = opts[["maxitr"]] %||% 1000)
}

offload_svds <- function(A, k, nu = k, nv = k, opts = list(), ...) {
  settings <- convert_rspectra_options(opts, k, min(dim(A)))
  require_supported_arguments(is_whole_number(nu, 0, k), is_whole_number(nv, 0, k))
  A <- as_operator_matrix(A, NULL)
  center <- as_column_adjustment(opts[["center"]], "center", ncol(A))
  scale <- opts[["scale"]]
  # RSpectra scales the columns to unit norm, and not to unit variance.
  if (isTRUE(scale)) {
    moments <- compute_column_moments(A)
    offsets <- resolve_column_centers(center, moments$mean)
    scale <- get_column_spreads(moments, offsets) * sqrt(nrow(A) - 1)
  }
  operator <- make_matrix_operator(A, center, scale)
  parts <- compute_truncated_svd(operator, k, settings$tol, settings$maxit)
  list(
    d = parts$d, u = if (nu > 0) get_leading_columns(parts$u, nu),
    v = if (nv > 0) get_leading_columns(parts$v, nv),
    niter = as.double(parts$iterations), nops = 2 * parts$iterations
  )
}

#' The symmetric matrix with one triangle of `x`
#' @param x A square gpuR matrix, or a matrix of the Matrix package.
#' @param lower `logical(1)`.
#' @noRd
mirror_triangle <- function(x, lower) {
  if (!is_gpu_array(x)) {
    return(Matrix::forceSymmetric(x, if (lower) "L" else "U"))
  }
  x <- unname(if (lower) x else t(x))
  ifelse(lower.tri(x), x, t(x))
}

offload_eigs_sym <- function(A, k, which = "LM", sigma = NULL, opts = list(), lower = TRUE, ...) {
  settings <- convert_rspectra_options(opts, k, nrow(A))
  require_supported_arguments(
    nrow(A) == ncol(A), is.double(A) || !is_gpu_array(A),
    which %in% c("LM", "SM", "LA", "SA", "BE"),
    is.null(sigma) || is.double(sigma) && length(sigma) == 1L && !inherits(A, "sparseMatrix")
  )
  A <- as_operator_matrix(mirror_triangle(A, as_flag(lower)), NULL)
  if (!is.null(sigma)) {
    diag(A) <- diag(A) - sigma
    A <- solve(A)
    A <- (A + t(A)) / 2
  }
  parts <- compute_truncated_eigen(make_matrix_operator(A), k, which, settings$tol, settings$maxit)
  values <- to_host(parts$values)
  if (!is.null(sigma)) {
    # The errors are relative to the largest eigenvalue of the inverse.
    require_supported_arguments(which == "LM", max(abs(values)) < 1e4 * min(abs(values)))
    values <- sigma + 1 / values
  }
  ranking <- base::order(-values)
  list(
    values = values[ranking],
    vectors = if (as_flag(opts[["retvec"]] %||% TRUE)) parts$vectors[, ranking, drop = FALSE],
    nconv = as.integer(k), niter = parts$iterations, nops = parts$iterations
  )
}
