# Validation of the inputs of gpuLm() and gpuGlm(), and their upload to the device of the design.

#' An object of the class on which `gpuLm()` and `gpuGlm()` dispatch
#' @param ... Their arguments, of which only the formula or the matrix is evaluated.
#' @noRd
get_dispatch_object <- function(...) {
  argument_names <- ...names() %||% character(...length())
  first_unnamed <- match(TRUE, is.na(argument_names) | argument_names == "")
  is_formula <- function(x) inherits(x, "formula") || (is.character(x) && !is.array(x))
  has_formula <- "formula" %in% argument_names ||
    (!is.na(first_unnamed) && is_formula(...elt(first_unnamed)))
  if (has_formula) y ~ x else NULL
}

#' The design as a real gpuR matrix; a blocked one is returned unchanged
#' @param x A matrix, a vector or a data frame.
#' @param type `character(1)` or `NULL`.
#' @param constructor `function`. `vclMatrix()` or `gpuMatrix()`.
#' @noRd
upload_design <- function(x, type, constructor = vclMatrix) {
  check_real_type(type)
  if (is_blocked(x)) {
    if (!is.null(type)) abort("argument_error", "'type' must be NULL if 'x' is distributed")
    return(x)
  }
  if (is.complex(x)) abort("type_error", "'x' must be real, not complex")
  x <- constructor(x, type = type)
  if (is.double(x)) x else x / 1L
}

#' Fits in core, or streams blocks of rows if the device runs out of memory
#' @param design,type As for `upload_design()`.
#' @param fit `function` of the uploaded design.
#' @noRd
fit_with_streaming_fallback <- function(design, type, fit) {
  if (is_blocked(design)) {
    return(fit(upload_design(design, type)))
  }
  tryCatch(fit(upload_design(design, type)), gpuR_out_of_memory = function(error) {
    fit(new_chunked_array(upload_design(design, type, gpuMatrix), dim(design)))
  })
}

#' The design as a matrix, without uploading or downloading it
#' @param x Any value.
#' @noRd
as_design_matrix <- function(x) {
  if (!is_blocked(x)) x <- as_numeric_data(x, "x")
  if (length(dim(x)) == 2L) {
    return(x)
  }
  if (is_blocked(x) || length(dim(x)) > 2L) abort("shape_error", "'x' must be a matrix")
  if (cpp_is_device(x)) as_column_matrix(x) else as.matrix(x)
}

#' `intercept` if it is given, and otherwise whether the first column contains only ones
#' @param x A gpuR matrix, or a blocked one.
#' @param intercept `logical(1)` or `NULL`.
#' @noRd
has_intercept <- function(x, intercept) {
  if (!is.null(intercept)) {
    return(as_flag(intercept))
  }
  ncol(x) > 0L && fold_blocks(list(x), function(x) isTRUE(all(x[, 1L] == 1)), `&&`)
}

#' Checks that an argument is numeric with `rows` rows, and gathers it if it is blocked
#' @param values Any value; `NULL` is returned unchanged.
#' @param rows `numeric(1)`.
#' @param name `character(1)`.
#' @param cols `numeric`. The allowed column counts, or `NULL` for any.
#' @noRd
as_model_variable <- function(values, rows, name = deparse(substitute(values)), cols = 1L) {
  force(name)
  if (is.null(values)) {
    return(NULL)
  }
  values <- gather_rows(values)
  is_table <- is.data.frame(values) || is_matrix_package_object(values)
  if (is_table || is_number_like(values)) values <- as_numeric_data(values)
  if (!is.numeric(values) && !is.logical(values)) {
    abort("type_error", "'", name, "' must be numeric, not ", class(c(values))[1L])
  }
  if (NROW(values) != rows || !NCOL(values) %in% (cols %||% max(NCOL(values), 1L))) {
    abort(
      "shape_error", "incompatible dimensions: '", name, "' is ", format_matrix_shape(values),
      " for ", format_count(rows), " observations"
    )
  }
  if (is.object(values) && !cpp_is_device(values)) unclass(values) else values
}

#' @param weights,offset Vectors, or `NULL`.
#' @noRd
check_weights_and_offset <- function(weights, offset = NULL) {
  if (anyNA(offset)) abort("argument_error", "NA/NaN in 'offset': remove those observations first")
  if (!is.null(weights) && !isTRUE(min(weights) >= 0 && max(weights) < Inf)) {
    abort("argument_error", "missing, infinite or negative weights not allowed")
  }
}

#' A blocked object's values on the host; any other value is returned unchanged
#' @param values Any value.
#' @noRd
gather_rows <- function(values) {
  if (!is_blocked(values)) {
    return(values)
  }
  do.call(if (length(dim(values)) == 2L) rbind else c, map_blocks(list(values), identity))
}

#' Unnamed real values on the device of each block of `x`. One column becomes a vector.
#' @param values A vector or matrix with the rows of `x`, a scalar to broadcast, or `NULL`.
#' @param x A gpuR matrix, or a blocked one.
#' @noRd
align_with_design <- function(values, x) {
  if (is.null(values)) {
    NULL
  } else if (inherits(x, "gpuStreamed")) {
    as_real_like(values, x$values)
  } else if (length(values) == 1L) {
    derive_blocks(list(x = x), as_real_like, values = c(to_host(values)))
  } else {
    derive_blocks(list(values, x), as_real_like)
  }
}

#' `align_with_design()` for one block
#' @inheritParams align_with_design
#' @noRd
as_real_like <- function(values, x) {
  type <- if (is.double(x)) cpp_get_dtype(x) else get_default_real_type()
  recycled <- cpp_recycle(cpp_cast(cpp_to_device_like(values, x), type), NROW(x) * NCOL(values))
  new_gpu_object(recycled, x, dim = if (NCOL(values) > 1L) dim(values))
}

#' Whether a fit is in float
#' @param values A real gpuR object or a blocked one.
#' @noRd
is_single_precision_fit <- function(values) fold_blocks(list(values), is_single_precision, `||`)
