# prcomp() of matrices that cannot be decomposed in full. R/stats-prcomp.R has the help page.

#' `prcomp()` by `gpuSvds()`
#' @inheritParams prcomp.gpuArray
#' @noRd
compute_truncated_prcomp <- function(x, retx, center, scale., tol, rank.) {
  retx <- as_flag(retx)
  count <- as_component_count(rank., x)
  operator <- make_matrix_operator(x, center, scale.)
  parts <- compute_truncated_svd(operator, count)
  d <- to_host(parts$d)
  if (!is.null(tol)) count <- sum(d > d[1L] * as_tolerance(tol))
  name_components <- function(vectors, row_names) {
    vectors <- vectors[, seq_len(count), drop = FALSE]
    `dimnames<-`(vectors, list(row_names, sprintf("PC%d", seq_len(count))))
  }
  fit <- list(
    sdev = d / sqrt(max(1, nrow(x) - 1)), rotation = name_components(parts$v, colnames(x)),
    # Base R reports the attributes of an earlier scale() too.
    center = operator$center %||% attr(x, "scaled:center") %||% FALSE,
    scale = operator$scale %||% attr(x, "scaled:scale") %||% FALSE
  )
  if (retx) fit$x <- name_components(parts$u * broadcast_row_vector(parts$u, d), rownames(x))
  moments <- operator$moments %||% compute_column_moments(x)
  fit$totalvar <- sum((get_column_spreads(moments, operator$center) / (operator$scale %||% 1))^2)
  structure(fit, class = c("gpuTruncatedPrcomp", "prcomp"))
}

#' @rdname prcomp.gpuArray
#' @method prcomp gpuCompressed
#' @export
prcomp.gpuCompressed <- function(x, retx = TRUE, center = TRUE, scale. = FALSE, tol = NULL,
                                 rank. = NULL, ...) {
  chkDots(...)
  if (is.null(rank.)) {
    return(prcomp(densify_on_device(x), retx, center, scale., tol))
  }
  compute_truncated_prcomp(x, retx, center, scale., tol, rank.)
}

# The proportions of variance are of the whole matrix, and not of the components that were computed.
#' @export
summary.gpuTruncatedPrcomp <- function(object, ...) {
  result <- NextMethod()
  proportions <- object$sdev^2 / object$totalvar
  result$importance[2:3, ] <- round(rbind(proportions, cumsum(proportions)), 5L)
  result
}
