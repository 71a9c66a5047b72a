#' Outer and Kronecker products with any function
#'
#' `FUN` is called once, on two lazy gpuR vectors that allocate no memory. If it is elementwise, the
#' whole result is one kernel.
#' @param X,Y Vectors, matrices or arrays, of which at least one is a gpuR object.
#' @param FUN `function`, or its name.
#' @param make.dimnames `logical(1)`. As for [base::kronecker()].
#' @param ... Passed to `FUN`.
#' @return A gpuR matrix or array, if `FUN` keeps its result on the device.
#' @name gpuR-outer
#' @usage NULL
#' @eval format_method_aliases("outer", "kronecker")
#' @exportMethod outer kronecker
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclVector(c(0, 1, 2), type = "float")
#' outer(x, x, function(a, b) exp(-(a - b)^2))
#' kronecker(diag(2), x)
NULL

setGeneric("outer", signature = c("X", "Y"))

#' @rdname gpuR-outer
setMethod("outer", c("gpuArray", "ANY"), function(X, Y, FUN = "*", ...) {
  if (!identical(FUN, "*")) FUN <- match.fun(FUN)
  if (!are_supported_arrays(X, Y)) {
    return(call_base_fallback(base::outer, X, Y, FUN, ...))
  }
  operands <- cpp_upload_operands(list(X, Y))
  extents <- as.double(c(cpp_length(X), cpp_length(Y)))
  count <- as_count(prod(extents), "length(X) * length(Y)")
  x_values <- cpp_recycle(operands[[1L]], count)
  y_values <- cpp_broadcast(operands[[2L]], c(1, extents[2L]), extents)
  if (is.function(FUN) && !is.primitive(FUN)) {
    names(x_values) <- rep(names(X), times = length(Y))
    names(y_values) <- rep(names(Y), each = length(X))
  }
  result <- resolve_outer_function(FUN)(
    cpp_set_class(x_values, list(X, Y)), cpp_set_class(y_values, list(X, Y)), ...
  )
  shapes <- list(get_dim(X) %||% extents[1L], get_dim(Y) %||% extents[2L])
  dim_names <- list(get_array_dimnames(X), get_array_dimnames(Y))
  dim(result) <- unlist(shapes)
  if (any(lengths(dim_names) > 0L)) {
    padding <- lapply(lengths(shapes), vector, mode = "list")
    dimnames(result) <- do.call(c, Map(`%||%`, dim_names, padding))
  }
  result
})

#' @rdname gpuR-outer
setMethod("kronecker", c("gpuArray", "ANY"), function(X, Y, FUN = "*", make.dimnames = FALSE, ...) {
  if (!identical(FUN, "*")) FUN <- match.fun(FUN)
  if (!are_supported(X, Y) || !is.matrix(X) && !is.matrix(Y)) {
    return(call_base_fallback(base::kronecker, X, Y, FUN, make.dimnames, ...))
  }
  x_shape <- as.double(c(NROW(X), NCOL(X)))
  y_shape <- c(NROW(Y), NCOL(Y))
  shape <- x_shape * y_shape
  if (any(shape > .Machine$integer.max)) {
    abort("shape_error", "a matrix cannot have ", shape[1L], " rows and ", shape[2L], " columns")
  }
  operands <- lapply(
    cpp_expand_kronecker_operands(X, Y, x_shape, y_shape), cpp_set_class, list(X, Y)
  )
  result <- resolve_outer_function(FUN)(operands[[1L]], operands[[2L]], ...)
  dim(result) <- shape
  if (as_flag(make.dimnames) && !(is.null(get_dimnames(X)) && is.null(get_dimnames(Y)))) {
    dimnames(result) <- lapply(1:2, function(k) {
      x_names <- get_dimnames(X)[[k]] %||% character(x_shape[k])
      y_names <- get_dimnames(Y)[[k]] %||% character(y_shape[k])
      paste(rep(x_names, each = y_shape[k]), y_names, sep = ":", recycle0 = TRUE)
    })
  }
  result
})

for (generic in c("outer", "kronecker")) {
  for (first in c("ANY", "gpuArray")) {
    setMethod(generic, c(first, "gpuArray"), getMethod(generic, c("gpuArray", "ANY"))@.Data)
  }
}
rm(generic, first)

#' The function that combines the pairs; for "*", a product that is never integer, as in base R
#' @param FUN `function`, or "*".
#' @noRd
resolve_outer_function <- function(FUN) {
  if (is.function(FUN)) {
    return(FUN)
  }
  function(x, y, ...) {
    if (...length() > 0L) abort("argument_error", "using ... with FUN = \"*\" is an error")
    is_integer_like <- function(value) is.logical(value) || is.integer(value)
    if (is_integer_like(x) && is_integer_like(y)) x / 1L * y else x * y
  }
}
