#' Mathematical functions
#'
#' Every member of the groups [Math], `Math2` and `Complex` runs on the device, as do `atan2()`,
#' `is.na()`, `is.nan()`, `is.finite()` and `is.infinite()`. Each accepts the same element types as
#' in base R, and has the same result types, attributes and complex branch cuts. All but the
#' cumulative functions are lazy, and are fused with adjacent operations into one kernel.
#'
#' Results may differ from base R's in the last few digits. Integer powers, factorials and the
#' logarithms of powers of 2 and 10 are exact where representable. `round()` follows the rule of R 4
#' on doubles; a float is rounded from its exact value. An argument out of range returns `NaN`, with
#' base R's warning when the result is first read; see [gpuR-differences].
#' @param x,y gpuR objects or host values.
#' @return A gpuR object. `atan2()` of host values is base R's.
#' @name gpuR-math
#' @eval format_method_aliases(
#'   "Math", "Math2", "Complex", "log", "trunc", "is.na", "is.nan", "is.finite", "is.infinite"
#' )
#' @exportMethod Math Math2 Complex log trunc is.na is.nan is.finite is.infinite
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(c(0.5, 2, 10, NA), nrow = 2)
#' round(lgamma(x) + log(x, base = 2), 3)
#' is.na(x)
#' sqrt(vclVector(c(-4 + 0i, 2i)))
#' atan2(x, 1)
NULL

#' A mathematical function of several recycled operands
#' @param operation `character(1)`. A row of the table in `src/graph/operation.cpp`.
#' @param base_function `function`. The same function of host values.
#' @param values An unnamed `list` of vectors or matrices, on the host or the device.
#' @param settings `list`. Additional operands of `operation`, not passed to `base_function`.
#' @noRd
apply_recycled <- function(operation, base_function, values, settings = NULL) {
  longest <- values[[1L]]
  for (value in values) {
    if (!cpp_is_supported_array(value)) {
      return(call_with_args(call_base_fallback, c(base_function, values)))
    }
    if (cpp_length(value) > cpp_length(longest)) longest <- value
  }
  result <- cpp_apply_op(operation, c(values, settings))
  if (length(result) > 0L) {
    return(cpp_copy_attributes(result, longest, values))
  }
  # The attributes of an empty result vary with the function and the R version, so call base R.
  make_proxy <- function(x) if (length(x) == 0L) to_host(x) else if (is.complex(x)) 1i else 1
  proxies <- lapply(values, make_proxy)
  prototype <- with_error_class("argument_error", do.call(base_function, proxies))
  cpp_copy_attributes(result, prototype, values)
}

#' A function of one operand, which keeps all its attributes
#' @param name `character(1)`. Both a base function and a row of the operation table.
#' @param x A gpuR object.
#' @noRd
apply_unary_function <- function(name, x) {
  if (!cpp_is_supported_array(x)) {
    return(call_base_fallback(name, x))
  }
  if (!is.integer(x)) {
    return(apply_elementwise(name, x))
  }
  with_exact_integers(apply_elementwise(name, x), call_base_fallback(name, x))
}

set_family_methods("Math", function(x) {
  if (startsWith(.Generic, "cum")) {
    compute_cumulative(.Generic, x)
  } else if (is.complex(x) && .Generic %in% c("log2", "log10")) {
    apply_recycled(.Generic, match.fun(.Generic), list(x))
  } else {
    apply_unary_function(.Generic, x)
  }
})

# The group method cannot receive the additional arguments of `trunc()` and `log()`.
set_family_methods("trunc", function(x, ...) apply_unary_function("trunc", x))
set_family_methods("log", function(x, ...) compute_logarithm(x, ...))

#' @param x A gpuR object.
#' @param base A gpuR object or host values.
#' @noRd
compute_logarithm <- function(x, base = NULL) {
  if (is.null(base)) apply_unary_function("log", x) else apply_recycled("log", log, list(x, base))
}

#' The method for `round()` and `signif()`
#' @param x,digits gpuR objects or host values.
#' @noRd
round_to_digits <- function(x, digits) {
  if (missing(digits)) {
    if (.Generic == "round") {
      return(apply_unary_function("round", x))
    }
    digits <- 6L
  }
  # The methods package's own method for a matrix would recurse infinitely.
  if (isS4(digits) && !is.atomic(digits) && !is_distributed(digits)) {
    abort("type_error", "'digits' must be numeric, not an object of class ", class(digits)[1L])
  }
  if (is.complex(digits) && !is.complex(x)) {
    abort("type_error", "non-numeric argument to mathematical function: 'digits' is complex")
  }
  apply_recycled(.Generic, match.fun(.Generic), list(x, digits))
}

set_binary_methods("Math2", round_to_digits, others = c("ANY", "structure"))

setMethod("Complex", "gpuArray", function(z) apply_unary_function(.Generic, z))

for (predicate in c("is.na", "is.nan", "is.finite", "is.infinite")) {
  setMethod(predicate, "gpuArray", function(x) {
    if (cpp_is_supported_array(x)) {
      copy_shape_attributes(cpp_apply_op(.Generic, list(x)), x)
    } else {
      call_base_fallback(.Generic, x)
    }
  })
}
rm(predicate)

#' @rdname gpuR-math
#' @export
atan2 <- function(y, x) {
  if (!any_on_device(y, x)) {
    base::atan2(y, x)
  } else if (any_container(y, x)) {
    map_elements("atan2", list(y, x))
  } else {
    apply_recycled("atan2", base::atan2, list(y, x))
  }
}
