# The R side of src/bridge/deferred_warnings.h: warnings about element values, which are signalled
# when a lazy result is read.

#' Signals base R's warnings, in the session's language; the C++ code calls this
#' @param messages `character`. Untranslated messages.
#' @noRd
signal_deferred_warnings <- function(messages) {
  # An error has a prefix, and a suppressed warning of the same operation is empty.
  is_error <- startsWith(messages, "Error: ")
  for (message in messages[!is_error & nzchar(messages)]) warn(gettext(message, domain = "R"))
  if (any(is_error)) {
    reason <- sub("^Error: ", "", messages[is_error][1L])
    abort("evaluation_error", reason, ", for some element of a gpuFunction()")
  }
}

#' `sys.calls()` for the C++ code, which has no frame of its own
#' @noRd
get_call_stack <- function() sys.calls()

#' Whether a warning signalled here would be muffled before it reached a user's handler
#'
#' R has no public interface to its handler stack, so this reads the call stack, innermost first.
#' @noRd
are_warnings_suppressed <- function() {
  warning_classes <- c("simpleWarning", "warning", "condition")
  is_handled <- FALSE
  for (index in rev(seq_len(sys.nframe()))) {
    callee <- sys.function(index)
    if (base::identical(callee, suppressWarnings)) {
      if (any(sys.frame(index)$classes %in% warning_classes)) {
        return(!is_handled)
      }
    } else if (base::identical(callee, withCallingHandlers) || base::identical(callee, tryCatch)) {
      is_own_handler <-
        index > 1L && base::identical(sys.function(index - 1L), suppressWarnings)
      classes <- eval(quote(...names()), sys.frame(index))
      is_handled <- is_handled || !is_own_handler && any(classes %in% warning_classes)
    }
  }
  !is_handled && getOption("warn", 0L) < 0L
}
