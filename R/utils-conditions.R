#' Errors and warnings
#'
#' Every error that gpuR raises has the class `gpuR_error` and one that names its cause, so that
#' [tryCatch()] can distinguish them.
#'
#' | Class | Cause |
#' |---|---|
#' | `gpuR_no_device` | No OpenCL device was found; see [gpuDiagnose()] |
#' | `gpuR_out_of_memory` | An array does not fit; every object is still valid |
#' | `gpuR_context_error` | Operands are on different devices, or there is no such context |
#' | `gpuR_type_error` | The operation or the device does not support this type or class |
#' | `gpuR_precision_error` | A device without double precision would round integers to float |
#' | `gpuR_shape_error` | Dimensions or lengths do not match |
#' | `gpuR_index_error` | A subscript is not valid |
#' | `gpuR_argument_error` | Another argument or option is not valid |
#' | `gpuR_numerical_error` | A matrix is singular, indefinite or not finite; a model fit failed |
#' | `gpuR_translation_error` | [gpuFunction()] cannot translate an expression |
#' | `gpuR_evaluation_error` | R would stop in a [gpuFunction()], as at an `NA` condition |
#' | `gpuR_iteration_limit` | The loops of a [gpuFunction()] did not terminate |
#' | `gpuR_download_error` | An implicit download under `options(gpuR.download = "error")` |
#' | `gpuR_file_error` | A [matrix in a file][gpuR-files] could not be read |
#' | `gpuR_build_error` | A kernel did not build; the message has the log and the numbered source |
#' | `gpuR_driver_error` | The driver reported a failure; the message says if the device is lost |
#' | `gpuR_fork_error` | A forked process used its parent's device or cluster |
#' | `gpuR_cluster_error` | A worker has died, or a distributed matrix has no cluster |
#' | `gpuR_unsupported_error` | The function does not support a distributed matrix |
#' | `gpuR_internal_error` | A bug in gpuR |
#'
#' Its warnings have the class `gpuR_warning`, and some have an additional class:
#'
#' | Class | Cause |
#' |---|---|
#' | `gpuR_fallback_warning` | No device can hold the data; see [gpuR-fallback] |
#' | `gpuR_failed_members` | Some matrices of a batch returned `NA`; see [gpuBatch-algebra] |
#' | `gpuR_convergence_warning` | An iteration, as of [gpuCG()] or [gpuSvds()], did not converge |
#' | `gpuR_download_warning` | An implicit download under `options(gpuR.download = "warn")` |
#'
#' A condition that arises in R's own code, as in the model frame of [gpuLm()], or in your function
#' on a worker, keeps its original class.
#' @name gpuR-conditions
#' @examples
#' tryCatch(vclMatrix(letters), gpuR_type_error = conditionMessage)
NULL

#' The call by which the user's code last entered this package
#' @noRd
get_user_call <- function() {
  package <- topenv()
  get_frame_namespace <- function(frame) topenv(environment(sys.function(frame)) %||% baseenv())
  entry_frame <- NULL
  for (frame in rev(seq_len(sys.nframe()))) {
    namespace <- get_frame_namespace(frame)
    if (base::identical(namespace, package)) {
      # A mask only evaluates the user's argument, which holds the call of interest.
      if (!is.null(entry_frame) && forces_mask_argument(sys.function(frame))) break
      entry_frame <- frame
    } else if (!environmentName(namespace) %in% c("base", "methods")) {
      break
    }
  }
  as.call(lapply(sys.call(entry_frame), elide_data_argument))
}

#' Replaces data that dispatch or `do.call()` inlined in a call by a placeholder name
#'
#' A condition would otherwise keep an array alive, and download it to be printed.
#' @param part Any value.
#' @noRd
elide_data_argument <- function(part) {
  if (missing(part)) {
    return(substitute())
  }
  is_data <- !is.language(part) && !is.function(part) && (is.object(part) || length(part) > 10L)
  if (is_data) as.name(sprintf("<%s>", class(part)[1L])) else part
}

#' Signals an error; the C++ code calls this too
#' @param class `character(1)`. The full name of its class.
#' @param message `character(1)`.
#' @noRd
signal_error <- function(class, message) {
  stop(errorCondition(message, class = c(class, "gpuR_error"), call = get_user_call()))
}

#' Signals an error of class `gpuR_<cause>`
#' @param cause `character(1)`.
#' @param ... `character` or `numeric`. Parts of the message.
#' @noRd
abort <- function(cause, ...) signal_error(paste0("gpuR_", cause), paste0(...))

#' Signals a warning
#' @param ... `character` or `numeric`. Parts of the message.
#' @param class `character`. Additional classes.
#' @noRd
warn <- function(..., class = NULL) {
  warning(warningCondition(paste0(...), class = c(class, "gpuR_warning"), call = get_user_call()))
}

#' Evaluates base R's validation of arguments, and rethrows its error with class `gpuR_<cause>`
#' @param cause `character(1)`. As for `abort()`.
#' @param code An expression.
#' @noRd
with_error_class <- function(cause, code) {
  withCallingHandlers(code, simpleError = function(error) abort(cause, conditionMessage(error)))
}
