# Computes one routed call on the device. Its operands have a gpuR class only during that call.

unsupported_argument_reason <- "the device does not support the class or type of an argument"

#' Computes the call of a router on the device, if it should and can go there
#'
#' The router must call this directly.
#' @param name `character(1)`. A row of `routes`.
#' @param first Any value. The operand that R dispatches on.
#' @param supplied_arguments `list` or `NULL`. A missing one in `...` is the empty symbol. They are
#'   not evaluated if `first` has a method, which may not evaluate them either.
#' @return `logical(1)`. If `TRUE`, `take_device_result()` returns the value.
#' @noRd
try_device <- function(name, first, supplied_arguments) {
  state <- offload_state
  route <- routes[[name]]
  # The arguments may contain routed calls, which are no part of this one.
  is_plain <- state$is_routing && (is_plain_operand(first, route) || is_routed_matrix(first, route))
  arguments <- if (is_plain) with_router_call(force(supplied_arguments))
  frame_number <- sys.parent()
  reason <- NA_character_
  span <- if (!is.null(state$observer)) state$observer(route, frame_number, cpp_get_clock())
  if (!is.null(span)) on.exit(span$router_reason <- reason)
  reason <- if (!state$is_routing) {
    "outside with_gpu()"
  } else if (is.null(arguments)) {
    unsupported_argument_reason
  } else {
    route_arguments(route, arguments, frame_number)
  }
  is.na(reason)
}

# A device equivalent with side effects returns a function, which has them once it has succeeded.
take_device_result <- function() {
  result <- offload_state$result
  offload_state$result <- NULL
  if (is.function(result)) result() else result
}

#' Whether R's default method, or one that the device equivalent covers, receives an operand
#' @param x Any value.
#' @param route `list`. A row of `routes`.
#' @noRd
is_plain_operand <- function(x, route) {
  if (!is.object(x)) {
    accepts_any_rank <- route$tier != "heavy" || "array" %in% route$classes
    return(is.null(x) || if (accepts_any_rank) cpp_is_supported_array(x) else cpp_is_supported(x))
  }
  class_names <- oldClass(x)
  if (base::identical(class_names, c("ordered", "factor"))) class_names <- "factor"
  if (all(class_names %in% c("mts", "ts", "matrix", "array"))) {
    class_names <- class_names[class_names == "ts"]
  }
  is_plain_column <- function(column) is.numeric(column) && is.null(attributes(column))
  length(class_names) == 1L && class_names %in% route$classes &&
    (class_names != "data.frame" || all(vapply(x, is_plain_column, NA)))
}

#' Runs a call on the device and returns `NA`, or returns why it must run on the host
#' @inheritParams is_plain_operand
#' @param arguments `list`. As for `try_device()`.
#' @param frame_number `integer(1)`. That of the router.
#' @noRd
route_arguments <- function(route, arguments, frame_number) {
  state <- offload_state
  indices <- find_operand_indices(route, arguments)
  operands <- arguments[indices]
  residency <- cpp_get_residencies(operands)
  if (anyNA(residency)) {
    if (any(vapply(operands, is_routed_matrix, NA, route))) {
      return(route_matrix_call(route, arguments, indices, frame_number))
    }
    if (!all(vapply(operands, is_plain_operand, NA, route))) {
      return(unsupported_argument_reason)
    }
    arguments[indices] <- lapply(operands, function(x) if (is.data.frame(x)) as.matrix(x) else x)
    operands <- lapply(arguments[indices], get_operand_values)
    residency <- cpp_get_residencies(lapply(operands, base::unclass))
  }
  work <- route$measure(operands, arguments)
  if (isTRUE(work$is_deferred)) {
    activate_routers()
    return("uploaded by its first heavy use")
  }
  reason <- find_host_reason(route, work, operands, residency)
  if (!is.na(reason)) {
    return(reason)
  }
  # A loop over single elements of a device array is faster after one download.
  if (max(work$elements, work$flops) >= min(state$light_length, 1024)) count_hit() else count_miss()
  compute_on_device(route, arguments, indices, frame_number)
}

#' The array that holds the values of a QR decomposition or of a matrix of the Matrix package
#' @param x An operand.
#' @noRd
get_operand_values <- function(x) if (is.list(x)) x$qr else if (isS4(x)) x@x else x

#' The indices of the operands among the arguments, in the order of the parameters
#' @inheritParams route_arguments
#' @noRd
find_operand_indices <- function(route, arguments) {
  switch(route$operands[1L],
    ..1 = 1L,
    ... = seq_along(arguments),
    seq_along(arguments)[names(arguments) %in% route$operands]
  )
}

#' Stores the result of a call in `offload_state` and returns `NA`, or returns why it failed
#'
#' R's function repeats a call that fails or warns here, and so signals its own conditions.
#' @inheritParams route_arguments
#' @param indices `integer`. The indices of the operands.
#' @noRd
compute_on_device <- function(route, arguments, indices, frame_number) {
  result <- tryCatch(
    with_default_options({
      if (!is.null(route$prepare)) arguments <- route$prepare(arguments, frame_number)
      value <- if (!is.null(arguments)) {
        call_device_equivalent(route, add_device_classes(arguments, indices))
      }
      may_warn <- length(arguments) >= route$warning_arity || is.integer(value)
      if (may_warn && isS4(value)) cpp_synchronize(list(value))
      remove_device_classes(value)
    }),
    error = identity, warning = identity
  )
  warnings <- attr(result, "offload_warnings", TRUE)
  if (!is.null(warnings)) attr(result, "offload_warnings") <- NULL
  for (condition in warnings) warning(condition)
  if (inherits(result, "condition")) {
    return(conditionMessage(result))
  }
  if (is.null(result)) {
    return("the device does not support these arguments")
  }
  offload_state$result <- result
  NA_character_
}

#' Evaluates `code` in double precision and with downloads allowed, whatever the user's options
#' @param code An expression.
#' @noRd
with_default_options <- function(code) {
  settings <- .Options
  if (!is.null(settings$gpuR.download) || !base::identical(settings$gpuR.default.type, "double")) {
    old_options <- options(gpuR.default.type = "double", gpuR.download = "allow")
    on.exit(options(old_options))
  }
  code
}

#' @inheritParams route_arguments
#' @noRd
call_device_equivalent <- function(route, arguments) {
  call <- c(list(as.name(route$device)), arguments)
  # The values stay out of the call, which the C++ code may inspect or a condition may keep.
  for (k in seq_along(arguments)) {
    if (is_empty_argument(arguments[[k]])) next
    # R's dispatch on an S4 object would evaluate a name or a call a second time.
    if (is.language(arguments[[k]])) {
      return(NULL)
    }
    call[[k + 1L]] <- call("[[", quote(arguments), k)
  }
  eval(as.call(call))
}

#' Makes gpuR objects of the operands that are not scalars, factors or S4 objects
#' @inheritParams compute_on_device
#' @noRd
add_device_classes <- function(arguments, indices) {
  for (k in indices) {
    x <- arguments[[k]]
    if (is.factor(x) || isS4(x)) next
    if (is.list(x)) {
      arguments[[k]]$qr <- cpp_make_offload_operand(x$qr)
    } else if (is.object(x)) {
      values <- cpp_make_offload_operand(base::unclass(x))
      arguments[[k]] <- new_gpu_dist(values, values)
    } else if (length(x) > 1L) {
      arguments[[k]] <- cpp_make_offload_operand(x)
    }
  }
  arguments
}

#' Replaces the gpuR objects in a result by ordinary values
#'
#' An array stays on the device, as an unclassed vector that is downloaded when it is read.
#' @param x Any value.
#' @noRd
remove_device_classes <- function(x) {
  if (is.list(x)) {
    for (k in seq_along(x)) {
      if (cpp_contains_gpu_array(.subset2(x, k))) x[[k]] <- remove_device_classes(.subset2(x, k))
    }
    x
  } else if (is_gpu_dist(x)) {
    base::`oldClass<-`(remove_device_classes(unwrap_dist(x)), "dist")
  } else if (!cpp_is_device(x) || is.factor(x)) {
    x
  } else if (length(x) <= 1L) {
    to_host(x)
  } else {
    cpp_make_offload_result(x)
  }
}
