# The bindings of src/stats/ in base R; see run_host_binding(). Each function has the parameters and
# the result of the binding that it is named after.

#' @param x,y Matrices; `y` may be `NULL`.
#' @param correlate,pairwise `logical(1)`.
#' @param method `character(1)`.
#' @noRd
compute_host_covariance <- function(x, y, correlate, pairwise, method) {
  use <- if (pairwise && nrow(x) > 0L) "pairwise.complete.obs" else "everything"
  new_host_vector((if (correlate) stats::cor else stats::cov)(x, y, use, method))
}

host_compute_covariance <- function(x, y, correlate, pairwise, has_na) {
  compute_host_covariance(x, y, correlate, pairwise, "pearson")
}

host_compute_rank_statistic <- function(x, y, statistic, pairwise) {
  method <- sub("_covariance$", "", rank_statistics[statistic])
  compute_host_covariance(x, y, method == rank_statistics[statistic], pairwise, method)
}

host_compute_vector_covariance <- function(x, y) as.vector(stats::cov(x, y))

host_compute_column_moments <- function(x, rows, cols, na_rm) {
  as.vector(compute_host_moments(matrix(x, rows, cols), na_rm))
}

# The caller then computes the means and the scales in turn.
host_compute_standardization <- function(x) NULL

host_standardize_columns <- function(x, center, scale) {
  expand <- function(statistic) rep(rep_len(statistic$values, ncol(x)), each = nrow(x))
  new_host_vector((x - expand(center)) / expand(scale))
}

host_compute_distances <- function(x, y, metric, power, squared) {
  # The caller has signalled dist()'s only warning.
  compute_packed <- function(points) {
    as.vector(suppressWarnings(stats::dist(points, distance_metrics[metric], p = power)))
  }
  values <- if (is.null(y)) {
    compute_packed(x)
  } else {
    compute_host_cross_distances(as.matrix(x), as.matrix(y), compute_packed)
  }
  new_host_vector(if (squared) values^2 else values)
}

#' The distances from the rows of `x` to those of `y`, from `dist()` of a block of each
#' @param x,y Matrices.
#' @param compute_packed `function` of a matrix, which returns the values of its `dist()`.
#' @noRd
compute_host_cross_distances <- function(x, y, compute_packed) {
  # The pairs within each block are wasted, so the blocks are of similar sizes.
  block_size <- min(max(min(nrow(x), nrow(y)), 32L), 256L)
  split_rows <- function(m) split(seq_len(nrow(m)), (seq_len(nrow(m)) - 1L) %/% block_size)
  result <- matrix(0, nrow(x), nrow(y))
  x_blocks <- split_rows(x)
  for (cols in split_rows(y)) {
    for (rows in x_blocks) {
      packed <- compute_packed(rbind(x[rows, , drop = FALSE], y[cols, , drop = FALSE]))
      i <- seq_along(rows)
      offsets <- (length(rows) + length(cols)) * (i - 1) - i * (i + 1) / 2 + length(rows)
      result[rows, cols] <- packed[offsets + rep(seq_along(cols), each = length(rows))]
    }
  }
  result
}

host_unpack_triangle <- function(packed, n) {
  lower <- matrix(0, n, n)
  lower[base::lower.tri(lower)] <- packed
  new_host_vector(lower + base::t(lower))
}

host_compute_group_statistic <- function(name, x, codes, counts, na_rm) {
  f <- get(name, asNamespace("stats"), mode = "function")
  group_attributes <- list(levels = as.character(seq_along(counts)), class = "factor")
  groups <- split(as.double(x), base::`attributes<-`(codes, group_attributes))
  values <- rep(NA_real_, length(counts))
  values[counts > 0L] <- base::vapply(groups[counts > 0L], f, 0, na.rm = na_rm || name == "median")
  values
}

host_rowsum <- function(x, group, reorder, na_rm) {
  groups <- unique(as.vector(group))
  if (reorder) groups <- sort(groups, na.last = TRUE)
  sums <- base::rowsum(x, base::match(group, groups), na.rm = na_rm)
  list(groups = groups, sums = new_host_vector(sums))
}
