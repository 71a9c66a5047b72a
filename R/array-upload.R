# Conversion of user data in any supported form to typed device values.

#' The logical, numeric or complex values in a user's data
#' @param data Any value.
#' @param name `character(1)`. The argument's name.
#' @noRd
as_numeric_data <- function(data, name = "data") {
  if (is_distributed(data)) data <- gather_to_host(data)
  if (is.data.frame(data)) {
    is_valid <- vapply(data, is_number_like, logical(1L))
    if (!all(is_valid)) {
      invalid_column <- which(!is_valid)[1L]
      abort(
        "type_error", "column '", names(data)[invalid_column], "' is of class ",
        class(data[[invalid_column]])[1L],
        ", not numeric. Drop it, or encode it with model.matrix()."
      )
    }
    data[] <- lapply(data, as_numeric_data)
    return(as.matrix(data))
  }
  data <- densify_on_device(data)
  if (isS4(data) && !is.atomic(data) && length(dim(data)) == 2L) data <- as.matrix(data)
  if (!is_number_like(data)) {
    class_name <- class(c(data))[1L]
    abort("type_error", "'", name, "' must be logical, numeric or complex, not ", class_name)
  }
  # A class may use its own encoding for numbers, as integer64 does.
  if (is.object(data) && is.double(data) && !cpp_is_device(data)) {
    shape <- attributes(data)[c("dim", "dimnames", "names")]
    data <- as.double(data)
    attributes(data) <- Filter(Negate(is.null), shape)
  }
  data
}

#' A user's dense data, which must not be complex
#' @param x Any value.
#' @param name `character(1)`. The argument's name.
#' @noRd
as_real_data <- function(x, name) {
  if (isS4(x) && !is.atomic(x) && inherits(x, "sparseVector")) x <- as.vector(x)
  is_table <- is.data.frame(x) || is_matrix_package_object(x) || is_sparse_backed(x)
  if (is_table || is_number_like(x)) x <- as_numeric_data(x)
  if (!is.numeric(x) && !is.logical(x)) {
    class_name <- class(if (is.atomic(x)) c(x) else x)[1L]
    abort("type_error", "'", name, "' must contain real numbers, but is of class ", class_name)
  }
  if (length(dim(x)) == 1L) as.vector(x) else if (cpp_is_device(x)) x else unclass(x)
}

#' The element type that a constructor selects for `data`
#' @param data A vector or matrix.
#' @param type `character(1)` or `NULL`. The user's choice.
#' @noRd
resolve_type <- function(data, type) {
  data_type <- cpp_get_dtype(data)
  if (is.null(type)) {
    single_type <- c(double = "float", dcomplex = "fcomplex")[data_type]
    is_narrowed <- !is.na(single_type) && !cpp_is_explicit_device(data) && prefers_float()
    return(if (is_narrowed) single_type else data_type)
  }
  if (identical(type, "complex")) type <- "dcomplex"
  if (!is.character(type) || length(type) != 1L || !type %in% rownames(element_types)) {
    abort("type_error", "'type' must be one of ", toString(dQuote(rownames(element_types), FALSE)))
  }
  if (is.complex(data) && element_types[type, "r_class"] == "numeric") {
    abort("type_error", "type \"", type, "\" would lose the imaginary parts. Apply Re() first.")
  }
  type
}

#' Whether `x` contains integers of magnitude 2^24 or more, which float may round
#' @param x Any value.
#' @noRd
has_large_integers <- function(x) is.integer(x) && any(abs(x) >= 16777216L, na.rm = TRUE)

#' The real type for logical or integer data, which is float only if float represents them exactly
#' @param x A vector or matrix.
#' @noRd
choose_real_type <- function(x) if (prefers_float() && !has_large_integers(x)) "float" else "double"

#' The type that keeps a data frame's integer columns exact when combined with real ones, or `NULL`
#' if the default type does
#' @param data Any value.
#' @noRd
choose_exact_type <- function(data) {
  if (!is.data.frame(data) || !prefers_float() || !any(vapply(data, has_large_integers, NA))) {
    return(NULL)
  }
  has_column <- function(predicate) any(vapply(data, predicate, NA))
  if (has_column(is.complex)) "dcomplex" else if (has_column(is.double)) "double"
}

#' Evaluates `code`, or `fallback` if a device without double precision would round integers in it
#' @param code,fallback Expressions. `fallback` computes the same result in base R.
#' @noRd
with_exact_integers <- function(code, fallback) {
  type <- getOption("gpuR.default.type")
  if (is.null(type) || !base::identical(type, "float")) {
    return(code)
  }
  was_handled <- fallback_state$handles_large_integers
  on.exit(fallback_state$handles_large_integers <- was_handled)
  fallback_state$handles_large_integers <- TRUE
  tryCatch(code, gpuR_precision_error = function(error) fallback)
}

#' An unclassed device vector of `count` elements, recycled from `data`
#' @param data A vector or matrix.
#' @param type `character(1)` or `NULL`.
#' @param ctx_id `numeric(1)` or `NULL`.
#' @param count `numeric(1)`.
#' @param family `character(1)`. With `"gpu"`, values that exceed device memory stay in host memory.
#' @noRd
to_device <- function(data, type, ctx_id, count, family = "vcl") {
  type <- resolve_type(data, type)
  context <- if (is.null(ctx_id)) 0L else as_count(ctx_id, most = .Machine$integer.max)
  if (!is.null(ctx_id) && context == 0) abort("context_error", "contexts are numbered from 1")
  # Base R warns of lost values here, and the device may have no doubles to convert.
  narrows <- type %in% c("logical", "integer") && !cpp_is_device(data) && base::typeof(data) != type
  if (narrows) data <- as.vector(data, type)
  # An explicit conversion may round integers, which the float default does not allow.
  if (is.integer(data) && type != "integer" && prefers_float()) {
    old <- options(gpuR.default.type = "double")
    on.exit(options(old))
  }
  cpp_recycle(cpp_to_device(data, type, context, family == "gpu"), count)
}
