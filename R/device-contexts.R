#' Choose the device
#'
#' Each OpenCL device has one context, numbered from 1. New objects go to the current context. It
#' starts as the best device: a discrete GPU, else an integrated one, else a CPU, else any other.
#' A vendor's own driver ranks before a generic one, such as OpenCLOn12 or rusticl. Next come double
#' precision and then memory size. A device that fails its self-test is never used.
#'
#' An object stays on the context where it was created, and is computed there whichever context is
#' current. Operands from two contexts are an error.
#'
#' @param id `integer(1)`: a context, as in the first column of `listContexts()`.
#' @return
#' * `listContexts()`: a data frame with a row per device, and none if there is no device. Its
#'   columns are `context`, `platform`, `platform_index` (from 0), `device`, `device_index` (always
#'   0, as a context has one device) and `device_type`.
#' * `currentContext()`: an integer.
#' * `setContext()`: `NULL`, invisibly.
#' * `currentDevice()`: a list of `device` (its name), `device_index` (always 1) and `device_type`.
#' * `currentPlatform()`: a list of `platform` and `platform_index` (from 1).
#'
#' With no device, all but `listContexts()` raise an error of class `gpuR_no_device`.
#' @seealso [gpuInfo()] for a device's properties, and [gpuDiagnose()] if one is missing.
#' @examples
#' listContexts()
#' @examplesIf nrow(listContexts()) > 0
#' previous <- currentContext()
#' setContext(1)
#' currentDevice()
#' currentPlatform()
#' setContext(previous)
#' @export
listContexts <- function() {
  devices <- cpp_list_devices()
  platform <- pluck_field(devices, "platform", 0L)
  data.frame(
    context = seq_along(devices),
    platform = format_platform_labels()[platform],
    platform_index = platform - 1L,
    device = pluck_field(devices, "name", ""),
    device_index = integer(length(devices)),
    device_type = pluck_field(devices, "type", "")
  )
}

#' @rdname listContexts
#' @export
currentContext <- function() {
  cpp_get_context()
}

#' @rdname listContexts
#' @export
setContext <- function(id = 1L) {
  cpp_set_context(as_id(id, "id"))
  invisible()
}

#' @rdname listContexts
#' @export
currentDevice <- function() {
  device <- cpp_describe_context(currentContext())
  list(device = device$name, device_index = 1L, device_type = device$type)
}

#' @rdname listContexts
#' @export
currentPlatform <- function() {
  platform <- cpp_describe_context(currentContext())$platform
  list(platform = format_platform_labels()[[platform]], platform_index = platform)
}

format_platform_labels <- function() {
  vapply(cpp_list_platforms(), function(p) paste0(p$platformVendor, ": ", p$platformVersion), "")
}

#' One field of each of several records
#' @param records A list of lists.
#' @param name A string.
#' @param prototype A value of the field's type and length.
#' @noRd
pluck_field <- function(records, name, prototype) {
  vapply(records, `[[`, prototype, name)
}
