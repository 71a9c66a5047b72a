#' Count platforms and devices
#'
#' A platform is one vendor's OpenCL driver. With no driver the counts are 0, which is not an error.
#'
#' @param platform_idx `integer(1)`: a platform, from 1. For the counts, `NULL` means all.
#' @return `platformInfo()` returns a list of `platformName`, `platformVendor`, `platformVersion`
#'   and `platformExtensions` (a character vector). The others return a number.
#' @seealso [listContexts()], [gpuDiagnose()]
#' @examples
#' detectPlatforms()
#' detectGPUs()
#' detectCPUs()
#' @examplesIf detectPlatforms() > 0
#' platformInfo(1)
#' @export
detectPlatforms <- function() {
  as.double(length(cpp_list_platforms()))
}

#' @rdname detectPlatforms
#' @export
detectGPUs <- function(platform_idx = NULL) {
  count_devices("gpu", platform_idx)
}

#' @rdname detectPlatforms
#' @export
detectCPUs <- function(platform_idx = NULL) {
  count_devices("cpu", platform_idx)
}

#' @rdname detectPlatforms
#' @export
platformInfo <- function(platform_idx = 1L) {
  platform <- cpp_list_platforms()[[as_platform_index(platform_idx)]]
  platform$platformExtensions <- split_words(platform$platformExtensions)
  platform
}

#' Properties of a device
#'
#' @param device_idx,gpu_idx `NULL` or 1, since a context has one device.
#' @param context_idx `integer(1)`: a context of [listContexts()].
#' @param severity Ignored: a device without double precision is always an error.
#' @return
#' * `gpuInfo()`, `cpuInfo()`: a list of `deviceName`, `deviceVendor`, `numberOfCores` (compute
#'   units), `maxWorkGroupSize`, `maxWorkItemDim`, `maxWorkItemSizes`, `deviceMemory` (bytes),
#'   `clockFreq` (MHz), `localMem`, `maxAllocatableMem` (bytes), `available` (`"yes"` or `"no"`),
#'   `deviceExtensions` and `double_support`. A device of another type is an error.
#' * `deviceType()`: `"gpu"`, `"cpu"`, `"accelerator"` or `"other"`.
#' * `deviceHasDouble()`: `TRUE` or `FALSE`.
#' * `assert_has_double()`: `NULL`, invisibly, or an error of class `gpuR_type_error`.
#' @examplesIf nrow(listContexts()) > 0
#' deviceType()
#' deviceHasDouble()
#' if (deviceHasDouble()) assert_has_double()
#' if (deviceType() == "gpu") str(gpuInfo())
#' if (deviceType() == "cpu") str(cpuInfo())
#' @export
gpuInfo <- function(device_idx = NULL, context_idx = currentContext()) {
  get_device_properties("gpu", device_idx, context_idx)
}

#' @rdname gpuInfo
#' @export
cpuInfo <- function(device_idx = NULL, context_idx = currentContext()) {
  get_device_properties("cpu", device_idx, context_idx)
}

#' @rdname gpuInfo
#' @export
deviceType <- function(device_idx = NULL, context_idx = currentContext()) {
  find_device(device_idx, context_idx)$type
}

#' @rdname gpuInfo
#' @export
deviceHasDouble <- function(gpu_idx = currentDevice()$device_index,
                            context_idx = currentContext()) {
  find_device(gpu_idx, context_idx, "gpu_idx")$has_double
}

#' @rdname gpuInfo
#' @export
assert_has_double <- function(device_idx = NULL, context_idx = currentContext(),
                              severity = getOption("assertive.severity", "stop")) {
  device <- find_device(device_idx, context_idx)
  if (!device$has_double) {
    abort(
      "type_error", device$name, " has no double precision. ",
      "Use type = \"float\", or select another device with setContext()."
    )
  }
  invisible()
}

#' @param type A string: a type of device.
#' @param platform_idx `NULL`, or the user's choice of platform.
#' @noRd
count_devices <- function(type, platform_idx) {
  devices <- cpp_list_devices()
  has_type <- pluck_field(devices, "type", "") == type
  if (is.null(platform_idx)) {
    return(as.double(sum(has_type)))
  }
  sum(has_type & pluck_field(devices, "platform", 0L) == as_platform_index(platform_idx))
}

#' @param platform_idx Any value: the user's choice of platform.
#' @noRd
as_platform_index <- function(platform_idx) {
  index <- as_id(platform_idx, "platform_idx")
  count <- detectPlatforms()
  if (count == 0) {
    abort("no_device", "no OpenCL platform was found.\n", cpp_get_no_device_advice())
  }
  if (index > count) {
    abort("argument_error", "there is no platform ", index, ": the last is ", count, ".")
  }
  index
}

#' @param device_idx,context_idx Any values: the user's choice of device.
#' @param name A string: the caller's name for `device_idx`.
#' @noRd
find_device <- function(device_idx, context_idx, name = "device_idx") {
  if (!is.null(device_idx) && as_id(device_idx, name) != 1L) {
    abort(
      "argument_error", "`", name, "` is ", device_idx, ", but a context has one device. ",
      "Choose the device with `context_idx`."
    )
  }
  cpp_describe_context(as_id(context_idx, "context_idx"))
}

#' @param type A string: the type that the device must have.
#' @param device_idx,context_idx Any values: the user's choice of device.
#' @noRd
get_device_properties <- function(type, device_idx, context_idx) {
  device <- find_device(device_idx, context_idx)
  if (device$type != type) {
    abort(
      "context_error", "context ", context_idx, ", ", device$name, ", has type \"", device$type,
      "\", not \"", type, "\". Choose `context_idx` from listContexts()."
    )
  }
  list(
    deviceName = device$name,
    deviceVendor = device$vendor,
    numberOfCores = device$compute_units,
    maxWorkGroupSize = device$max_work_group,
    maxWorkItemDim = as.double(length(device$max_work_items)),
    maxWorkItemSizes = device$max_work_items,
    deviceMemory = device$global_memory,
    clockFreq = device$clock_mhz,
    localMem = device$local_memory,
    maxAllocatableMem = device$max_allocation,
    available = if (device$available) "yes" else "no",
    deviceExtensions = split_words(device$extensions),
    double_support = device$has_double
  )
}

#' @param words A string.
#' @noRd
split_words <- function(words) {
  strsplit(words, " +")[[1L]]
}
