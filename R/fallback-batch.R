# The linear algebra of batches in base R. src/bridge/fallback/host_batch.cpp calls it, with real
# arrays of rank 3 of which one may have a single member. A result has the `values` of all members,
# and the `MatrixStatus` of each (src/batch/batch.h) in `statuses`.

#' @param name `character(1)`. One of the functions below.
#' @param operands,settings `list`. Its arguments.
#' @noRd
call_host_batch <- function(name, operands, settings) call_with_args(name, c(operands, settings))

#' @param x An array of rank 3.
#' @param k `integer(1)`. The index of a member, which is ignored if `x` has only one.
#' @noRd
get_host_member <- function(x, k) {
  shape <- dim(x)
  `dim<-`(x[, , min(k, shape[3L])], shape[1:2])
}

#' @param x,y Arrays of rank 3.
#' @noRd
get_host_batch_size <- function(x, y) if (dim(x)[3L] == 1L) dim(y)[3L] else dim(x)[3L]

#' Applies `f` to each pair of members
#' @param x,y Arrays of rank 3.
#' @param result_length `numeric(1)`. Of each result.
#' @param failure_status `integer(1)`. The status of a member for which `f` raises an error.
#' @param f `function` of two matrices.
#' @param is_read `logical`. The elements of a member of `x` that must be finite.
#' @noRd
map_host_members <- function(x, y, result_length, failure_status, f, is_read = TRUE) {
  count <- get_host_batch_size(x, y)
  values <- matrix(NA_real_, result_length, count)
  is_invalid <- !is.finite(x) & as.vector(is_read)
  statuses <- rep_len(as.integer(base::colSums(is_invalid, dims = 2L) > 0), count)
  # A handler costs more than a small member, so one serves until a member fails.
  k <- 0L
  while (k < count) {
    tryCatch(
      for (k in (k + 1L):count) {
        if (statuses[k] == 0L) values[, k] <- f(get_host_member(x, k), get_host_member(y, k))
      },
      simpleError = function(error) statuses[k] <<- failure_status
    )
  }
  list(values = values, statuses = statuses)
}

multiply_host_batches <- function(x, y, transposes_x, transposes_y) {
  if (transposes_x) x <- base::aperm(x, c(2L, 1L, 3L))
  if (transposes_y) y <- base::aperm(y, c(2L, 1L, 3L))
  count <- get_host_batch_size(x, y)
  shape <- c(nrow(x), ncol(y))
  # A call for each member would dominate small products, so those are sums of outer products.
  if (prod(shape, ncol(x)) > 256) {
    multiply <- function(k) get_host_member(x, k) %*% get_host_member(y, k)
    values <- base::vapply(seq_len(count), multiply, numeric(prod(shape)))
  } else {
    rows <- rep.int(seq_len(shape[1L]), shape[2L])
    cols <- rep(seq_len(shape[2L]), each = shape[1L])
    values <- numeric(prod(shape, count))
    for (k in seq_len(ncol(x))) values <- values + as.vector(x[rows, k, ]) * as.vector(y[k, cols, ])
  }
  list(values = values, statuses = integer())
}

solve_host_batch <- function(a, b, inverts, tol) {
  identity <- base::diag(nrow(a))
  map_host_members(a, b, nrow(b) * ncol(b), 2L, function(a, b) {
    solve.default(a, if (inverts) identity else b, tol)
  })
}

factor_host_batch <- function(x) {
  is_upper <- base::upper.tri(base::diag(nrow(x)), diag = TRUE)
  result <- map_host_members(x, x, nrow(x)^2, 3L, function(x, unused) chol.default(x), is_upper)
  # As on a device, a member that is not finite is not positive definite either.
  result$statuses <- 3L * (result$statuses > 0L)
  result
}

invert_host_factors <- function(x, size) {
  x <- x[seq_len(size), seq_len(size), , drop = FALSE]
  is_upper <- base::upper.tri(base::diag(size), diag = TRUE)
  map_host_members(x, x, size^2, 2L, function(x, unused) base::chol2inv(x), is_upper)
}

backsolve_host_batch <- function(r, x, k, upper, transpose) {
  r <- r[seq_len(k), seq_len(k), , drop = FALSE]
  is_read <- (if (upper) base::upper.tri else base::lower.tri)(base::diag(k), diag = TRUE)
  solve_member <- function(r, x) base::backsolve(r, x, k, upper, transpose)
  map_host_members(r, x, k * ncol(x), 2L, solve_member, is_read)
}

compute_host_determinants <- function(x, logarithm) {
  compute <- function(k) unlist(determinant.matrix(get_host_member(x, k), logarithm), FALSE, FALSE)
  components <- base::vapply(seq_len(dim(x)[3L]), compute, numeric(2L))
  list(moduli = components[1L, ], signs = as.integer(components[2L, ]))
}
