# The bindings of src/algorithms/ and src/signal/ in base R; see run_host_binding(). Each function
# has the parameters and the result of the binding that it is named after.

host_repeat_each <- function(x, times) {
  # The graph rejects an impossible length before R tries to allocate it.
  cpp_recycle(new_host_vector(0L), as_count(sum(trunc(as.double(times))), "times"))
  new_host_vector(with_error_class("argument_error", rep.int(x, times)))
}

host_find_truth_values <- function(test) find_truth_values(test, FALSE)

# Every row counts as tied, so that base R's max.col() computes it.
host_find_untied_maxima <- function(x) new_host_vector(integer(nrow(x)))

host_compute_cumulative <- function(name, x, segment_count) {
  new_host_vector(apply_to_host_columns(matrix(x, ncol = segment_count), baseenv()[[name]]))
}

#' A stable `order()`, with one direction for each key
#' @param keys `list` of vectors.
#' @param decreasing `logical`.
#' @param na_last `logical(1)`, or its integer code.
#' @noRd
order_host_keys <- function(keys, decreasing, na_last) {
  # The radix sort takes only real keys.
  real_keys <- lapply(unname(keys), function(key) {
    key <- as.vector(key)
    if (is.complex(key)) lapply(list(Re(key), Im(key)), replace, is.na(key), NA) else list(key)
  })
  settings <- list(
    decreasing = rep(as.logical(decreasing), lengths(real_keys)), na.last = as.logical(na_last),
    method = "radix"
  )
  call_with_args(base::order, c(do.call(c, real_keys), settings))
}

host_order <- function(keys, prototype, decreasing, na_last) {
  new_host_vector(order_host_keys(keys, decreasing, na_last))
}

host_sort <- function(x, decreasing, na_last, with_indices) {
  indices <- order_host_keys(list(x), decreasing, na_last)
  list(
    values = new_host_vector(as.vector(x)[indices]),
    positions = new_host_vector(if (with_indices) indices)
  )
}

host_select <- function(x, rows, first_ranks, window_count, window_length, decreasing, na_first,
                        propagates_missing, returns_rows) {
  x <- matrix(x, rows)
  sorted <- order_host_keys(list(base::col(x), x), c(FALSE, decreasing), !na_first)
  window_starts <- rep_len(first_ranks, window_count * ncol(x))
  ranks <- rep(window_starts, each = window_length) + seq_len(window_length)
  columns <- rep(seq_len(ncol(x)), each = window_count * window_length)
  is_missing <- ranks > rows | propagates_missing & (base::colSums(is.na(x)) > 0)[columns]
  offsets <- (columns - 1) * rows
  indices <- sorted[replace(offsets + ranks, is_missing, NA)]
  new_host_vector(if (returns_rows) as.integer(indices - offsets) else x[indices])
}

# The result is a base R vector, so that averages are double for float data too.
host_rank <- function(x, rows, ties_method, na_placement) {
  na_last <- list(TRUE, FALSE, "keep")[[na_placement]]
  ranks <- apply_to_host_columns(matrix(x, rows), base::rank, na_last, ties_methods[ties_method])
  as.vector(ranks, if (ties_method == 1L) "double" else "integer")
}

host_count_bins <- function(x, bin_count) base::tabulate(x, bin_count)

host_find_intervals <- function(x, breaks, is_left_open, closes_ends, below, above) {
  count <- length(breaks)
  codes <- as.integer(c(below, seq_len(count - 1L), above))
  intervals <- codes[base::findInterval(x, breaks, left.open = is_left_open) + 1L]
  if (closes_ends) {
    is_at_end <- x == breaks[if (is_left_open) 1L else count]
    intervals[is_at_end] <- if (is_left_open) 1L else count - 1L
  }
  new_host_vector(intervals)
}

host_match <- function(x, table, no_match) new_host_vector(base::match(x, table, no_match))

host_find_duplicate_rows <- function(x, from_last) {
  new_host_vector(duplicated(if (NCOL(x) == 1L) as.vector(x) else x, fromLast = from_last))
}

host_compute_fft <- function(x, extents, axis_count, inverse) {
  transform <- if (axis_count == length(extents)) stats::fft else stats::mvfft
  new_host_vector(transform(base::array(as.complex(x), extents), inverse))
}

host_apply_convolution_filter <- function(x, taps, shift, circular) {
  sides <- if (shift == 0) 1L else 2L
  new_host_vector(stats::filter(matrix(x, NROW(x)), taps, sides = sides, circular = circular))
}

# The caller then runs stats::filter().
host_apply_recursive_filter <- function(x, taps, initial) NULL
