# The slots `x`, `i` and `p` of a dgCMatrix, on a gpuSparse. `@` reads only attributes, so they are
# attributes that mirror the object's own slots. They are not part of the class, so that `slot<-`,
# which no method can observe, rejects them. R/sparse-class.R has the help page.

#' @include sparse-class.R
NULL

mirrored_slots <- c(x = "values", i = "indices", p = "starts")

#' Sets the mirrors after a change of the slots, without launching a kernel
#' @param x A gpuSparse.
#' @noRd
update_matrix_slots <- function(x) {
  if (!isTRUE(x@by_rows)) {
    attr(x, "x") <- get_sparse_values(x)
    attr(x, "i") <- x@indices
    attr(x, "p") <- x@starts
    return(x)
  }
  attr(x, "x") <- attr(x, "i") <- attr(x, "p") <- NULL
  entry_count <- length(x@indices)
  offset_prototype <- if (entry_count > .Machine$integer.max) 0 else 0L
  result <- x
  attr(result, "x") <- defer_matrix_slot(x, "x", if (is_mask(x)) NA else 0, entry_count)
  attr(result, "i") <- defer_matrix_slot(x, "i", 0L, entry_count)
  attr(result, "p") <- defer_matrix_slot(x, "p", offset_prototype, x@Dim[2L] + 1)
  result
}

#' A host vector that converts `x` to CSC when it is first read
#' @param x A gpuSparse that is stored by rows.
#' @param name `character(1)`. A name of `mirrored_slots`.
#' @param prototype A vector of the slot's type.
#' @param length `numeric(1)`.
#' @noRd
defer_matrix_slot <- function(x, name, prototype, length) {
  force(x)
  compute <- function() {
    values <- to_host(attr(compress_margin(x, 2L), name, TRUE))
    as.vector(values, base::typeof(prototype))
  }
  cpp_new_deferred_vector(compute, prototype, length)
}

#' @rawNamespace S3method("@<-",gpuSparse,replace_sparse_slot)
replace_sparse_slot <- function(object, name, value) {
  if (!name %in% names(mirrored_slots)) {
    slot(object, name) <- value
    return(if (name == "Dimnames") object else update_matrix_slots(object))
  }
  if (!cpp_is_supported(value) || is.complex(value) || name != "x" && !is.numeric(value)) {
    abort("type_error", "slot '", name, "' must be numeric, not of class ", class(value)[1L])
  }
  object <- compress_margin(object, 2L)
  values <- as_values_like(value, object)
  if (name == "x" && length(values) == length(object@values)) {
    return(set_sparse_values(object, values, typeof(object)))
  }
  # The slots may be inconsistent until all have been assigned. The next use validates them.
  if (name == "x") {
    attr(object, "is_mask") <- is.logical(values)
    values <- new_gpu_object(cpp_cast(values, typeof(object)), "vcl")
  }
  attr(object, mirrored_slots[[name]]) <- values
  attr(object, "derived") <- cpp_sparse_new_cache(NULL)
  update_matrix_slots(object)
}
