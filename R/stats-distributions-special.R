#' Beta, binomial, polygamma and Bessel functions
#'
#' These run on the device when an argument is a gpuR object, and are otherwise base R's. They are
#' lazy and fuse like other elementwise work, and a [gpuFunction()] may call them. So may it call
#' [factorial()] and [lfactorial()], which accept a gpuR object as they are.
#'
#' In double the relative error is below `1e-12`, and in float `1e-4`. Near a zero, as of
#' `besselJ()`, it is relative to the neighbouring values. Where base R's Bessel functions and
#' `psigamma()` lose precision or underflow early, these return the true value, with no warning.
#' They keep R's ranges: `besselI()` is infinite for `x > 709`, for example. A warning does not
#' print the value that caused it. A Bessel function takes time in proportion to `nu`, and
#' for `nu > 1e7` returns only 0, `Inf` or `NaN`.
#' @param a,b,n,k,x,nu,deriv `numeric`. As in [Special] and [Bessel]. They are recycled.
#' @param expon.scaled `logical`. Whether to scale by `exp(-x)` for I, and by `exp(x)` for K.
#' @return As for base R's function; a gpuR object if an argument is one.
#' @name gpuR-special
#' @eval format_mask_tags(special_function_names)
#' @seealso [gpuR-math], [gpuR-distributions]
#' @include stats-distributions-masks.R
#' @examplesIf nrow(listContexts()) > 0
#' k <- vclVector(0:5)
#' choose(5, k)
#' besselK(2.5, nu = k + 0.5)
NULL

# Each is a row of the table in src/graph/operation.cpp.
special_function_names <- c(
  "beta", "lbeta", "choose", "lchoose", "psigamma", "besselI", "besselJ", "besselK", "besselY"
)

#' @param name `character(1)`. One of `special_function_names`.
#' @param operands A named `list`, in the order of its parameters.
#' @noRd
evaluate_special_function <- function(name, operands) {
  if (call_with_args(any_container, operands)) {
    return(map_masked_function(name, operands))
  }
  apply_recycled(name, baseenv()[[name]], unname(operands))
}

for (name in special_function_names) {
  assign(name, make_recycling_mask(name, "base", "evaluate_special_function"))
}
rm(name)
