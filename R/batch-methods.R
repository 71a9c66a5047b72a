# The S4 methods of batches. Their help pages are in the other batch-*.R files.

#' @include array-all-equal.R array-attributes.R array-coercion.R array-diagonal.R batch-class.R
#' @include batch-linalg.R linalg-cholesky.R linalg-matmul.R linalg-solve.R
NULL

set_batch_methods <- function(generic, method, competing_classes = array_families) {
  set_mixed_methods(generic, method, "gpuBatch", competing_classes)
}

#' Retries a binding after converting its operands to supported types
#' @param binding `function`.
#' @param generic `character(1)`.
#' @param x,y The operands.
#' @noRd
call_batch_binding <- function(binding, generic, x, y) {
  binding(generic, as_batch_operand(x, "x"), as_batch_operand(y, "y"))
}

set_batch_methods("Ops", function(e1, e2) {
  if (missing(e2)) {
    return(set_batch_values(e1, match.fun(.Generic)(e1@values)))
  }
  .Call(`_gpuR_cpp_batch_apply_operator`, .Generic, e1, e2) %||%
    call_batch_binding(cpp_batch_apply_operator, .Generic, e1, e2)
})

set_batch_methods("%*%", function(x, y) {
  .Call(`_gpuR_cpp_batch_matmul`, "%*%", x, y) %||%
    call_batch_binding(cpp_batch_matmul, "%*%", x, y)
})

#' The method of `crossprod()` and `tcrossprod()`
#' @param x,y The operands; `y` is `x` if it is `NULL`.
#' @param ... Ignored.
#' @noRd
compute_batch_crossprod <- function(x, y = NULL, ...) {
  cpp_batch_matmul(.Generic, x, y %||% x) %||%
    call_batch_binding(cpp_batch_matmul, .Generic, x, y)
}

for (generic in c("crossprod", "tcrossprod")) {
  set_batch_methods(generic, compute_batch_crossprod)
  setMethod(generic, c("gpuBatch", "missing"), compute_batch_crossprod)
}
rm(generic)

set_batch_methods(
  "solve", function(a, b, ...) solve.gpuBatch(a, b, ...),
  competing_classes = c("gpuArray", matrix_families)
)

set_batch_methods(
  "backsolve",
  function(r, x, k = ncol(r), upper.tri = TRUE, transpose = FALSE, ...) {
    check_dots_empty(...)
    backsolve_batch(r, x, if (!missing(k)) k, upper.tri, transpose)
  },
  competing_classes = "gpuArray"
)

set_batch_methods(
  "forwardsolve",
  function(l, x, k = ncol(l), upper.tri = FALSE, transpose = FALSE) {
    backsolve_batch(l, x, if (!missing(k)) k, upper.tri, transpose)
  },
  competing_classes = "gpuArray"
)

setMethod("chol2inv", "gpuBatch", function(x, size = NCOL(x), ...) {
  check_dots_empty(...)
  unwrap_batch_result(cpp_batch_chol2inv(x, as_matrix_size(size, "size", min(x@extents[1:2]))))
})

setMethod("diag", "gpuBatch", function(x, nrow, ncol, names = TRUE) {
  if (!missing(nrow) || !missing(ncol)) {
    abort("argument_error", "'nrow' or 'ncol' cannot be specified when 'x' is a batch")
  }
  get_batch_diagonals(x, as_flag(names))
})

setMethod("chol", "gpuBatch", function(x, ...) chol.gpuBatch(x, ...))
setMethod("determinant", "gpuBatch", determinant.gpuBatch)
setMethod("typeof", "gpuBatch", function(x) cpp_get_dtype(x@values))

setMethod("drop", "gpuBatch", function(x) {
  if (all(dim(x) != 1L)) {
    return(x)
  }
  values <- structure(cpp_remove_class(x@values), dim = dim(x), dimnames = dimnames(x))
  new_gpu_object(base::drop(values), "vcl")
})

set_batch_methods("all.equal", all.equal.gpuArray, "gpuArray")
