#' Sums, extremes and means of all elements
#'
#' The Summary group (`sum`, `prod`, `min`, `max`, `range`, `any`, `all`), `mean`, `anyNA`,
#' `which.min`, `which.max` and `norm` reduce a gpuR object on its device and return a base R value.
#' A lazy expression is fused into the reduction, so `sum((a - b)^2)` materializes no intermediate
#' array.
#'
#' Sums are compensated, so their error does not grow with the length, even in float.
#' @param x A gpuR object.
#' @param trim `numeric(1)`. As for [mean()].
#' @param na.rm `logical(1)`. Whether to skip `NA` and `NaN`.
#' @param ... Not used.
#' @return What base R returns.
#' @name gpuR-summary
#' @eval format_method_aliases("Summary", "anyNA", "which.min", "which.max", "norm")
#' @exportMethod Summary anyNA which.min which.max norm
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(volcano, type = "float")
#' range(x)
#' sum((x - mean(x))^2)
#' norm(x, "F")
NULL

#' Converts integer-valued numbers to the integer type, if all are in its range
#' @param x `numeric`.
#' @noRd
as_integer_if_fits <- function(x) {
  if (all(abs(x) <= .Machine$integer.max, na.rm = TRUE)) storage.mode(x) <- "integer"
  x
}

#' Whether the device should reduce `x`
#' @param x Any value.
#' @noRd
is_reducible <- function(x) .Call(`_gpuR_cpp_is_reducible`, x)

#' The sum, product, `any` or `all` of one argument
#' @param x Any value.
#' @param name `character(1)`.
#' @param na.rm `logical(1)`.
#' @noRd
reduce_total <- function(x, name, na.rm) {
  if (!is_reducible(x)) {
    return(call_base_fallback(name, x, na.rm = na.rm))
  }
  result <- with_exact_integers(
    cpp_reduce(name, x, na.rm), call_base_fallback(name, x, na.rm = na.rm)
  )
  if (name == "sum" && (is.integer(x) || is.logical(x))) as_integer_if_fits(result) else result
}

#' Host values with the same minimum, maximum or range as one argument
#' @param x Any value.
#' @param name `character(1)`.
#' @param na.rm,finite `logical(1)`. Whether to skip missing values, and infinite ones too.
#' @noRd
reduce_extremes <- function(x, name, na.rm, finite) {
  if (!is_reducible(x) || is.complex(x)) {
    return(if (is_reducible(x)) 0i else to_host(x, implicit = TRUE))
  }
  if (finite) x <- apply_elementwise("ifelse", apply_elementwise("is.finite", x), x, NA)
  result <- cpp_reduce(name, x, na.rm)
  # Base R has its own value and warning for empty input.
  is_empty <- na.rm && !is.finite(result[1L]) &&
    cpp_reduce("all", apply_elementwise("is.na", x), FALSE)
  if (is_empty) result[0L] else result
}

#' Signals base R's warning for a real or complex argument of `any()` or `all()`
#' @param x A gpuR object.
#' @noRd
warn_if_coerced <- function(x) {
  if (!is.logical(x) && !is.integer(x)) {
    type <- if (is.complex(x)) "complex" else "double"
    warn(gettextf("coercing argument of type '%s' to logical", type, domain = "R"))
  }
}

set_family_methods("Summary", function(x, ..., na.rm = FALSE) {
  name <- .Generic
  na.rm <- isTRUE(as.logical(na.rm)[1L])
  if (name == "any" || name == "all") lapply(Filter(is_reducible, list(x, ...)), warn_if_coerced)
  is_total <- switch(name, sum = , prod = , any = , all = TRUE, FALSE)
  if (is_total && ...length() == 0L) {
    return(reduce_total(x, name, na.rm))
  }
  values <- list(x, ...)
  if (is_total) {
    return(do.call(name, lapply(values, reduce_total, name, na.rm)))
  }
  finite <- name == "range" && isTRUE(as.logical(values[["finite"]]))
  if (name == "range") values[["finite"]] <- NULL
  parts <- lapply(values, reduce_extremes, name, na.rm || finite, finite)
  do.call(name, c(parts, na.rm = na.rm, if (finite) list(finite = TRUE)))
})

#' @rdname gpuR-summary
#' @export
mean.gpuArray <- function(x, trim = 0, na.rm = FALSE, ...) {
  if (!is_reducible(x)) {
    return(call_base_fallback(mean, x, trim = trim, na.rm = na.rm))
  }
  if (!is.numeric(trim) || length(trim) != 1L || is.na(trim)) {
    abort("argument_error", "'trim' must be numeric of length one")
  }
  with_exact_integers(
    if (trim <= 0) {
      cpp_reduce("mean", x, isTRUE(na.rm))
    } else {
      compute_trimmed_mean(x, trim, isTRUE(na.rm))
    },
    call_base_fallback(mean, x, trim = trim, na.rm = na.rm)
  )
}

#' @param x A gpuR object.
#' @param trim `numeric(1)`. Above 0.
#' @param na.rm `logical(1)`.
#' @noRd
compute_trimmed_mean <- function(x, trim, na.rm) {
  if (is.complex(x)) abort("type_error", "trimmed means are not defined for complex data")
  sorted <- sort(new_gpu_object(x, x, dim = NULL))
  count <- length(sorted)
  if (!na.rm && count < length(x)) {
    return(NA_real_)
  }
  if (count == 0) {
    return(NaN)
  }
  if (trim >= 0.5) {
    return(stats::median(sorted))
  }
  dropped <- floor(count * trim)
  cpp_reduce("mean", cpp_slice(sorted, dropped, count - 2 * dropped), FALSE)
}

set_family_methods("anyNA", function(x, recursive = FALSE) {
  if (is_reducible(x)) {
    cpp_reduce("any", apply_elementwise("is.na", x), FALSE)
  } else {
    call_base_fallback(anyNA, x)
  }
})

#' Creates the method of `which.min()` or `which.max()`
#' @param base_function `function`.
#' @param reduction `character(1)`.
#' @noRd
make_which_method <- function(base_function, reduction) {
  function(x) {
    if (!is_reducible(x) || is.complex(x)) {
      return(call_base_fallback(base_function, x))
    }
    index <- as_integer_if_fits(cpp_reduce(reduction, x, TRUE) + 1)
    if (is.na(index)) integer() else `names<-`(index, attr(x, "names", TRUE)[index])
  }
}

setGeneric("which.min")
setMethod("which.min", "gpuArray", make_which_method(base::which.min, "first_min"))
setGeneric("which.max")
setMethod("which.max", "gpuArray", make_which_method(base::which.max, "first_max"))

#' The one letter for a `type` of `norm()`, checked as base R checks it
#' @param type Any value.
#' @return `"O"`, `"I"`, `"F"`, `"M"` or `"2"`.
#' @noRd
match_norm_type <- function(type) {
  with_error_class("argument_error", base::norm(matrix(0), type))
  chartr("1E", "OF", toupper(type[1L]))
}

#' The method of `norm()`
#' @param x A gpuR object.
#' @param type `character(1)`.
#' @param ... Ignored.
#' @noRd
compute_matrix_norm <- function(x, type, ...) {
  if (!is_reducible(x) || !is.matrix(x)) {
    return(with_error_class("argument_error", call_base_fallback(base::norm, x, type)))
  }
  if (identical(type, "2")) {
    return(if (anyNA(x)) NA_real_ else svd(x, nu = 0L, nv = 0L)$d[1L])
  }
  norm_type <- match_norm_type(type)
  if (norm_type == "F") {
    return(cpp_reduce("norm", x, FALSE))
  }
  magnitudes <- apply_elementwise("abs", x)
  if (norm_type != "M") {
    magnitudes <- reduce_margin("sum", magnitudes, if (norm_type == "I") 1L else 2L)
  }
  as.double(cpp_reduce("max", magnitudes, FALSE))
}

setGeneric("norm")
setMethod("norm", c("gpuArray", "ANY"), compute_matrix_norm)

# In R 4.2 the generic's default method for a missing `type` calls base R's function, and so would
# skip the methods of Matrix.
for (first in c("ANY", "gpuArray")) {
  setMethod("norm", c(first, "missing"), function(x, type, ...) norm(x, "O", ...))
}
rm(first)
