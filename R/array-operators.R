#' Arithmetic, comparison and logic
#'
#' The operators accept any mix of gpuR objects and base R values, with base R's recycling, types
#' and attributes. Evaluation is lazy: a chain of operations is fused into one kernel, which runs
#' when its value is needed.
#' @return A gpuR object. If an operand has another class, such as `Date`, that class's method
#'   receives the host values and determines the result.
#' @name gpuR-operators
#' @eval format_method_aliases("Ops", "!")
#' @exportMethod Ops !
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(1:6, nrow = 2, type = "float")
#' (x - 1) * c(10, 100)
#' x > 2 & x < 6
NULL

set_binary_methods(
  "Ops",
  function(e1, e2) {
    # Calls the binding directly: each R function call would add about 10% to a small operation.
    result <- .Call(`_gpuR_cpp_apply_operator`, .Generic, e1, e2)
    if (is.null(result)) call_base_fallback(.Generic, e1, e2) else result
  },
  others = c("ANY", "vector", "array", "structure", "matrix")
)

set_family_methods("Ops", rest = "missing", function(e1, e2) {
  if (!cpp_is_supported_array(e1) || !.Generic %in% c("+", "-")) {
    return(call_base_fallback(.Generic, e1))
  }
  apply_unary_operator(.Generic, e1, keeps_attributes = !is.logical(e1))
})

set_family_methods("!", function(x) {
  if (cpp_is_supported_array(x)) {
    apply_unary_operator("!", x, keeps_attributes = is.logical(x))
  } else {
    call_base_fallback(`!`, x)
  }
})

#' `+x`, `-x` or `!x`
#' @param operator `character(1)`.
#' @param x A gpuR object.
#' @param keeps_attributes `logical(1)`. Whether attributes other than the shape are kept, as they
#'   are in base R when the type is unchanged.
#' @noRd
apply_unary_operator <- function(operator, x, keeps_attributes) {
  if (keeps_attributes) {
    apply_elementwise(operator, x)
  } else {
    # As in base R, an array of rank 1 gets names as well as dimnames.
    values <- cpp_apply_op(operator, list(x))
    new_gpu_object(values, x, names = names(x), dim = dim(x), dimnames = dimnames(x))
  }
}

#' @rdname gpuR-operators
#' @param x,y gpuR objects or host values.
#' @export
xor <- function(x, y) {
  (if (any_on_device(x, y)) cpp_apply_operator("xor", x, y)) %||% base::xor(x, y)
}

#' Halves the cost of dispatching an operator; the C++ code calls this for a device's first object
#'
#' Loading a package's methods leaves R's primitives on their slow dispatch path. Reloading their
#' method tables, as `setMethod()` does, restores the fast path.
#' @noRd
refresh_dispatch_cache <- function() {
  operators <- c(
    getGroupMembers("Ops", recursive = TRUE), "%*%", "[", "[<-", "!", "abs", "sqrt", "exp", "log",
    "log1p", "tanh", "sum", "min", "max"
  )
  for (operator in operators) {
    if (is.primitive(baseenv()[[operator]])) cacheGenericsMetaData(operator, getGeneric(operator))
  }
}

#' Signals base R's warning about recycling a 1 x 1 matrix, whose text depends on R's version
#' @param side `character(1)`. Whether that matrix is the `"left"` or the `"right"` operand.
#' @noRd
warn_recycled_array <- function(side) {
  operands <- list(matrix(0), c(0, 0))
  if (side == "right") operands <- rev(operands)
  warn(tryCatch(do.call(`+`, operands), warning = conditionMessage))
}
