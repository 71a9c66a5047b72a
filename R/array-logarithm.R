# log(x, base) for a host matrix `x` and a gpuR `base`.
#
# An S4 `base` makes R dispatch on `x`, to a method for "structure" that fails on a matrix. Methods
# of a primitive for basic classes are sealed, but one for a union that contains it wins dispatch.

#' @include array-math.R
NULL

setClassUnion("gpuR_matrix", "matrix")

setMethod("log", "gpuR_matrix", function(x, ...) {
  if (!isS4(x) && any_on_device(...)) compute_logarithm(x, ...) else callNextMethod()
})
