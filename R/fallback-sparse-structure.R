# The bindings of src/bridge/sparse_structure.h in base R and Matrix; see run_host_binding(). Each
# function host_*() has the parameters and the result of the binding that it is named after.

#' The 0-based `outer` and `inner` subscripts of the stored entries, and their `values`
#' @param x A `gpuSparse`.
#' @noRd
list_stored_entries <- function(x) {
  entries <- list_host_entries(x)
  axes <- entries[if (x@by_rows) c("rows", "cols") else c("cols", "rows")]
  list(outer = axes[[1L]] - 1L, inner = axes[[2L]] - 1L, values = entries$values)
}

#' The extents of the outer and the inner axis
#' @param x A `gpuSparse`.
#' @noRd
get_stored_extents <- function(x) if (x@by_rows) x@Dim else rev(x@Dim)

#' The slots of a matrix with distinct entries, which may be in any order
#' @param entries `list`, as from `list_stored_entries()`.
#' @param outer_size `numeric(1)`.
#' @noRd
make_host_slots <- function(entries, outer_size) {
  permutation <- base::order(entries$outer, entries$inner, method = "radix")
  starts <- c(0L, cumsum(base::tabulate(entries$outer + 1L, outer_size)))
  lapply(list(starts, entries$inner[permutation], entries$values[permutation]), new_host_vector)
}

#' The index in `entries` of each pair of subscripts, or `NA`
#' @param outer,inner `integer`.
#' @inheritParams make_host_slots
#' @noRd
match_host_entries <- function(outer, inner, entries) {
  # A linear index could exceed 2^53.
  base::match(outer + 1i * inner, entries$outer + 1i * entries$inner)
}

host_sparse_expand_starts <- function(x) new_host_vector(list_stored_entries(x)$outer)

host_sparse_lookup <- function(x, outer, inner) {
  entries <- list_stored_entries(x)
  indices <- match_host_entries(outer, inner, entries)
  new_host_vector(replace(entries$values[indices], is.na(indices), 0))
}

host_sparse_reformat <- function(x) {
  entries <- list_stored_entries(x)
  entries[c("outer", "inner")] <- entries[c("inner", "outer")]
  make_host_slots(entries, get_stored_extents(x)[2L])
}

host_sparse_select_outer <- function(x, indices) {
  starts <- to_host(x@starts)
  counts <- diff(starts)[indices + 1L]
  entries <- lapply(list_stored_entries(x), `[`, sequence(counts, starts[indices + 1L] + 1L))
  entries$outer <- rep.int(seq_along(indices) - 1L, counts)
  make_host_slots(entries, length(indices))
}

host_sparse_select_inner <- function(x, index_map, inner_size) {
  entries <- list_stored_entries(x)
  entries$inner <- index_map[entries$inner + 1L]
  make_host_slots(lapply(entries, `[`, entries$inner >= 0L), get_stored_extents(x)[1L])
}

host_sparse_filter <- function(x, keep) {
  entries <- lapply(list_stored_entries(x), `[`, keep | is.na(keep))
  make_host_slots(entries, get_stored_extents(x)[1L])
}

host_sparse_concatenate <- function(matrices, along_outer) {
  axis <- if (along_outer) 1L else 2L
  extents <- vapply(matrices, get_stored_extents, c(0L, 0L))
  shift_entries <- function(x, offset) {
    entries <- list_stored_entries(x)
    entries[[axis]] <- entries[[axis]] + offset
    entries
  }
  parts <- Map(shift_entries, unname(matrices), cumsum(extents[axis, ]) - extents[axis, ])
  entries <- lapply(do.call(Map, c(list(c), parts)), unname)
  make_host_slots(entries, if (along_outer) sum(extents[1L, ]) else extents[1L, 1L])
}

host_sparse_extend_pattern <- function(x, y) {
  entries <- list_stored_entries(x)
  zeros <- list_stored_entries(y)
  zeros <- lapply(zeros, `[`, is.na(match_host_entries(zeros$outer, zeros$inner, entries)))
  zeros$values[] <- 0
  make_host_slots(Map(c, entries, zeros), get_stored_extents(x)[1L])
}

host_sparse_multiply <- function(x, y) {
  # A dgCMatrix with these slots is the transpose of the stored matrix.
  as_transposed <- function(z) as_dgcmatrix(if (z@by_rows) t(z) else z)
  product <- as_transposed(y) %*% as_transposed(x)
  lapply(list(product@p, product@i, product@x), new_host_vector)
}

host_sparse_summarize <- function(x, fill, na_rm) {
  entries <- list_stored_entries(x)
  extents <- get_stored_extents(x)
  fill <- rep_len(as.double(fill %||% 0), extents[1L])
  groups <- split(entries$values, factor(entries$outer, seq_len(extents[1L]) - 1L))
  statistics <- vapply(seq_along(groups), function(k) {
    summarize_host_row(groups[[k]], fill[k], extents[2L] - length(groups[[k]]), na_rm)
  }, numeric(6L))
  results <- lapply(1:6, function(k) statistics[k, ])
  results[[1L]] <- as.integer(results[[1L]])
  lapply(results, new_host_vector)
}

#' The statistics of `summarize_sparse_margin()` for one row
#' @param values `numeric`. Its entries.
#' @param fill,fill_count `numeric(1)`. The value and the number of its other elements.
#' @param na_rm `logical(1)`.
#' @noRd
summarize_host_row <- function(values, fill, fill_count, na_rm) {
  weights <- c(rep.int(1, length(values)), fill_count)
  values <- c(values, fill)
  is_used <- weights > 0 & !(na_rm & is.na(values))
  weights <- weights[is_used]
  values <- values[is_used]
  count <- sum(weights[!is.na(values)])
  limits <- c(min(values, Inf), max(values, -Inf))
  mean <- if (isTRUE(limits[1L] == limits[2L])) limits[1L] else sum(weights * values) / count
  deviations <- values - mean
  m2 <- max(sum(weights * deviations^2) - sum(weights * deviations)^2 / count, 0)
  variance <- if (count > 1 && !anyNA(values)) m2 / (count - 1) else NA
  c(count, mean, variance, sqrt(variance), limits)
}
