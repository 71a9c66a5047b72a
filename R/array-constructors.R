#' Create a matrix or a vector on a device
#'
#' The result is a real R matrix or vector (see [gpuArray-class]), which a script can use in place
#' of the base R one. It keeps the dimnames or names of `data`, and stays in its context.
#'
#' A `vclMatrix` or `vclVector` is always on its device. A `gpuMatrix` or `gpuVector` spills to host
#' memory when the device is full, and may be larger than device memory; see [gpuR-memory].
#'
#' @param data A logical, numeric or complex matrix or vector; a data frame with such columns; a
#'   matrix of the Matrix package; a [matrix in a file][gpuR-files]; or a gpuR object. A matrix
#'   constructor reads a vector as [matrix()] does, and accepts an array of rank 3 or more only with
#'   `nrow` or `ncol`. A vector constructor reads an array by columns. Without `data` the result
#'   contains zeros.
#' @param nrow,ncol `numeric(1)`. The shape, if it is not that of `data`, which is then recycled.
#' @param length `numeric(1)`. The length, if it is not that of `data`, which is then recycled.
#' @param type `character(1)`. One of `"logical"`, `"integer"`, `"float"`, `"double"`,
#'   `"fcomplex"` and `"dcomplex"` (or `"complex"`). The default is the type of `data`, in single
#'   precision if `options(gpuR.default.type = "float")`.
#' @param ... Must be empty. It forces the arguments after it to be named.
#' @param byrow `logical(1)`. Whether a vector fills the matrix by rows.
#' @param dimnames `list`. Names for the rows and columns, in place of those of `data`.
#' @param row,col `numeric(1)`. One row, or one column, to extract from a matrix.
#' @param ctx_id `integer(1)`. A context from [listContexts()]. The default is the current one, or
#'   the one that `data` is already on.
#' @return An object of the family that the function names.
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(mtcars, type = "float")
#' x
#' vclMatrix(1:6, nrow = 2)
#' gpuVector(0L, length = 5)
#' @name vclMatrix
NULL

#' The `data` of a matrix or array constructor, as a base R value or a gpuR object
#' @param data Any value.
#' @param type,ctx_id,family As for `to_device()`.
#' @noRd
as_dense_data <- function(data, type, ctx_id, family) {
  if (is_external_matrix(data)) {
    return(load_external_matrix(data, type, ctx_id, family))
  }
  if (is_sparse(data)) densify_on_device(data) else as_numeric_data(data)
}

#' Creates the matrix constructor of a family
#' @param family `character(1)`. `"gpu"` or `"vcl"`.
#' @noRd
make_matrix_constructor <- function(family) {
  force(family)
  function(data = NA, nrow = NA, ncol = NA, type = NULL, ..., byrow = FALSE, dimnames = NULL,
           ctx_id = NULL) {
    check_dots_empty(...)
    if (missing(data)) data <- 0
    type <- type %||% choose_exact_type(data)
    data <- as_dense_data(data, type, ctx_id, family)
    byrow <- as_flag(byrow)
    keeps_shape <- is_unset(nrow) && is_unset(ncol)
    if (keeps_shape && length(dim(data)) > 2L) {
      abort(
        "shape_error", "'data' is an array of rank ", length(dim(data)), " (",
        paste(dim(data), collapse = " x "), "), not a matrix. Pass 'nrow' or 'ncol' to reshape ",
        "it, or use gpuBatch()."
      )
    }
    if (keeps_shape && is.matrix(data)) {
      shape <- dim(data)
      byrow <- FALSE
    } else {
      shape <- resolve_matrix_shape(length(data), nrow, ncol)
    }
    if (is.null(dimnames) && keeps_shape) dimnames <- get_dimnames(data)
    value <- to_device(data, type, ctx_id, prod(shape), family)
    if (byrow) value <- cpp_transpose(value, shape[2L], shape[1L])
    with_error_class("shape_error", new_gpu_object(value, family, dim = shape, dimnames = dimnames))
  }
}

#' Creates the vector constructor of a family
#' @param family `character(1)`. `"gpu"` or `"vcl"`.
#' @noRd
make_vector_constructor <- function(family) {
  force(family)
  function(data, length, type = NULL, ..., row = NULL, col = NULL, ctx_id = NULL) {
    check_dots_empty(...)
    if (missing(data) && missing(length)) abort("argument_error", "specify 'data' or 'length'")
    if (missing(data)) data <- 0
    type <- type %||% choose_exact_type(data)
    data <- as_numeric_data(data)
    if (!is.null(row) || !is.null(col)) data <- extract_row_or_column(data, row, col)
    data_length <- base::length(data)
    count <- if (missing(length)) data_length else as_count(length)
    if (count > 0) check_fill_length(data_length, count)
    value <- to_device(data, type, ctx_id, count, family)
    new_gpu_object(value, family, names = if (count == data_length) names(data))
  }
}

#' @rdname vclMatrix
#' @export
vclMatrix <- make_matrix_constructor("vcl")

#' @rdname vclMatrix
#' @export
gpuMatrix <- make_matrix_constructor("gpu")

#' @rdname vclMatrix
#' @export
vclVector <- make_vector_constructor("vcl")

#' @rdname vclMatrix
#' @export
gpuVector <- make_vector_constructor("gpu")

#' Create an array of any rank on a device
#'
#' The result is a real R array (see [gpuArray-class]). So is that of `dim<-`, [array()], [outer()]
#' or `[` on a gpuR object, whatever its rank. An array of rank 2 is a [vclMatrix()] or a
#' [gpuMatrix()].
#'
#' These run on the device for any rank: elementwise operations and summaries, `[`, `[[` and their
#' replacement forms, [aperm()], [drop()], [outer()], [sweep()], [apply()], [rowSums()] and related
#' functions with `dims`, [asplit()] and [slice.index()].
#'
#' `vclArray(batch)` and `gpuBatch(array)` convert from and to a [gpuBatch()] without a copy.
#' @param data A logical, numeric or complex array or vector; a [gpuBatch()]; or any other `data`
#'   that [vclMatrix()] accepts. Without `data` the result contains zeros.
#' @param dim `numeric`. The extents, if they are not those of `data`, which is then recycled.
#' @param dimnames `list`. Names along each axis, in place of those of `data`.
#' @inheritParams vclMatrix
#' @return `vclArray()` returns a `vcl*` object, which is always on its device. `gpuArray()` returns
#'   a `gpu*` object, which spills to host memory when the device is full; see [gpuR-memory].
#' @examplesIf nrow(listContexts()) > 0
#' image <- vclArray(1:24, c(4, 2, 3), type = "float")
#' image[, , 1]
#' colMeans(image, dims = 2)
#' aperm(image, c(3, 1, 2))
#' @name vclArray
NULL

#' Creates the array constructor of a family
#' @param family `character(1)`. `"gpu"` or `"vcl"`.
#' @noRd
make_array_constructor <- function(family) {
  force(family)
  function(data, dim = NULL, type = NULL, ..., dimnames = NULL, ctx_id = NULL) {
    check_dots_empty(...)
    if (missing(data) && is.null(dim)) abort("argument_error", "specify 'data' or 'dim'")
    if (missing(data)) data <- 0
    if (is_batch(data)) data <- batch_to_array(data)
    type <- type %||% choose_exact_type(data)
    data <- as_dense_data(data, type, ctx_id, family)
    shape <- as_array_shape(dim %||% base::dim(data) %||% length(data))
    if (prod(shape) > 0 || length(data) > 1L) check_fill_length(length(data), max(prod(shape), 1))
    if (is.null(dimnames) && is.null(dim)) dimnames <- get_array_dimnames(data)
    value <- to_device(data, type, ctx_id, prod(shape), family)
    with_error_class("shape_error", new_gpu_object(value, family, dim = shape, dimnames = dimnames))
  }
}

#' @rdname vclArray
#' @export
vclArray <- make_array_constructor("vcl")

#' @rdname vclArray
#' @export
gpuArray <- make_array_constructor("gpu")

#' Validates the extents of an array, and keeps their names
#' @param dim Any value.
#' @return `integer`.
#' @noRd
as_array_shape <- function(dim) {
  dim <- to_host(dim)
  if (length(dim) == 0L) abort("shape_error", "'dim' must have at least one extent")
  shape <- vapply(dim, as_count, 0, "dim", .Machine$integer.max)
  as_count(prod(shape), "prod(dim)")
  `storage.mode<-`(shape, "integer")
}

#' @param extent Any value, given as `nrow` or `ncol`.
#' @noRd
is_unset <- function(extent) identical(extent, NA)

#' @param data A matrix.
#' @param row,col `numeric(1)`, or `NULL` for the other.
#' @noRd
extract_row_or_column <- function(data, row, col) {
  if (!is.matrix(data) || !is.null(row) && !is.null(col)) {
    abort("argument_error", "specify either 'row' or 'col', and a matrix as 'data'")
  }
  subscripts <- if (is.null(col)) {
    list(as_index(row, nrow(data)), seq_len(ncol(data)))
  } else {
    list(seq_len(nrow(data)), as_index(col, ncol(data)))
  }
  element_names <- dimnames(data)[[if (is.null(col)) 2L else 1L]]
  if (!cpp_is_device(data)) {
    return(stats::setNames(data[subscripts[[1L]], subscripts[[2L]]], element_names))
  }
  # `[` would return a single element as a host value, losing its type and its context.
  new_gpu_object(cpp_subset(data, subscripts), data, dim = NULL, names = element_names)
}

#' Raises an error if the data would be truncated or fractionally recycled
#' @param data_length,count `numeric(1)`. The lengths of the data and of the result.
#' @noRd
check_fill_length <- function(data_length, count) {
  if (data_length == 0 || count %% data_length != 0) {
    abort(
      "shape_error", "data of length ", format_count(data_length), " cannot fill ",
      format_count(count), " elements evenly"
    )
  }
}

#' The dim that `matrix()` would return
#' @param data_length `numeric(1)`. The length of the data.
#' @param nrow,ncol `numeric(1)`, or `NA`.
#' @noRd
resolve_matrix_shape <- function(data_length, nrow, ncol) {
  as_extent <- function(value, name) as_count(value, name, .Machine$integer.max)
  infer_extent <- function(other) if (data_length == 0) 0 else ceiling(data_length / max(other, 1))
  if (!is_unset(ncol)) ncol <- as_extent(ncol, "ncol")
  if (is_unset(nrow)) nrow <- if (is_unset(ncol)) data_length else infer_extent(ncol)
  nrow <- as_extent(nrow, "nrow")
  if (is_unset(ncol)) {
    ncol <- if (data_length == 0 && nrow == 0) 1 else as_extent(infer_extent(nrow), "ncol")
  }
  if (nrow * ncol > 0 || data_length > 1) check_fill_length(data_length, max(nrow * ncol, 1))
  c(nrow, ncol)
}
