# The sizes, work, arguments and device equivalents of the routed functions that need their own.

count_outer_elements <- function(X, Y) cpp_count_elements(X, NULL) * cpp_count_elements(Y, NULL)

count_fit_elements <- function(x, y) cpp_count_elements(x, y)

# R repeats a single value as fast as it could be downloaded. The counts are not evaluated yet.
count_rep_elements <- function(...) {
  count <- if (missing(..1)) 0 else cpp_count_elements(..1, NULL)
  if (count > 1) count * count else 0
}

count_subscript_elements <- function(...) {
  if (!missing(..1) && isS4(..1)) {
    return(cpp_count_elements(..1, NULL))
  }
  count <- if (missing(..1) || is.object(..1)) 0 else cpp_count_elements(..1, NULL)
  is_large <- count >= offload_state$light_length
  if (is_large && cpp_get_residencies(list(..1)) %in% 2L) {
    return(count)
  }
  # Repeated rows or columns can make a large result from a small matrix.
  is_candidate <- is_large || count > 1 && is.matrix(..1) && (missing(..2) || missing(..3))
  if (is_candidate) measure_subscripts(list(..1), with_router_call(list_dots(...)))$elements else 0
}

measure_subscripts <- function(operands, arguments) {
  x <- operands[[1L]]
  subscripts <- arguments[-1L]
  subscripts[c("drop", "value")] <- NULL
  extents <- if (length(subscripts) == 1L) length(x) else dim(x)
  count <- as.double(length(extents) == length(subscripts))
  for (k in seq_len(count * length(extents))) {
    is_dense <- is_empty_argument(subscripts[[k]]) || selects_most(subscripts[[k]])
    count <- count * if (is_dense) extents[k] else length(subscripts[[k]])
  }
  describe_work(count)
}

#' Whether a subscript is a mask or an exclusion
#' @param i Any value.
#' @noRd
selects_most <- function(i) {
  is.logical(i) || is.numeric(i) && !is.object(i) && !cpp_is_device(i) && isTRUE(i[1L] < 0)
}

measure_matrix <- function(operands, arguments) {
  data <- arguments$data
  count <- cpp_count_matrix_elements(data, arguments$nrow, arguments$ncol)
  is_host_copy <- count == length(data) && cpp_get_residencies(list(data)) != 2L
  c(describe_work(count), is_deferred = length(data) <= 1L || is_host_copy)
}

measure_as_matrix <- function(operands, arguments) {
  x <- operands[[1L]]
  is_host_copy <- !is.object(x) && cpp_get_residencies(list(x)) != 2L
  c(describe_work(length(x)), is_deferred = is.matrix(x) || is_host_copy)
}

measure_diag <- function(operands, arguments) {
  x <- arguments$x
  describe_work(if (is.matrix(x)) min(dim(x)) else cpp_count_diag_elements(x, arguments$nrow))
}

measure_rep <- function(operands, arguments) {
  is_count <- vapply(arguments[-1L], function(x) is.numeric(x) && isTRUE(x >= 0), NA)
  describe_work(length(operands[[1L]]) * prod(unlist(arguments[-1L][is_count])))
}

# Each function below takes the arguments of a call and its frame number, and returns the arguments
# for the device equivalent, or NULL.

# The device methods would pass a gpuR object to any function but R's own.
resolve_function_argument <- function(arguments, frame_number) {
  f <- arguments$FUN
  if (is.null(f) || base::identical(f, "*")) {
    return(arguments)
  }
  name <- find_route_name(match_function_argument(f, frame_number))
  if (!is.null(name)) `[[<-`(arguments, "FUN", get_standard_function(name))
}

# `f`, or the function that it names for the caller of a router.
match_function_argument <- function(f, frame_number) {
  is_name <- is.character(f) && length(f) == 1L && nzchar(f)
  if (is_name) get0(f, sys.frame(sys.parents()[frame_number]), mode = "function") else f
}

name_bound_arguments <- function(arguments, frame_number) {
  frame <- sys.frame(frame_number)
  expressions <- as.list(do.call(substitute, list(quote(list(...)), frame)))[-1L]
  indices <- seq_along(expressions)
  argument_names <- names(arguments) %||% character(length(arguments))
  argument_names[indices] <-
    get_argument_names(expressions, arguments[indices], frame$deparse.level)
  `names<-`(arguments, argument_names)
}

# The device generates the result from the shape, so `x` need not be uploaded.
keep_only_shape <- function(arguments, frame_number) {
  x <- arguments$x
  if (is.matrix(x) && length(arguments) == 1L + !is.null(arguments$diag)) {
    arguments$x <- cpp_remove_class(gpuMatrix(FALSE, nrow(x), ncol(x)))
    arguments
  }
}

add_matched_call <- function(arguments, frame_number) {
  caller <- sys.frame(sys.parents()[frame_number])
  call <- match.call(sys.function(frame_number), sys.call(frame_number), envir = caller)
  c(arguments, list(call = list(call)))
}

offload_as_matrix <- function(x, ...) if (is_gpu_dist(x)) as.matrix(x) else as_column_matrix(x)

offload_matrix <- function(data, nrow, ncol, byrow = FALSE, dimnames = NULL) {
  rows <- if (missing(nrow)) NA else nrow
  # With no extent, gpuMatrix() would keep the shape of a matrix.
  cols <- if (!missing(ncol)) ncol else if (missing(nrow)) 1L else NA
  is_valid <- (missing(nrow) || !anyNA(nrow)) && (missing(ncol) || !anyNA(ncol))
  if (is_valid) gpuMatrix(data, rows, cols, byrow = byrow, dimnames = dimnames)
}

offload_diag <- function(x = 1, nrow, ncol, names = TRUE) {
  shape <- c(if (!missing(nrow)) list(nrow = nrow), if (!missing(ncol)) list(ncol = ncol))
  if (!is.matrix(x) && !is.null(base::names(x))) {
    return(NULL)
  }
  if (length(x) == 1L && is.null(shape)) {
    return(if (missing(names)) diag(gpuVector(1), x[[1L]]))
  }
  call_with_args(diag, c(list(cpp_make_offload_operand(x), names = names), shape))
}

offload_dist <- function(x, method = "euclidean", ..., call) {
  if (!is.na(pmatch(method[1L], distance_metrics))) {
    `attr<-`(remove_device_classes(dist(x, method, ...)), "call", call[[1L]])
  }
}
