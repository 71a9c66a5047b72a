# The shape, names, coercion and printing of distributed objects.
# R/distributed-methods.R has the help page.

#' @export
dim.gpuDistributed <- function(x) if (length(x@shape) == 2L) x@shape

#' @export
length.gpuDistributed <- function(x) as_integer_if_fits(prod(x@shape))

#' @export
is.matrix.gpuDistributed <- function(x) length(x@shape) == 2L

#' @export
is.array.gpuDistributed <- is.matrix.gpuDistributed

#' @export
is.numeric.gpuDistributed <- function(x) element_types[x@type, "r_class"] == "numeric"

#' @export
dimnames.gpuDistributed <- function(x) if (length(x@labels) == 2L) x@labels

#' @export
names.gpuDistributed <- function(x) if (length(x@labels) == 1L) x@labels[[1L]]

#' @export
`dimnames<-.gpuDistributed` <- function(x, value) {
  if (!is.matrix(x)) abort("shape_error", "'dimnames' applied to non-array")
  value <- as_dimnames(value, dim(x))
  keep_row_names <- identical(value[[1L]], rownames(x))
  result <- derive_blocks(
    list(x, if (!keep_row_names) value[[1L]]),
    function(x, row_names, keep_row_names, column_names, axis_labels) {
      block_dimnames <- make_dimnames(if (keep_row_names) rownames(x) else row_names, column_names)
      if (!is.null(block_dimnames)) names(block_dimnames) <- axis_labels
      new_gpu_object(x, x, dimnames = block_dimnames)
    },
    keep_row_names, value[[2L]], names(value)
  )
  copy_user_attributes(result, x)
}

#' @export
`names<-.gpuDistributed` <- function(x, value) {
  if (is.matrix(x)) stop_unsupported("`names<-`", x)
  value <- if (!is.null(value)) as.character(value)[seq_len(length(x))]
  derive_blocks(list(x, value), function(x, value) new_gpu_object(x, x, names = value))
}

#' Returns the attributes that are not slots, such as those of `scale()`
#' @param x A distributed object.
#' @noRd
get_user_attributes <- function(x) {
  all_attributes <- attributes(x)
  all_attributes[!names(all_attributes) %in% c("class", slotNames("gpuDistributed"))]
}

#' @param result,x Distributed objects.
#' @noRd
copy_user_attributes <- function(result, x) {
  user_attributes <- get_user_attributes(x)
  for (name in names(user_attributes)) attr(result, name) <- user_attributes[[name]]
  result
}

#' @method t gpuDistributed
#' @export
t.gpuDistributed <- function(x) {
  if (!is.matrix(x)) x <- derive_blocks(list(x), as_column_matrix)
  x@shape <- rev(x@shape)
  x@labels <- rev(x@labels)
  x@transposed <- !x@transposed
  x
}

#' Gathers all values into a host vector or matrix
#' @param x A distributed object.
#' @noRd
gather_to_host <- function(x) {
  if (x@transposed) {
    return(base::t(gather_to_host(t(x))))
  }
  blocks <- if (!has_live_handle(x) && has_saved_values(x)) {
    lapply(x@handle$saved, unserialize)
  } else {
    map_blocks(list(x), function(x) unname(x))
  }
  values <- if (is.matrix(x)) call_with_args(rbind, blocks) else unlist(blocks)
  attributes(values) <- c(
    if (is.matrix(x)) list(dim = dim(x), dimnames = dimnames(x)) else list(names = names(x)),
    get_user_attributes(x)
  )
  values
}

#' @export
collect_to_host.gpuDistributed <- function(x, generic) gather_to_host(x)

# Unlike the inherited method, this lets other packages' functions gather the values.
#' @export
as.matrix.gpuDistributed <- function(x, ...) as.matrix(gather_to_host(x), ...)

#' @export
as.data.frame.gpuDistributed <- function(x, ...) {
  x <- gather_to_host(x)
  as.data.frame(x, ...)
}

#' @export
print.gpuDistributed <- function(x, ...) {
  cat("Source: gpuR distributed ", if (is.matrix(x)) "Matrix" else "Vector", sep = "")
  cat(" [", format_size(x), "]\n\n", sep = "")
  problem <- tryCatch(gpuR_cluster_error = conditionMessage, {
    connection <- get_connection(x)
    shown <- head(if (x@transposed) t(x) else x, c(5L, if (NCOL(x) > 12L || x@transposed) 5L))
    print_values(if (x@transposed) base::t(shown) else shown, x@type, ...)
    cat(sep = "", sprintf(
      "<%s %s of %s on %s, context %d: %s>\n", format_count(x@counts),
      if (x@transposed) "columns" else if (is.matrix(x)) "rows" else "elements", x@type,
      vapply(seq_along(x@counts), format_worker_label, "", connection = connection),
      pluck_field(connection$workers, "context", 0L), pluck_field(connection$workers, "device", "")
    ))
  })
  if (!is.null(problem)) writeLines(strwrap(paste0("<", problem, ">")))
  invisible(x)
}

#' @export
str.gpuDistributed <- function(object, ...) {
  worker_count <- length(object@counts)
  cat(
    " gpuDistributed ", object@type, " [", format_size(object), "] on ", worker_count,
    " workers\n",
    sep = ""
  )
  invisible()
}
