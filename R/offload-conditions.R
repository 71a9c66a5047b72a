# A router adds frames to the call stack, which must not appear in the call of a condition.

#' Signals a warning or an error again with another call, in place of the original
#' @param condition `condition`.
#' @param call `call` or `NULL`.
#' @noRd
resignal_with_call <- function(condition, call) {
  condition["call"] <- list(call)
  if (inherits(condition, "error")) stop(condition)
  warning(condition)
  tryInvokeRestart("muffleWarning")
}

#' Evaluates `expr`, attributing the conditions that `force_code()` would report to the caller of a
#' frame
#' @param frame_number `integer(1)`.
#' @param expr An expression.
#' @noRd
with_caller_as_call <- function(frame_number, expr) {
  force(frame_number)
  repair_call <- function(condition) {
    if (is_forcing_call(conditionCall(condition))) {
      resignal_with_call(condition, if (frame_number > 1L) get_frame_call(frame_number - 1L))
    }
  }
  withCallingHandlers(expr, error = repair_call, warning = repair_call)
}

is_forcing_call <- function(call) base::identical(call, quote(withVisible(offloaded_code)))

#' The call of a frame, without the source reference that `sys.call()` adds
#' @param frame_number `integer(1)`.
#' @noRd
get_frame_call <- function(frame_number) `attr<-`(sys.call(frame_number), "srcref", NULL)

#' Evaluates `code` for a router, and restores the user's call in its warnings and errors
#' @param code An expression.
#' @noRd
with_router_call <- function(code) {
  withCallingHandlers(code, error = repair_router_call, warning = repair_router_call)
}

#' The handler of `with_router_call()`
#'
#' It finds the router on the call stack. A closure over the router's frame would keep a reference
#' to the operands, and so make R copy them at the next assignment.
#' @param condition `condition`.
#' @noRd
repair_router_call <- function(condition) {
  call <- conditionCall(condition)
  frame_number <- if (is.call(call)) find_router_frame() else 0L
  if (frame_number == 0L) {
    return()
  }
  user_call <- get_frame_call(frame_number)
  if (is.primitive(call[[1L]]) || any(vapply(forwarding_calls, base::identical, NA, call))) {
    resignal_with_call(condition, user_call)
  } else if (is_forwarded_method_call(call)) {
    user_call[[1L]] <- call[[1L]]
    resignal_with_call(condition, user_call)
  }
}

#' The frame number of the innermost router that is running, or 0
#' @noRd
find_router_frame <- function() {
  for (frame_number in rev(seq_len(sys.nframe()))) {
    callee <- sys.function(frame_number)
    if (is_primitive_router(callee)) {
      return(frame_number)
    }
    if (base::identical(callee, try_device)) {
      return(sys.parents()[frame_number])
    }
  }
  0L
}

# The calls in which a router reaches a primitive, or evaluates the user's arguments.
forwarding_calls <- expression(
  call_primitive(...), withVisible(offloaded_subscript), list_dots(...), list_arguments(...),
  force(supplied_arguments), do.call(`(`, list(expr), envir = parent.frame())
)

#' Whether `call` is that of a method to which a router's primitive has dispatched
#' @param call `call`.
#' @noRd
is_forwarded_method_call <- function(call) {
  calls <- lapply(seq_len(sys.nframe()), get_frame_call)
  index <- Position(function(other) base::identical(other, call), calls, right = TRUE, nomatch = 0L)
  index > 1L && base::identical(calls[[index - 1L]], forwarding_calls[[1L]]) &&
    base::identical(as.list(call)[-1L], list(quote(...)))
}
