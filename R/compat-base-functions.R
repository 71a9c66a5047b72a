# Methods for functions of R that reject or misinterpret any S4 vector or matrix.

#' Functions that reject or misinterpret any S4 vector
#'
#' `rle()`, `embed()`, `toeplitz()`, `diffinv()`, `kernapply()`, `barplot()`, `ts()`, `as.ts()`,
#' `na.contiguous()`, `varimax()`, `promax()`, `I()`, `formatC()`, `xtfrm()`, `stack()`, `poly()`,
#' `PP.test()`, `writeBin()`, `encodeString()`, `noquote()`, `symnum()`, `marginSums()`,
#' `margin.table()`, `as.table()`, `as.Date()`, `as.POSIXct()`, `as.POSIXlt()`, `as.difftime()`,
#' `as.hexmode()` and `as.octmode()` receive the host values. Those that are not generic in base R,
#' such as `ts()`, are fixed only for code that attaches or imports gpuR. So is `effects()` of an
#' `lm()` whose response is a gpuR vector.
#' @return What base R returns for the host values.
#' @name gpuR-ordinary
#' @eval format_method_aliases("rle", "embed", "toeplitz")
#' @eval format_method_aliases(
#'   "ts", "varimax", "promax", "I", "formatC", "poly", "PP.test", "stack"
#' )
#' @eval format_method_aliases("writeBin", "encodeString", "noquote", "symnum", "marginSums")
#' @eval format_method_aliases("margin.table", "as.difftime", "as.hexmode", "as.octmode")
#' @eval format_method_aliases("effects")
#' @exportMethod poly PP.test stack writeBin encodeString noquote symnum marginSums margin.table
#' @exportMethod as.difftime as.hexmode as.octmode effects
#' @importFrom stats poly PP.test symnum
#' @exportMethod rle embed toeplitz ts varimax promax I formatC
#' @importFrom stats embed toeplitz diffinv kernapply ts as.ts na.contiguous varimax promax
#' @importFrom utils stack
#' @importFrom graphics barplot
#' @examplesIf nrow(listContexts()) > 0
#' rle(vclVector(c(1L, 1L, 2L)))
NULL

#' Makes a function generic, with a method that downloads its first argument
#'
#' The method has the arguments of this version of R, and missing arguments stay missing.
#' @param generic `character(1)`.
#' @noRd
set_host_fallback_method <- function(generic) {
  setGeneric(generic, where = topenv())
  arguments <- formals(getGeneric(generic, where = topenv()))
  first_argument <- as.name(names(arguments)[1L])
  body <- bquote({
    .(first_argument) <- to_host(.(first_argument), implicit = TRUE)
    callNextMethod()
  })
  setMethod(generic, "gpuArray", as.function(c(arguments, body), topenv()), where = topenv())
}

for (generic in c(
  "rle", "embed", "toeplitz", "ts", "varimax", "promax", "I", "formatC", "poly",
  "encodeString", "noquote", "symnum", "as.difftime", "as.hexmode", "as.octmode"
)) {
  set_host_fallback_method(generic)
}

# Base R copies the class of `x` to the sums. The sum of all elements stays on the device.
for (generic in c("marginSums", "margin.table")) {
  setGeneric(generic, signature = "x")
  setMethod(generic, "gpuArray", function(x, margin = NULL) {
    if (length(margin) == 0L) sum(x) else call_base_fallback(base::marginSums, x, margin)
  })
}
rm(generic)

setGeneric("writeBin", signature = "object")
setMethod("writeBin", "gpuArray", function(object, con, size = NA_integer_,
                                           endian = .Platform$endian, useBytes = FALSE) {
  bytes <- base::writeBin(to_host(object, implicit = TRUE), con, size, endian, useBytes)
  if (is.null(bytes)) invisible() else bytes
})

setGeneric("PP.test", signature = "x")
setMethod("PP.test", "gpuArray", function(x, lshort = TRUE) {
  result <- call_base_fallback(stats::PP.test, x, lshort)
  result$data.name <- deparse1(substitute(x))
  result
})

# The S3 method sets its own class on a copy of the response's attributes.
setGeneric("effects")
setMethod("effects", "lm", function(object, ...) {
  object[["effects"]] <- download_nested(object[["effects"]])
  stats::effects(object, ...)
})

# For a vector, S3 would reach the method for "numeric" before one for "gpuArray".
#' @evalNamespace format_s3_directives(array_families, "convert_on_host", "as.table")
#' @evalNamespace format_s3_directives(array_families, "convert_on_host", "as.Date")
#' @evalNamespace format_s3_directives(array_families, "convert_on_host", "as.POSIXct")
#' @evalNamespace format_s3_directives(array_families, "convert_on_host", "as.POSIXlt")
convert_on_host <- function(x, ...) call_base_fallback(.Generic, x, ...)

#' @export
as.ts.gpuArray <- function(x, ...) call_base_fallback(as.ts, x, ...)

#' @export
na.contiguous.gpuArray <- function(object, ...) call_base_fallback(na.contiguous, object, ...)

#' @export
xtfrm.gpuArray <- function(x) call_base_fallback(xtfrm, x)

# The default method omits each element for which is.vector() is FALSE.
#' @rawNamespace S3method(utils::stack, list)
stack.list <- function(x, ...) utils::getS3method("stack", "default")(download_nested(x), ...)

# `select` is passed unevaluated, and may refer to the caller's variables.
setGeneric("stack")
setMethod("stack", "data.frame", function(x, ...) {
  do.call(utils::stack, c(list(download_nested(x)), substitute(...())), envir = parent.frame())
})

#' @export
diffinv.gpuArray <- function(x, ...) call_base_fallback(diffinv, x, ...)

#' @export
kernapply.gpuArray <- function(x, ...) call_base_fallback(kernapply, x, ...)

#' @export
barplot.gpuArray <- function(height, ...) barplot(to_host(height, implicit = TRUE), ...)
