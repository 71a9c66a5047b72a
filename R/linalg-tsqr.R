# Tall-skinny QR (TSQR) over blocks of rows. Each block is reduced to its R factor and the leading
# rows of Q'y, and the reduced blocks are merged in pairs. Q is never formed.
#
# A reduced block is a `list` of the host matrices `r` and `effects`, and the element `type` in
# which they were computed. It replaces the block in any least-squares problem.

# A merge takes 2/3 p^3 flops. With more columns than this, the device is faster than the host.
max_host_merge_cols <- 256L

#' The R factor of `x`, and the leading rows of Q'y
#' @param x A gpuR matrix, or a blocked one.
#' @param y The right-hand sides, with the rows of `x`, or `NULL`. With them `r` is square, padded
#'   with zero rows if `x` is wide; without them it has at most the rows of `x`.
#' @param sqrt_weights A vector that multiplies the rows of both, or `NULL`.
#' @return A reduced block.
#' @noRd
compute_tsqr <- function(x, y = NULL, sqrt_weights = NULL) {
  fold_blocks(list(x, y, sqrt_weights), triangularize_block, merge_reduced_blocks)
}

#' `x * weights`, but 0 in the rows of zero weight even where `x` is not finite
#' @param x A gpuR vector or matrix.
#' @param weights A gpuR vector, or `NULL`.
#' @noRd
apply_weights <- function(x, weights) {
  if (is.null(weights)) {
    x
  } else {
    copy_shape_attributes(cpp_apply_op("ifelse", list(weights == 0, 0L, x * weights)), x)
  }
}

#' `compute_tsqr()` for one block
#' @inheritParams compute_tsqr
#' @noRd
triangularize_block <- function(x, y, sqrt_weights) {
  # The factorization makes up to three copies, so a block that fills the device is split.
  chunk_count <- min(ceiling(8 * length(x) / (gpuStats()$limit / 12)), NROW(x) %/% (4 * NCOL(x)))
  if (length(x) == 0L || chunk_count <= 1) {
    return(triangularize_chunk(x, y, sqrt_weights))
  }
  bounds <- round(seq(0, NROW(x), length.out = chunk_count + 1))
  chunks <- Map(bounds[-length(bounds)], diff(bounds), f = function(offset, row_count) {
    operands <- lapply(list(x, y, sqrt_weights), get_row_block, offset, row_count)
    call_with_args(triangularize_chunk, operands)
  })
  Reduce(merge_reduced_blocks, chunks)
}

#' `compute_tsqr()` by one factorization on the device
#' @inheritParams compute_tsqr
#' @noRd
triangularize_chunk <- function(x, y, sqrt_weights = NULL) {
  if (is.null(y) && nrow(x) < ncol(x)) {
    # R is trapezoidal: the trailing columns are right-hand sides of the leading square.
    is_leading <- seq_len(ncol(x)) <= nrow(x)
    reduced <- triangularize_chunk(
      x[, is_leading, drop = FALSE], x[, !is_leading, drop = FALSE], sqrt_weights
    )
    r <- cbind(reduced$r, reduced$effects)
    return(list(r = r, effects = r[, 0L, drop = FALSE], type = reduced$type))
  }
  rhs <- apply_weights(y %||% x[, 0L, drop = FALSE], if (!is.null(y)) sqrt_weights)
  factors <- cpp_triangularize(apply_weights(x, sqrt_weights), rhs)
  list(
    r = matrix(to_host(factors$r), NCOL(x), NCOL(x)),
    effects = matrix(to_host(factors$effects), NCOL(x), NCOL(rhs)), type = cpp_get_dtype(factors$r)
  )
}

#' The reduced block of two blocks together
#' @param upper,lower Reduced blocks.
#' @noRd
merge_reduced_blocks <- function(upper, lower) {
  # Interleaving the rows of two triangles puts each column's zeros last, where they are skipped.
  rows <- base::order(c(seq_len(nrow(upper$r)), seq_len(nrow(lower$r))))
  r <- rbind(upper$r, lower$r)[rows, , drop = FALSE]
  effects <- rbind(upper$effects, lower$effects)[rows, , drop = FALSE]
  merge_on_host <- function(...) {
    c(cpp_factorize_on_host(r, effects, 0)[c("r", "effects")], type = upper$type)
  }
  # The process that drives a cluster may have no device, or none with double precision.
  uses_device <- min(dim(r)) > max_host_merge_cols && has_usable_device() &&
    (upper$type %in% c("float", "fcomplex") || deviceHasDouble())
  if (!uses_device) {
    return(merge_on_host())
  }
  tryCatch(
    triangularize_chunk(vclMatrix(r, type = upper$type), if (ncol(effects) > 0L) effects),
    gpuR_out_of_memory = merge_on_host
  )
}

#' Applies LINPACK's limited pivoting and rank rule to a reduced block
#'
#' `r` has the column norms and angles of the matrix, so the aliased columns are those of `qr()`.
#' @param reduced A reduced block.
#' @param tol `numeric(1)`. As for `qr()`. It is ignored for complex data, as in base R.
#' @return A `list` of `r`, `effects`, `pivot` and `rank`.
#' @noRd
pivot_reduced_block <- function(reduced, tol) {
  cpp_factorize_on_host(reduced$r, reduced$effects, if (is.complex(reduced$r)) 0 else tol)
}

#' `qr.solve()`, as a host value
#' @param a,b Operands with the same number of rows.
#' @param tol `numeric(1)`.
#' @noRd
solve_blocked_least_squares <- function(a, b, tol) {
  check_same_row_count(list(a, b))
  if (length(a) == 0L || length(b) == 0L) abort("shape_error", "'a' or 'b' is empty")
  qr <- pivot_reduced_block(compute_tsqr(a, b), tol)
  if (qr$rank < min(NROW(a), NCOL(a))) stop_singular(qr$rank, a)
  coefficients <- cpp_solve_coefficients(qr, "double")
  if (is.null(dim(b))) {
    return(stats::setNames(as.vector(coefficients), colnames(a)))
  }
  `dimnames<-`(coefficients, make_dimnames(colnames(a), colnames(b)))
}
