# with_gpu() on the classes of the Matrix package. A call is routed only if the class of Matrix's
# result follows from the classes of its operands. The result has that class, and its slots are
# ordinary device vectors, so the next routed call uploads nothing.

#' @include sparse-class.R
NULL

# The routed functions, by the rule that decides whether a call qualifies.
matrix_routes <- list(
  product = c("%*%", "crossprod", "tcrossprod"),
  reduction = c("rowSums", "colSums", "rowMeans", "colMeans", "sum", "min", "max", "range"),
  arithmetic = c("+", "-", "*", "/", "^", "==", "!=", "<", "<=", ">", ">="),
  math = c(
    "abs", "sqrt", "log1p", "expm1", "floor", "ceiling", "sign", "trunc", "sin", "tan", "sinh",
    "tanh", "atan", "asinh"
  ),
  structure = c("[", "t", "cbind", "rbind"),
  margin = c("sweep", "scale")
)

#' Whether a route may receive `x`, an object of the Matrix package, as an operand
#' @param x Any value.
#' @param route `list`. A row of `routes`.
#' @noRd
is_routed_matrix <- function(x, route) {
  isS4(x) && base::identical(attr(class(x), "package"), "Matrix") &&
    route$name %in% unlist(matrix_routes, use.names = FALSE)
}

#' The class of an operand of a routed call: Matrix's, `"matrix"`, `"vector"`, `"scalar"` or `NA`
#' @param x Any value.
#' @noRd
classify_matrix_operand <- function(x) {
  if (isS4(x)) {
    if (base::identical(attr(class(x), "package"), "Matrix")) class(x)[1L] else NA_character_
  } else if (is.object(x) || !is.numeric(x) || !cpp_is_supported(x)) {
    NA_character_
  } else if (is.matrix(x)) {
    "matrix"
  } else {
    if (length(x) == 1L) "scalar" else "vector"
  }
}

#' @param classes `character`. From `classify_matrix_operand()`.
#' @noRd
is_routed_product <- function(classes) {
  dense_classes <- c("matrix", "vector", "dgeMatrix")
  is_sparse_class <- grepl("^d[gst][CRT]Matrix$", classes)
  if (any(classes %in% dense_classes)) {
    length(classes) == 2L && all(is_sparse_class | classes %in% dense_classes)
  } else {
    "dgCMatrix" %in% classes && all(classes %in% c("dgCMatrix", "ddiMatrix"))
  }
}

#' @param name `character(1)`. The operator.
#' @param operands `list`.
#' @inheritParams is_routed_product
#' @noRd
is_routed_arithmetic <- function(name, operands, classes) {
  other <- which(classes != "dgCMatrix")
  if (length(other) == 0L) {
    return(name %in% c("+", "-", "*"))
  }
  if (length(operands) != 2L || length(other) != 1L) {
    return(FALSE)
  }
  # Matrix's versions differ in the class of the result where an operand is not finite.
  values <- operands[[other]]
  is_row_vector <- classes[other] == "vector" && name %in% c("+", "-", "*", "/") &&
    length(values) == operands[[3L - other]]@Dim[1L]
  (classes[other] == "scalar" || is_row_vector) && all(is.finite(values) & values != 0) ||
    classes[other] == "scalar" && !name %in% c("*", "/", "^") && isTRUE(values == 0)
}

#' Whether the device gives Matrix's result for a call
#' @param name `character(1)`. The function.
#' @param operands `list`.
#' @param others `list`. The other arguments.
#' @noRd
is_routed_matrix_call <- function(name, operands, others) {
  classes <- vapply(operands, classify_matrix_operand, "")
  is_general <- all(classes %in% "dgCMatrix")
  rule <- names(Filter(function(names) name %in% names, matrix_routes))
  !anyNA(classes) && switch(rule,
    product = length(others) == 0L && is_routed_product(classes),
    reduction = length(operands) == 1L && all(names(others) == "na.rm") &&
      grepl("^d[gst][CRT]Matrix$|^lgCMatrix$", classes),
    arithmetic = is_routed_arithmetic(name, operands, classes),
    math = is_general && length(operands) == 1L,
    structure = is_general && (name != "[" || sum(names(others) != "drop") == 2L),
    margin = is_general && (name == "scale" || is_routed_sweep(operands[[1L]], others))
  )
}

#' @param x A dgCMatrix.
#' @param arguments `list`. The other arguments of `sweep()`.
#' @noRd
is_routed_sweep <- function(x, arguments) {
  values <- arguments$STATS
  all(names(arguments) %in% c("MARGIN", "STATS", "FUN")) && is.numeric(values) &&
    isTRUE(length(values) == x@Dim[match(arguments$MARGIN, 1:2)]) &&
    all(is.finite(values) & values != 0)
}

#' The values of an operand, which stand for it in the cost model
#' @param x Any operand of a routed call.
#' @noRd
get_matrix_values <- function(x) if (isS4(x)) attr(x, "x", TRUE) else x

#' The work of a routed call
#' @inheritParams is_routed_matrix_call
#' @noRd
measure_matrix_call <- function(name, operands, others) {
  counts <- as.double(lengths(lapply(operands, get_matrix_values)))
  x <- operands[[1L]]
  if (name == "[" && !is_empty_argument(others[[2L]]) && !selects_most(others[[2L]])) {
    return(describe_work(counts * length(others[[2L]]) / max(x@Dim[2L], 1)))
  }
  if (!name %in% matrix_routes$product) {
    return(describe_work(max(counts)))
  }
  inner_extent <- if (is.null(dim(x))) length(x) else dim(x)[contracted_axes[[name]][1L]]
  flops <- 2 * counts[1L] * counts[length(counts)] / max(inner_extent, 1)
  is_dense <- !any(vapply(operands, inherits, NA, "sparseMatrix"))
  describe_work(max(counts), flops, if (is_dense) 1e11 else 2e9)
}

#' Runs a call with an operand of the Matrix package, as `route_arguments()` runs any other
#' @inheritParams compute_on_device
#' @noRd
route_matrix_call <- function(route, arguments, indices, frame_number) {
  names(arguments) <- names(arguments) %||% character(length(arguments))
  is_flag <- names(arguments) %in% c("na.rm", "deparse.level")
  is_null <- vapply(arguments, is.null, NA)
  indices <- setdiff(indices, which(is_flag | is_null))
  operands <- arguments[indices]
  others <- arguments[setdiff(which(!is_null | route$name == "["), indices)]
  has_operands <- !any(vapply(operands, is_empty_argument, NA))
  if (!has_operands || !is_routed_matrix_call(route$name, operands, others)) {
    return(unsupported_argument_reason)
  }
  values <- lapply(operands, get_matrix_values)
  work <- measure_matrix_call(route$name, operands, others)
  route$tier <- "heavy"
  reason <- find_host_reason(route, work, values, cpp_get_residencies(values))
  if (!is.na(reason)) {
    return(reason)
  }
  count_hit()
  name <- route$name
  prepare <- if (name == "sweep") route$prepare else function(arguments, frame_number) arguments
  route$prepare <- function(arguments, frame_number) {
    arguments <- prepare(arguments, frame_number)
    if (!is.null(arguments)) list(name, arguments, indices)
  }
  route[c("device", "warning_arity")] <- list("compute_matrix_call", Inf)
  compute_on_device(route, arguments, integer(), frame_number)
}

#' Computes a routed call, and returns its result in Matrix's class, or `NULL`
#' @param name `character(1)`. The function.
#' @param arguments `list`.
#' @param indices `integer`. Those of the operands.
#' @noRd
compute_matrix_call <- function(name, arguments, indices) {
  is_operator <- is.null(arguments$FUN) ||
    any(vapply(c(`+`, `-`, `*`, `/`), base::identical, NA, match.fun(arguments$FUN)))
  if (!is_operator) {
    return(NULL)
  }
  arguments[indices] <- lapply(arguments[indices], as_offload_operand)
  result <- call_device_equivalent(list(device = name), arguments)
  # Matrix's versions differ in the names of an empty matrix.
  if (length(result) == 0L) {
    return(NULL)
  }
  is_product <- name %in% matrix_routes$product
  if (name == "scale") {
    return(copy_scaling_attributes(remove_device_classes(densify_on_device(result)), result))
  }
  if (is_sparse(result)) {
    # A warning must arrive while R's function can still repeat the call.
    if (name %in% c(matrix_routes$math, "^")) cpp_synchronize(list(result@values))
    return(new_ordinary_csparse(result, is_symmetric = is_product && length(indices) == 1L))
  }
  if (is_product || is_lazy_dense(result)) {
    return(new_ordinary_dense(densify_on_device(result)))
  }
  is_count <- endsWith(name, "Sums") && is_mask(arguments[[indices]])
  if (is_count) copy_shape_attributes(cpp_cast(result, "integer"), result) else result
}

#' The `derived` slot that belongs to a dgCMatrix's `i` slot, for as long as the scope lasts
#' @param indices `integer`. That slot.
#' @param derived `externalptr`. It is stored and returned unless the scope has one.
#' @noRd
share_pattern_cache <- function(indices, derived) {
  state <- offload_state
  if (is.null(state$patterns) || utils::numhash(state$patterns) > max_cached_patterns) {
    state$patterns <- hashtab("address")
  }
  gethash(state$patterns, indices) %||% sethash(state$patterns, indices, derived)
}

# An entry keeps its matrix on the device, perhaps in both formats.
max_cached_patterns <- 3L

#' Converts an operand of a routed call to a gpuR object, through the cache of uploads
#' @param x A real matrix of the Matrix package, an lgCMatrix, or a base R vector or matrix.
#' @noRd
as_offload_operand <- function(x) {
  if (!isS4(x)) {
    return(if (length(x) > 1L) cpp_make_offload_operand(x) else x)
  }
  if (inherits(x, "diagonalMatrix")) {
    return(x)
  }
  if (inherits(x, "dgeMatrix")) {
    dim_names <- if (any(lengths(x@Dimnames) > 0L)) x@Dimnames
    return(new_gpu_object(cpp_make_offload_operand(x@x), "gpu", dim = x@Dim, dimnames = dim_names))
  }
  if (!class(x)[1L] %in% c("dgCMatrix", "lgCMatrix")) {
    return(gpuSparse(x, "double"))
  }
  slots <- lapply(list(x@p, x@i, x@x), cpp_make_offload_operand)
  slots[[3L]] <- cpp_cast(slots[[3L]], "double")
  slots[[4L]] <- share_pattern_cache(x@i, cpp_sparse_new_cache(NULL))
  assemble_sparse(slots, x@Dim, x@Dimnames, FALSE, is.logical(x@x))
}

#' An object of the Matrix package, without the validation that would download its slots
#' @param class `character(1)`.
#' @param matrix A matrix, for the `Dim` and `Dimnames`.
#' @param ... gpuR vectors: the other slots.
#' @noRd
new_ordinary_matrix <- function(class, matrix, ...) {
  result <- new(getClass(class, where = asNamespace("Matrix")))
  shape <- list(Dim = dim(matrix), Dimnames = dimnames(matrix) %||% list(NULL, NULL))
  slots <- c(shape, remove_device_classes(list(...)))
  for (name in names(slots)) attr(result, name) <- slots[[name]]
  result
}

#' @param x A gpuR matrix or a base R one.
#' @noRd
new_ordinary_dense <- function(x) {
  values <- new_gpu_object(cpp_recycle(x, length(x)), "gpu")
  new_ordinary_matrix(if (is.logical(x)) "lgeMatrix" else "dgeMatrix", x, x = values)
}

#' @param matrix A gpuSparse.
#' @param is_symmetric `logical(1)`. Whether to keep only the upper triangle, in a dsCMatrix.
#' @return `NULL` if the matrix has too many entries.
#' @noRd
new_ordinary_csparse <- function(matrix, is_symmetric) {
  matrix <- compress_margin(matrix, 2L)
  if (is_symmetric) {
    is_upper <- matrix@indices <= get_entry_subscripts(matrix, 2L)
    matrix <- replace_sparse_slots(matrix, cpp_sparse_filter(matrix, is_upper))
  }
  if (is.double(matrix@starts)) {
    return(NULL)
  }
  class <- if (is_symmetric) "dsCMatrix" else if (is_mask(matrix)) "lgCMatrix" else "dgCMatrix"
  result <- new_ordinary_matrix(class, matrix, p = matrix@p, i = matrix@i, x = matrix@x)
  share_pattern_cache(result@i, matrix@derived)
  result
}
