#' Distinct values and matches
#'
#' As [base::match()], `%in%`, [base::unique()], [base::duplicated()] and [base::anyDuplicated()],
#' by a hash table on the device. For a matrix, the last three compare rows, or columns with
#' `MARGIN = 2`.
#'
#' The comparison is exact, so a float matches a host number only if they are equal as doubles.
#' Complex values, `incomparables` and arrays of another rank run on the host.
#' @param x A gpuR object. For `match()` and `%in%`, either `x` or `table` may be any value.
#' @param table The values to match against.
#' @param nomatch `integer(1)`. The result where there is no match.
#' @param incomparables A vector of values that match nothing.
#' @param ... `fromLast`, and for a matrix `MARGIN`, as in base R.
#' @return A gpuR object, or a host value for `anyDuplicated()` and for the match of one element.
#' @name gpuR-match
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclVector(c(3, 1, NA, 3, 2))
#' unique(x)
#' match(x, c(2, 3))
#' x[!x %in% c(1, NA)]
NULL

#' Whether the device can compare the elements of these arrays exactly, and index them by integers
#' @param ... Any values.
#' @noRd
are_comparable <- function(...) {
  values <- list(...)
  is_real <- function(x) !is.complex(x) && cpp_length(x) < .Machine$integer.max
  if (!are_supported_arrays(...) || !all(vapply(values, is_real, NA))) {
    return(FALSE)
  }
  types <- vapply(values, cpp_get_dtype, "")
  cpp_has_double_precision(values) || all(types == "float") ||
    !any(types == "float" | types == "double")
}

#' A gpuR vector for a result of several elements, and otherwise a host one
#' @param value An unclassed device vector.
#' @param operands `list`. They set the family.
#' @noRd
new_vector_or_scalar <- function(value, operands) {
  if (cpp_length(value) > 1L) new_gpu_object(value, operands) else to_host(value)
}

#' The function that one of gpuR's masks hides, which may be another package's generic
#' @param name `character(1)`.
#' @noRd
get_masked_function <- function(name) {
  is_attached <- any(search() == "package:gpuR")
  get(name, if (is_attached) parent.env(as.environment("package:gpuR")) else baseenv())
}

#' @rdname gpuR-match
#' @export
match <- function(x, table, nomatch = NA_integer_, incomparables = NULL) {
  if (!isS4(x) && !isS4(table)) {
    return(base::match(x, table, nomatch, incomparables))
  }
  if (!any_on_device(x, table)) {
    return(get_masked_function("match")(x, table, nomatch, incomparables))
  }
  match_on_device(x, table, nomatch, incomparables) %||%
    call_base_fallback(base::match, x, table, nomatch, incomparables)
}

#' @rdname gpuR-match
#' @export
`%in%` <- function(x, table) {
  if (!isS4(x) && !isS4(table)) {
    return(base::match(x, table, 0L) > 0L)
  }
  if (!any_on_device(x, table)) {
    return(get_masked_function("%in%")(x, table))
  }
  match(x, table, 0L) > 0L
}

#' `match()`, or `NULL` if the device does not support the arguments
#' @inheritParams match
#' @noRd
match_on_device <- function(x, table, nomatch = NA_integer_, incomparables = NULL) {
  is_default <- is.null(incomparables) || isFALSE(incomparables)
  if (is_default && is_number(nomatch) && are_comparable(x, table)) {
    new_vector_or_scalar(cpp_match(x, table, as.integer(nomatch)), list(x, table))
  }
}

#' Compares the elements, rows or columns of `x`
#' @inheritParams unique.gpuArray
#' @return `NULL` if the device does not support the arguments. Otherwise a `list` of the logical
#'   gpuR vector `is_duplicate`, the `margin` of a matrix, and `from_last`.
#' @noRd
find_duplicates <- function(x, incomparables, ...) {
  is_supported <- cpp_is_supported(x) && cpp_length(x) > 0L && are_comparable(x)
  if (!is_supported || !isFALSE(incomparables)) {
    return(NULL)
  }
  read_arguments <- if (has_dim(x)) {
    function(MARGIN = 1L, fromLast = FALSE, ...) list(margin = MARGIN, from_last = fromLast)
  } else {
    function(fromLast = FALSE, ...) list(margin = 1L, from_last = fromLast)
  }
  result <- read_arguments(...)
  if (!is_number(result$margin) || !result$margin %in% 1:2) {
    return(NULL)
  }
  result$from_last <- as_flag(result$from_last, "fromLast")
  is_duplicate <- cpp_find_duplicate_rows(if (result$margin == 2) t(x) else x, result$from_last)
  c(result, list(is_duplicate = new_gpu_object(is_duplicate, x)))
}

#' The distinct elements of an array in order of first occurrence, as an unclassed device vector
#' @param x An unclassed device vector with no `dim`.
#' @noRd
find_distinct_values <- function(x) {
  is_first <- cpp_apply_op("!", list(cpp_find_duplicate_rows(x, FALSE)))
  cpp_gather(x, cpp_which(is_first))
}

#' Calls base R's method for a call that `find_duplicates()` does not support
#' @param generic `function`.
#' @param ... Its arguments.
#' @noRd
find_duplicates_on_host <- function(generic, ...) {
  with_error_class("argument_error", call_base_fallback(generic, ...))
}

#' @rdname gpuR-match
#' @export
unique.gpuArray <- function(x, incomparables = FALSE, ...) {
  duplicates <- find_duplicates(x, incomparables, ...)
  if (is.null(duplicates)) {
    return(find_duplicates_on_host(unique, x, incomparables, ...))
  }
  is_kept <- !duplicates$is_duplicate
  if (!has_dim(x)) {
    new_gpu_object(cpp_subset(x, list(is_kept)), x)
  } else if (duplicates$margin == 1) {
    x[is_kept, , drop = FALSE]
  } else {
    x[, is_kept, drop = FALSE]
  }
}

#' @rdname gpuR-match
#' @export
duplicated.gpuArray <- function(x, incomparables = FALSE, ...) {
  duplicates <- find_duplicates(x, incomparables, ...)
  if (is.null(duplicates)) {
    return(find_duplicates_on_host(duplicated, x, incomparables, ...))
  }
  if (!has_dim(x)) {
    return(duplicates$is_duplicate)
  }
  # Base R drops the other axis, unless its extent is 1.
  axes <- if (dim(x)[-duplicates$margin] > 1L) duplicates$margin else 1:2
  new_gpu_object(duplicates$is_duplicate, x, dim = dim(x)[axes], dimnames = dimnames(x)[axes])
}

#' @rdname gpuR-match
#' @export
anyDuplicated.gpuArray <- function(x, incomparables = FALSE, ...) {
  duplicates <- find_duplicates(x, incomparables, ...)
  if (is.null(duplicates)) {
    return(find_duplicates_on_host(anyDuplicated, x, incomparables, ...))
  }
  # NA for the distinct elements, which the reduction skips.
  marks <- apply_elementwise("ifelse", duplicates$is_duplicate, 1L, NA_integer_)
  index <- cpp_reduce(if (duplicates$from_last) "last_max" else "first_max", marks, TRUE)
  if (is.na(index)) 0L else as.integer(index + 1)
}
