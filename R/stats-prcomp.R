#' Principal components
#'
#' Centres and scales a gpuR matrix, decomposes it and computes the scores, all on the device. The
#' components come from the singular values of the data, not from its covariances, so the small ones
#' are as accurate as base R's.
#'
#' With `rank.`, a [gpuSparse()] matrix, `scale()` of one, or a matrix that is
#' [larger than the device][gpuR-memory] is decomposed by [gpuSvds()], and the centred matrix is
#' never stored. `sdev` then has `rank.` values, and the result also has `totalvar`, the variance of
#' all components, of which [summary()] shows proportions. Without `rank.`, a sparse matrix is made
#' dense.
#' @param x A gpuR matrix, dense or sparse.
#' @param retx `logical(1)`. Whether to compute the scores.
#' @param center,scale. `logical(1)`, or `numeric` with a value for each column.
#' @param tol `numeric(1)` or `NULL`. Components of at most `tol` times the first one's standard
#'   deviation are omitted.
#' @param rank. `numeric(1)` or `NULL`. The maximum number of components to compute.
#' @param ... Not used.
#' @return A `"prcomp"` object for [summary()], [predict()], [biplot()] and [screeplot()].
#'   `rotation` and the scores `x` are gpuR matrices, whose signs may differ from base R's. `sdev`,
#'   `center` and `scale` are base R values.
#' @importFrom stats prcomp
#' @method prcomp gpuArray
#' @export
#' @examplesIf nrow(listContexts()) > 0
#' fit <- prcomp(vclMatrix(USArrests, type = "float"), scale. = TRUE)
#' summary(fit)
prcomp.gpuArray <- function(x, retx = TRUE, center = TRUE, scale. = FALSE, tol = NULL,
                            rank. = NULL, ...) {
  if (!is_reducible(x)) {
    return(call_base_fallback(prcomp, x, retx, center, scale., tol, rank., ...))
  }
  chkDots(...)
  x <- as_column_matrix(x)
  if (!is.null(rank.) && cpp_needs_chunking(list(x), 0L, 0)) {
    return(compute_truncated_prcomp(x, retx, center, scale., tol, rank.))
  }
  column_scales <- to_host(as_scale_argument(scale., "scale", x))
  # Singular values can overflow where standard deviations do not, so extreme data is rescaled.
  factor <- 1
  if (!isTRUE(column_scales)) {
    factor <- cpp_find_scale_factor(
      if (is.null(column_scales)) x else x / broadcast_row_vector(x, column_scales)
    )
  }
  if (factor != 1) scale. <- rep_len(column_scales %||% 1, ncol(x)) / factor
  x <- scale.gpuArray(x, center, scale.)
  center <- attr(x, "scaled:center") %||% FALSE
  if (factor == 1) column_scales <- attr(x, "scaled:scale")
  check_nonzero_scales(column_scales)
  count <- as_component_count(rank., x)

  components <- compute_svd(x, 0, count)
  sdev <- to_host(components$d) / sqrt(max(1, nrow(x) - 1)) / factor
  if (!is.null(tol)) count <- min(count, sum(sdev > sdev[1L] * tol))
  rotation <- components$v[, seq_len(count), drop = FALSE]
  with_error_class("argument_error", {
    dimnames(rotation) <- list(colnames(x), paste0("PC", seq_len(count)))
  })
  fit <- list(sdev = sdev, rotation = rotation, center = center, scale = column_scales %||% FALSE)
  if (as_flag(retx)) fit$x <- if (factor == 1) x %*% rotation else x %*% rotation / factor
  structure(fit, class = "prcomp")
}

#' The number of components that `rank.` requests
#' @param rank. Any value.
#' @param x A matrix.
#' @noRd
as_component_count <- function(rank., x) {
  count <- min(dim(x), if (!is.null(rank.)) as_count(rank.))
  if (count == 0) abort("argument_error", "invalid 'rank.' argument: use 1 or more, not ", rank.)
  count
}
