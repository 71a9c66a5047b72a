# Elementwise operations and statistics of batches, computed on their `values` vectors.

#' Returns a batch with the shape and dimnames of `x`, and new values
#' @param x A batch.
#' @param values A gpuR vector of the same length as `x@values`.
#' @noRd
set_batch_values <- function(x, values) new_batch(values, x@extents, x@labels)

#' @export
get_container_values.gpuBatch <- function(x) x@values

#' @export
map_values.gpuBatch <- function(x, generic, ...) {
  if (...length() > 0L) check_scalar_arguments(generic, ...)
  set_batch_values(x, baseenv()[[generic]](x@values, ...))
}

# The operands are broadcast as those of a binary operator are.
#' @export
map_elements.gpuBatch <- function(.f, .operands, ...) {
  .operands <- lapply(.operands, as_batch_operand, "x")
  needs_broadcast <- vapply(.operands, function(x) is_batch(x) || length(x) != 1L, NA)
  # A lazy comparison checks the shapes, and has the shape and dimnames of the result.
  prototype <- Reduce(`==`, .operands[needs_broadcast], Find(is_batch, .operands))
  .operands[needs_broadcast] <- lapply(.operands[needs_broadcast], function(x) {
    cpp_set_class(cpp_batch_broadcast(x, prototype), "vcl")
  })
  set_batch_values(prototype, call_with_args(.f, c(.operands, list(...))))
}

#' @importFrom stats weighted.mean
#' @evalNamespace format_s3_directives(
#'   "gpuBatch", "compute_batch_statistic", "mean", "weighted.mean", "median", "quantile", "summary"
#' )
compute_batch_statistic <- function(...) {
  call_with_args(.Generic, lapply(list(...), function(x) if (is_batch(x)) x@values else x))
}
