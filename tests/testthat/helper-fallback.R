# Sessions in which no device can hold the data, and calls whose results must not depend on that.

# The value of `code` in a new process that finds no OpenCL driver.
run_without_device <- function(code) {
  code <- do.call(bquote, list(substitute(code), parent.frame()))
  vendors <- withr::local_tempdir()
  result <- do.call("eval_in_subprocess", list(
    bquote(if (nrow(listContexts()) == 0L) list(.(code))),
    c(OCL_ICD_VENDORS = vendors, OCL_ICD_FILENAMES = NA)
  ))
  testthat::skip_if(is.null(result), "this system's drivers cannot be hidden")
  result[[1L]]
}

# Evaluates `calls` in order, in one environment. For each it returns the value on the host, the
# class and the location of the result, and the warnings. It runs in a subprocess too.
describe_calls <- function(calls) {
  variables <- new.env(parent = globalenv())
  download <- function(x) {
    if (inherits(x, "gpuSparse")) {
      as.matrix(x)
    } else if (is.list(x)) {
      lapply(x, download)
    } else {
      if (isS4(x)) x[] else x
    }
  }
  lapply(calls, function(code) {
    warnings <- list()
    set.seed(1)
    value <- withCallingHandlers(
      tryCatch(eval(code, variables), gpuR_error = function(error) class(error)[1L]),
      warning = function(condition) {
        warnings <<- c(warnings, list(condition))
        invokeRestart("muffleWarning")
      }
    )
    list(
      value = download(value), class = class(value)[1L], warnings = warnings,
      device = gpuR:::cpp_get_device_name(value)
    )
  })
}

# The same in a subprocess of `run`, which is run_without_device() or run_on_mask().
describe_calls_in <- function(run, calls, ...) {
  describe <- as.call(c(quote(`function`), list(formals(describe_calls)), body(describe_calls)))
  do.call(run, list(call("{", call("<-", quote(f), describe), call("f", calls)), ...))
}

pluck_results <- function(results, field) lapply(results, `[[`, field)
