#' Convert to a gpuR object, or create an identity matrix
#'
#' The converters are [vclVector()], [gpuVector()] and [gpuMatrix()] under other names. They accept
#' host values and gpuR objects of either family, and read a matrix by columns.
#' @param object As `data` for [vclMatrix()].
#' @param type `character(1)`. As for [vclMatrix()].
#' @param ... Passed to the constructor, such as `ctx_id`.
#' @param shared `logical(1)`. Whether to return a [view][block] of all of a gpuR object, in place
#'   of a copy. A view has the type and the context of its parent.
#' @param x `numeric(1)`. The number of rows and columns.
#' @return An object of the family that the function names; for `identity_matrix()`, a `vclMatrix`.
#' @name gpuR-converters
#' @examplesIf nrow(listContexts()) > 0
#' x <- identity_matrix(3, type = "float")
#' elements <- as.vclVector(x, shared = TRUE)
#' elements[2] <- 5
#' as.gpuMatrix(x)
NULL

#' @rdname gpuR-converters
#' @export
as.vclVector <- function(object, type = NULL, ..., shared = FALSE) {
  if (!as_flag(shared)) {
    return(vclVector(object, type = type, ...))
  }
  check_gpu_object(object)
  if (...length() > 0L || resolve_type(object, type) != typeof(object)) {
    abort(
      "argument_error", "a shared vector keeps the type \"", typeof(object), "\" and the context ",
      "of its parent. Use shared = FALSE to change them."
    )
  }
  cpp_new_view(object, 0, length(object), names(object), get_view_class(object, "Vector", "vcl"))
}

#' @rdname gpuR-converters
#' @export
as.gpuVector <- function(object, type = NULL, ...) gpuVector(object, type = type, ...)

#' @rdname gpuR-converters
#' @export
as.gpuMatrix <- function(object, type = NULL, ...) gpuMatrix(object, type = type, ...)

#' @rdname gpuR-converters
#' @export
identity_matrix <- function(x, type = NULL) {
  size <- as_count(x, most = .Machine$integer.max)
  make_diagonal_matrix(vclVector(1, type = type), size, size)
}
