# The shape and printing of gpuSparse objects. R/sparse-class.R has the help page.

#' @include array-attributes.R array-coercion.R array-diagonal.R sparse-class.R
NULL

#' @export
dim.gpuSparse <- function(x) x@Dim

#' @export
length.gpuCompressed <- function(x) prod(dim(x))

#' @export
dimnames.gpuSparse <- function(x) if (!identical(x@Dimnames, list(NULL, NULL))) x@Dimnames

#' @export
`dimnames<-.gpuSparse` <- function(x, value) {
  attr(x, "Dimnames") <- as_dimnames(value, dim(x))
  x
}

#' @method t gpuSparse
#' @export
t.gpuSparse <- function(x) {
  attr(x, "Dim") <- x@Dim[2:1]
  attr(x, "Dimnames") <- x@Dimnames[2:1]
  attr(x, "by_rows") <- !x@by_rows
  update_matrix_slots(x)
}

setMethod("drop", "gpuCompressed", function(x) {
  if (all(dim(x) != 1L)) x else drop(densify_on_device(x))
})

setMethod("typeof", "gpuCompressed", function(x) typeof(get_stored_part(x)@values))

setMethod("diag", "gpuCompressed", function(x, nrow, ncol, names = TRUE) {
  if (!missing(nrow) || !missing(ncol)) {
    abort("argument_error", "'nrow' or 'ncol' cannot be specified when 'x' is a matrix")
  }
  values <- if (is_sparse(x)) {
    get_sparse_values(x, cpp_sparse_get_diagonal(x))
  } else {
    look_up_elements(x, seq_len(min(dim(x))), seq_len(min(dim(x))))
  }
  new_gpu_object(values, "vcl", names = if (as_flag(names)) get_diagonal_names(x))
})

#' Formats the top left block, with a dot for each element that is not stored
#' @param x A gpuSparse.
#' @param shown_shape `numeric(2)`. The block's dimensions.
#' @noRd
format_sparse_top_left <- function(x, shown_shape) {
  axes <- if (x@by_rows) 1:2 else 2:1
  # The indices ascend, so only the first entries of a row or column can be in the block.
  starts <- read_elements(x@starts, seq_len(shown_shape[axes[1L]] + 1L))
  counts <- pmin(diff(starts), shown_shape[axes[2L]])
  entries <- sequence(counts, from = starts[seq_along(counts)] + 1L)
  coordinates <- cbind(rep(seq_along(counts), counts), read_elements(x@indices, entries) + 1L)
  is_shown <- coordinates[, 2L] <= shown_shape[axes[2L]]
  text <- matrix(".", shown_shape[1L], shown_shape[2L])
  text[coordinates[is_shown, axes, drop = FALSE]] <- format(
    read_elements(x@values, entries[is_shown]), digits = get_sparse_digits(x)
  )
  if (!is.null(dimnames(x))) dimnames(text) <- Map(utils::head, dimnames(x), shown_shape)
  text
}

#' @param x A gpuSparse or a gpuLazyDense.
#' @noRd
get_sparse_digits <- function(x) min(getOption("digits"), if (typeof(x) == "float") 6L)

#' @param x A gpuSparse or a gpuLazyDense.
#' @param kind `character(1)`. For the heading.
#' @param format_top_left `function` of the dimensions of the block that is shown.
#' @noRd
print_compressed <- function(x, kind, format_top_left) {
  values <- get_stored_part(x)@values
  cpp_sparse_validate(get_stored_part(x), !is.null(cpp_get_device_name(values)))
  shown_shape <- ifelse(dim(x) <= c(20L, 12L), dim(x), 8L)
  cat(
    "Source: gpuR ", kind, " matrix [", format_size(x), "], ", format_count(length(values)),
    " stored\n\n",
    sep = ""
  )
  print(format_top_left(shown_shape), quote = FALSE, right = TRUE)
  omitted <- Map(format_omitted_count, dim(x) - shown_shape, c("row", "column"))
  print_footer(unlist(omitted), values)
  invisible(x)
}

#' @export
print.gpuSparse <- function(x, ...) {
  print_compressed(x, "sparse", function(shown_shape) format_sparse_top_left(x, shown_shape))
}
