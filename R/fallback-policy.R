#' Running without a device, or without double precision
#'
#' A gpuR script runs on any machine, with the same answers up to rounding. When no device can hold
#' the data, the constructors still return gpuR objects, and those are computed elsewhere:
#'
#' * With no usable OpenCL device, on the host, through base R, Matrix and stats.
#' * If the current device has no double precision, float, integer and logical data stay on it.
#'   Doubles go to another OpenCL device that has double precision, or else to the host.
#'
#' This covers dense and sparse objects, batches, views, fits, solvers, [gpuFunction()], random
#' numbers, which follow the same stream, and objects that were read from a file. The last line of
#' an object's printout says where it is. Only OpenCL kernels need a device: [gpuKernel()],
#' [custom_opencl()] and [gpuTune()]. The functions that describe the current device, such as
#' [currentContext()], raise `gpuR_no_device` if there is none.
#'
#' The first fallback in an R session signals a warning with the cause and the remedy. Its class is
#' `gpuR_fallback_warning`, and also `gpuR_no_device` if there is no device. [with_gpu()] runs its
#' code in base R, and needs no warning.
#'
#' A job that must not run slowly can set `options(gpuR.fallback = "error")`. It then gets an error
#' instead: `gpuR_no_device`, or `gpuR_type_error` for doubles on a device that has none.
#' [gpuDistribute()] passes the option to its workers.
#'
#' @section On a device without double precision:
#' Request `type = "float"` to stay on the device. Logical and integer results of float data stay
#' with it, so `(x > 3) * 2` and `ifelse(x > 3, 1, 0)` are float there.
#'
#' Integer data of your own is never narrowed to float unless you ask. `sum()`, `mean()`,
#' [colSums()], [colMeans()] and their row forms add it exactly on the device, and return doubles.
#' Other real results, such as `x / 3`, fall back. `options(gpuR.default.type = "float")` keeps
#' those on the device too.
#'
#' A call that combines objects from both locations copies its operands: to the device if they can
#' all be there, and otherwise away from it. `vclMatrix(x, type = "float")` returns doubles to the
#' device.
#'
#' @section On the host:
#' Each operation is computed at once, and takes a few times as long as in base R, plus about 100
#' microseconds. So warnings and errors about values are signalled at the call, as in base R.
#' A [gpuFunction()] with branches or loops runs as a compiled R loop. A float object
#' keeps its type: each operation is computed in double, and its result is rounded.
#' `options(gpuR.memory.limit)` and `options(gpuR.download)` do not apply. Sparse products need the
#' Matrix package.
#' @name gpuR-fallback
#' @examples
#' x <- vclMatrix(diag(2) + 1)
#' solve(x)
#'
#' old <- options(gpuR.fallback = "error")
#' try(vclVector(pi))
#' options(old)
NULL

# `handles_large_integers` is TRUE while with_exact_integers() has its own base R code for those,
# and `is_single` while a binding runs on the host with operands in single precision.
fallback_state <- list2env(
  list(handles_large_integers = FALSE, is_single = FALSE, has_warned = FALSE),
  parent = emptyenv()
)

has_usable_device <- function() {
  tryCatch(currentContext() > 0L, gpuR_no_device = function(error) FALSE)
}

#' @param x A gpuR object.
#' @noRd
is_on_host_device <- function(x) x@.context_index > length(cpp_list_devices())

#' Applies `options(gpuR.fallback)`; the C++ code calls it, as it does the next two functions
#' @param cause `character(1)`. `"no_device"`, `"no_double"` or `"large_integers"`.
#' @noRd
is_fallback_allowed <- function(cause) {
  get_choice_option("gpuR.fallback", c("host", "error")) == "host" &&
    !(cause == "large_integers" && fallback_state$handles_large_integers)
}

#' @param cause `character(1)`. As above.
#' @param detail `character(1)`. Why there is no device, or the name of the one without doubles.
#' @param target `character(1)`. The name of the device that computes instead.
#' @noRd
warn_of_fallback <- function(cause, detail, target) {
  if (fallback_state$has_warned) {
    return()
  }
  fallback_state$has_warned <- TRUE
  message <- if (cause == "no_device") {
    paste0("gpuR computes on the host, at the speed of base R, since ", detail)
  } else {
    paste0(
      detail, " has no double precision, so gpuR computes doubles on ", target, ".\n",
      if (cause == "no_double") {
        "To stay on the device, use type = \"float\" or options(gpuR.default.type = \"float\")."
      } else {
        "Float would round integers of magnitude 2^24 or more; type = \"float\" accepts that."
      }
    )
  }
  warn(
    trimws(message), "\nThis warning is shown once. options(gpuR.fallback = \"error\") makes it ",
    "an error; see ?`gpuR-fallback`.",
    class = c(if (cause == "no_device") "gpuR_no_device", "gpuR_fallback_warning")
  )
}

#' Whether a worker's warning repeats this session's one warning of a fallback; if it is that
#' warning, the session counts as warned from now on
#' @param condition A warning.
#' @noRd
is_repeated_fallback <- function(condition) {
  if (!inherits(condition, "gpuR_fallback_warning")) {
    return(FALSE)
  }
  on.exit(fallback_state$has_warned <- TRUE)
  fallback_state$has_warned
}

#' Runs `host_name()` in place of the binding `cpp_name()`, which needs a kernel and has operands on
#' the host device. It receives the binding's arguments as base R values.
#' @param symbol `character(1)`. The binding's name in the shared library.
#' @param message `character(1)`. The error, if there is no such function.
#' @return `NULL` if the binding was called directly, since only its wrapper has the arguments.
#' @noRd
run_host_binding <- function(symbol, message) {
  frame_number <- sys.nframe() - 1L
  name <- sub("^_gpuR_cpp_", "", symbol)
  wrapper <- topenv()[[paste0("cpp_", name)]]
  implementation <- topenv()[[paste0("host_", name)]]
  if (!is.function(implementation)) abort("no_device", message)
  if (!base::identical(sys.function(frame_number), wrapper)) {
    return(NULL)
  }
  arguments <- mget(names(formals(wrapper)), sys.frame(frame_number))
  host_arguments <- lapply(unname(arguments), to_host_recursive)
  was_single <- fallback_state$is_single
  on.exit(fallback_state$is_single <- was_single)
  fallback_state$is_single <- do.call(is_single_precision, as.list(list_leaves(arguments)))
  with_host_warnings(call_with_args(implementation, host_arguments))
}

#' The values in a nested list, and those of its sparse matrices
#' @param x Any value.
#' @noRd
list_leaves <- function(x) {
  if (is.list(x)) do.call(c, lapply(unname(x), list_leaves)) else list(get_container_values(x))
}

#' Evaluates base R's `code`, whose warnings become gpuR's, with the user's call
#' @param code An expression.
#' @param are_signalled `logical(1)`. `FALSE` discards them.
#' @noRd
with_host_warnings <- function(code, are_signalled = TRUE) {
  withCallingHandlers(code, simpleWarning = function(condition) {
    if (are_signalled) warn(conditionMessage(condition))
    invokeRestart("muffleWarning")
  })
}

#' An unclassed device vector on the host device, in the precision of the binding that is running;
#' `NULL` stays `NULL`
#' @param values A logical, numeric or complex vector or array.
#' @noRd
new_host_vector <- function(values) {
  if (!is.null(values)) cpp_to_host_device(values, fallback_state$is_single)
}
