# The shape, names, coercion and printing of batches. R/batch-class.R has the help page.

#' Returns the names along one axis of a batch, or `NULL`
#' @param batch_dimnames `list`. The batch's `labels` slot.
#' @param axis `integer(1)`.
#' @noRd
get_axis_names <- function(batch_dimnames, axis) {
  if (length(batch_dimnames) > 0L) batch_dimnames[[axis]]
}

#' @export
length.gpuBatch <- function(x) x@extents[3L]

#' @export
dim.gpuBatch <- function(x) x@extents

#' @export
`dim<-.gpuBatch` <- function(x, value) {
  new_batch(x@values, as_batch_shape(value, length(x@values)))
}

#' @export
dimnames.gpuBatch <- function(x) if (length(x@labels) > 0L) x@labels

#' @export
`dimnames<-.gpuBatch` <- function(x, value) {
  new_batch(x@values, x@extents, as_dimnames(value, x@extents))
}

#' @export
names.gpuBatch <- function(x) get_axis_names(x@labels, 3L)

#' @export
`names<-.gpuBatch` <- function(x, value) {
  batch_dimnames <- dimnames(x) %||% vector("list", 3L)
  batch_dimnames[3L] <- list(value)
  `dimnames<-.gpuBatch`(x, batch_dimnames)
}

#' @export
as.array.gpuBatch <- function(x, ...) {
  values <- cpp_to_host(x@values, FALSE, FALSE)
  dim(values) <- x@extents
  dimnames(values) <- dimnames(x)
  values
}

#' @export
as.vector.gpuBatch <- function(x, mode = "any") {
  if (mode == "list") as.list(x) else as.vector(cpp_to_host(x@values, FALSE, FALSE), mode)
}

#' @export
collect_to_host.gpuBatch <- function(x, generic) {
  if (generic == "as.matrix") as.array(x) else cpp_to_host(x@values, FALSE, FALSE)
}

#' @export
format.gpuBatch <- function(x, ...) format(as.array(x), ...)

#' @export
as.list.gpuBatch <- function(x, ...) {
  member_attributes <- list(dim = x@extents[1:2], dimnames = get_batch_matrix_dimnames(x))
  values <- cpp_to_host(x@values, FALSE, FALSE)
  dim(values) <- c(prod(member_attributes$dim), length(x))
  members <- lapply(seq_len(length(x)), function(k) `attributes<-`(values[, k], member_attributes))
  stats::setNames(members, names(x))
}

#' @param x A batch.
#' @noRd
get_batch_matrix_dimnames <- function(x) {
  matrix_dimnames <- x@labels[1:2]
  if (any(lengths(matrix_dimnames) > 0L)) {
    if (any(nzchar(names(matrix_dimnames)))) matrix_dimnames else unname(matrix_dimnames)
  }
}

#' @export
print.gpuBatch <- function(x, ..., n = 2L) {
  shown_shape <- pmin(x@extents, c(8L, 8L, as_count(n)))
  cat("Source: gpuR Batch [", format_shape(x@extents), "]\n\n", sep = "")
  shown_dimnames <- if (!is.null(get_batch_matrix_dimnames(x))) {
    Map(utils::head, get_batch_matrix_dimnames(x), shown_shape[1:2])
  }
  for (k in seq_len(shown_shape[3L])) {
    cat("[[", if (is.null(names(x))) k else dQuote(names(x)[k], FALSE), "]]\n", sep = "")
    rows <- seq_len(shown_shape[1L])
    columns <- seq_len(shown_shape[2L])
    indices <- outer(rows, (columns - 1) * nrow(x), "+") + (k - 1) * prod(x@extents[1:2])
    values <- read_elements(x@values, c(indices))
    block <- matrix(values, shown_shape[1L], shown_shape[2L], dimnames = shown_dimnames)
    print_values(block, typeof(x), ...)
  }
  omitted <- Map(format_omitted_count, x@extents - shown_shape, c("row", "column", "member"))
  print_footer(unlist(omitted), x@values)
  invisible(x)
}

#' @export
str.gpuBatch <- function(object, ...) {
  cat(" gpuBatch ", typeof(object), " [", format_shape(object@extents), "]\n", sep = "")
  invisible()
}
