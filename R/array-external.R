#' Matrices in files
#'
#' [gpuMatrix()] and [vclMatrix()] accept any object with a `dim()` of length 2 whose `x[i, j]`
#' returns values that [as.matrix()] converts: a `DelayedMatrix` over HDF5, a `BEDMatrix`, a
#' `big.matrix`, or a class of your own. They read it in blocks of about 16 million elements, which
#' follow the chunks of a `DelayedMatrix`, so host memory never holds the whole matrix.
#'
#' @section Storage:
#' The first of these that fits on the device is used. The type and the results do not depend on it,
#' apart from the order in which sums are rounded.
#'
#' | Storage | For | The file is read |
#' |---|---|---|
#' | One byte for each element | Integers from -127 to 127, and `NA`, of any real type | Once |
#' | The element type | Any values | Once |
#' | None | `gpuMatrix()` only | In each pass, as in [gpuR-memory] |
#'
#' Elementwise work, [scale()], [sweep()], `x[is.na(x)] <- 0`, [t()] and subscripts give lazy
#' results, which reductions and products compute a part at a time. So these never store a widened
#' copy, and `tcrossprod(scale(x))` needs only the bytes of `x`, the result and a few chunks. Any
#' other method, such as a sort or a factorisation, may store its operand in the element type.
#'
#' @section The file:
#' A matrix that was read once no longer depends on its file, and spills to host memory in the form
#' that it has. One that is streamed needs the file to stay unchanged. If a read fails, as when the
#' file has been deleted, the error has the class `gpuR_file_error` and every object stays valid.
#'
#' [saveRDS()] and [save.image()] write the values and not a path. Like any function with no gpuR
#' method, they need the whole matrix in host memory in R's type, and from then on it is an ordinary
#' gpuR matrix. For a large matrix, save the object that you passed to `gpuMatrix()` instead.
#' @name gpuR-files
#' @examplesIf nrow(listContexts()) > 0
#' path <- tempfile()
#' writeBin(as.raw(rbinom(2000, 2, 0.3)), path)
#' genotypes <- structure(list(path = path), class = "ByteFile")
#' .S3method("dim", "ByteFile", function(x) c(20L, 100L))
#' .S3method("[", "ByteFile", function(x, i, j) {
#'   matrix(as.integer(readBin(x$path, "raw", 2000)), 20)[i, j]
#' })
#' x <- gpuMatrix(genotypes)
#' unlink(path)
#' colSums(x[, 1:5])
NULL

#' Whether `x` is a matrix that only its `dim()` and `[` methods can read
#' @param x Any value.
#' @noRd
is_external_matrix <- function(x) {
  is.object(x) && !is.atomic(x) && !is.data.frame(x) && !inherits(x, c("Matrix", "gpuContainer")) &&
    length(dim(x)) == 2L && !is.array(x)
}

#' The `rows` and `cols` of an external matrix, as logical, numeric or complex host values
#' @param x An external matrix.
#' @param rows,cols `integer`.
#' @noRd
read_external_block <- function(x, rows, cols) {
  stop_unreadable <- function(...) {
    abort(
      "file_error", "cannot read ", length(rows), " x ", length(cols), " elements at [", rows[1L],
      ", ", cols[1L], "] of a matrix of class ", class(x)[1L], ": ", ...
    )
  }
  block <- tryCatch(as.matrix(x[rows, cols]), error = function(error) {
    stop_unreadable(conditionMessage(error))
  })
  shape <- c(length(rows), length(cols))
  if (length(block) != prod(shape) || min(shape) > 1L && nrow(block) != shape[1L]) {
    stop_unreadable("`[` returned ", paste(dim(block), collapse = " x "), " elements")
  }
  to_host(as_numeric_data(block))
}

#' The extents of the blocks in which an external matrix is read
#'
#' Blocks are whole columns if possible, and never split a chunk that the file compresses.
#' @param x An external matrix.
#' @param max_length `numeric(1)`. The elements of a block, unless one chunk has more.
#' @noRd
choose_external_block_dim <- function(x, max_length = 2^24) {
  shape <- as.double(dim(x))
  chunk_dim <- if (inherits(x, "DelayedArray")) DelayedArray::chunkdim(x)
  chunk_dim <- pmin(chunk_dim %||% c(1, 1), shape)
  fit_extent <- function(axis, other_extent) {
    min(shape[axis], max(max_length %/% (other_extent * chunk_dim[axis]), 1) * chunk_dim[axis])
  }
  rows <- fit_extent(1L, chunk_dim[2L])
  c(rows, fit_extent(2L, rows))
}

#' Creates the function that the C++ code calls for each block
#' @param x An external matrix.
#' @param mode `character(1)`. The `typeof()` of its results.
#' @param converts `logical(1)`. Whether the user has requested a type, and so any conversion.
#' @noRd
make_block_reader <- function(x, mode, converts) {
  force(x)
  modes <- c("logical", "integer", "double", "complex")
  valid_modes <- modes[seq_len(max(match(mode, modes), if (converts) 3L))]
  function(rows, cols) {
    block <- read_external_block(x, rows, cols)
    if (!typeof(block) %in% valid_modes) {
      abort(
        "type_error", "a block of 'data' is of type ", typeof(block), ", but its first element is ",
        "not. Pass 'type'."
      )
    }
    if (typeof(block) == mode) block else as.vector(block, mode)
  }
}

#' An external matrix as a gpuR matrix
#' @param x An external matrix.
#' @param type,ctx_id,family As for `to_device()`.
#' @noRd
load_external_matrix <- function(x, type, ctx_id, family) {
  shape <- as_array_shape(dim(x))
  if (any(shape == 0L)) {
    return(as_numeric_data(as.matrix(x)))
  }
  prototype <- to_device(read_external_block(x, 1L, 1L)[0L], type, ctx_id, 0, family)
  read_block <- make_block_reader(x, base::typeof(prototype), !is.null(type))
  block_dim <- choose_external_block_dim(x)
  value <- cpp_load_matrix(read_block, shape, block_dim, prototype, family == "gpu")
  labels <- dimnames(x)
  with_error_class("shape_error", new_gpu_object(value, family, dim = shape, dimnames = labels))
}
