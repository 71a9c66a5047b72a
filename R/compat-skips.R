#' Skip tests that need a kind of device
#'
#' For the testthat suites of packages that use gpuR. Each skips the current test if the machine
#' lacks the following.
#'
#' * `has_gpu_skip()`, `has_cpu_skip()`: a device of that type.
#' * `has_multiple_gpu_skip()`: two GPUs.
#' * `has_double_skip()`: double precision on the current device.
#' * `has_multiple_double_skip()`: two GPUs with double precision.
#' * `pocl_check()`: a first platform other than PoCL 0.15 or older.
#' * `set_device_context()`: a device of `type`. It makes the first one current, unless the current
#'   device has that type already.
#'
#' @param type `character(1)`. `"gpu"`, `"cpu"` or `"accelerator"`.
#' @return `set_device_context()` returns the context that was current, for [setContext()] to
#'   restore. The others return `NULL`, invisibly.
#' @examplesIf requireNamespace("testthat", quietly = TRUE)
#' testthat::test_that("the CPU can be chosen", {
#'   has_cpu_skip()
#'   previous <- set_device_context("cpu")
#'   testthat::expect_identical(deviceType(), "cpu")
#'   setContext(previous)
#' })
#' @export
has_gpu_skip <- function() {
  skip_unless(length(list_usable_contexts("gpu")) > 0L, "No GPU")
}

#' @rdname has_gpu_skip
#' @export
has_cpu_skip <- function() {
  skip_unless(length(list_usable_contexts("cpu")) > 0L, "No CPU device")
}

#' @rdname has_gpu_skip
#' @export
has_multiple_gpu_skip <- function() {
  skip_unless(length(list_usable_contexts("gpu")) > 1L, "Fewer than two GPUs")
}

#' @rdname has_gpu_skip
#' @export
has_double_skip <- function() {
  has_double <- tryCatch(deviceHasDouble(), gpuR_no_device = function(condition) FALSE)
  skip_unless(has_double, "No double precision on the current device")
}

#' @rdname has_gpu_skip
#' @export
has_multiple_double_skip <- function() {
  has_double <- pluck_field(cpp_list_devices()[list_usable_contexts("gpu")], "has_double", NA)
  skip_unless(sum(has_double) > 1L, "Fewer than two GPUs with double precision")
}

#' @rdname has_gpu_skip
#' @export
pocl_check <- function() {
  version <- if (detectPlatforms() > 0) platformInfo(1L)$platformVersion else ""
  is_old <- grepl("pocl 0\\.([0-9]|1[0-5])\\b", version, ignore.case = TRUE)
  skip_unless(!is_old, "PoCL is 0.15 or older")
}

#' @rdname has_gpu_skip
#' @export
set_device_context <- function(type) {
  if (!is.character(type) || !isTRUE(type %in% c("gpu", "cpu", "accelerator"))) {
    actual <- deparse(type, nlines = 1L)
    abort("argument_error", '`type` must be "gpu", "cpu" or "accelerator", not ', actual, ".")
  }
  contexts <- list_usable_contexts(type)
  skip_unless(length(contexts) > 0L, paste("No device of type", type))
  previous <- currentContext()
  if (!previous %in% contexts) setContext(contexts[[1L]])
  previous
}

#' @param type `character(1)`. A device type.
#' @noRd
list_usable_contexts <- function(type) {
  devices <- cpp_list_devices()
  which(pluck_field(devices, "type", "") == type & pluck_field(devices, "available", NA))
}

#' @param condition `logical(1)`.
#' @param reason `character(1)`.
#' @noRd
skip_unless <- function(condition, reason) {
  if (!condition) testthat::skip(reason)
  invisible()
}
