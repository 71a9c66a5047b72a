#' Change the shape of a gpuR object
#'
#' `dim<-`, `array()`, `drop()` and `t()` keep the values on the device, as do `dimnames<-`,
#' `names<-`, `rownames<-`, `colnames<-` and [unname()]. `t(x)` is lazy: a product reads `x` in
#' place, and no data is copied.
#' @param x A gpuR object.
#' @return A gpuR vector, matrix or array, according to the result's `dim`.
#' @name gpuR-attributes
#' @eval format_method_aliases("t", "drop", "dim<-", "array")
#' @exportMethod t drop dim<- array
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclVector(1:6)
#' dim(x) <- c(2, 3)
#' t(x)
NULL

#' Applies a base function that changes only attributes
#' @param x A gpuR object.
#' @param modifier `function`.
#' @param ... Additional arguments of `modifier`.
#' @noRd
modify_attributes <- function(x, modifier, ...) {
  if (!cpp_is_supported_array(x)) {
    return(call_base_fallback(modifier, x, ...))
  }
  new_gpu_object(with_error_class("shape_error", modifier(cpp_remove_class(x), ...)), x)
}

set_family_methods("dim<-", function(x, value) modify_attributes(x, `dim<-`, value))

# R would otherwise wrap the data of `x`, and the result would follow a write to it by reference.
#' @export
`dimnames<-.gpuArray` <- function(x, value) cpp_copy_object(NextMethod())

#' @export
`names<-.gpuArray` <- function(x, value) cpp_copy_object(NextMethod())

setGeneric("array", signature = "data")
setMethod("array", "gpuArray", function(data = NA, dim = length(data), dimnames = NULL) {
  if (!cpp_is_supported_array(data)) {
    return(call_base_fallback(base::array, data, dim, dimnames))
  }
  shape <- as_array_shape(stats::setNames(as_truncated_double(dim), names(dim)))
  values <- recycle_to_length(data, prod(shape))
  with_error_class("shape_error", new_gpu_object(values, data, dim = shape, dimnames = dimnames))
})

setGeneric("drop")
setMethod("drop", "gpuArray", function(x) {
  shape <- get_dim(x)
  if (cpp_is_supported(x) && any(shape == 1L) && is.null(read_dimnames(x))) {
    new_gpu_object(x, x, dim = NULL)
  } else {
    modify_attributes(x, base::drop)
  }
})

#' @rdname gpuR-attributes
#' @method t gpuArray
#' @export
t.gpuArray <- function(x) {
  if (!cpp_is_supported_array(x)) {
    return(call_base_fallback(base::t, x))
  }
  shape <- get_dim(x)
  if (length(shape) > 2L) abort("shape_error", "argument is not a matrix, but ", format_size(x))
  if (length(shape) < 2L) shape <- c(as_count(length(x), "x", .Machine$integer.max), 1L)
  result <- cpp_transpose(x, shape[1L], shape[2L])
  result_attributes <- attributes(cpp_remove_class(x))
  dim_names <- result_attributes[["dimnames"]] %||%
    if (!is.null(result_attributes[["names"]])) list(result_attributes[["names"]])
  if (length(dim_names) == 1L) dim_names <- c(dim_names, list(NULL))
  result_attributes[c("dim", "dimnames", "names")] <- list(shape[2:1], dim_names[2:1], NULL)
  base::attributes(result) <- result_attributes
  cpp_set_class(result, x)
}

setGeneric("t")
setMethod("t", "gpuArray", t.gpuArray)

#' `as.matrix()` that stays on the device
#' @param x A gpuR object.
#' @noRd
as_column_matrix <- function(x) {
  if (length(get_dim(x)) == 2L || is.matrix(x)) {
    return(x)
  }
  new_gpu_object(x, x, names = NULL, dim = c(length(x), 1L), dimnames = get_dimnames(x))
}

#' The dimnames that `as.matrix()` would return
#' @param data A vector or matrix.
#' @noRd
get_dimnames <- function(data) {
  if (is.matrix(data)) dimnames(data) else if (!is.null(names(data))) list(names(data), NULL)
}

#' The dimnames that `as.array()` would return
#' @param data A vector or array.
#' @noRd
get_array_dimnames <- function(data) {
  if (has_dim(data)) dimnames(data) else if (!is.null(names(data))) list(names(data))
}

#' The dimnames of a matrix with these row and column names
#' @param rows,cols `character` or `NULL`.
#' @noRd
make_dimnames <- function(rows, cols) if (!is.null(rows) || !is.null(cols)) list(rows, cols)
