#' Explain which devices were found, and why others were not
#'
#' Shows where gpuR looked for OpenCL drivers, what it found, why each failing driver was skipped
#' and what to do about it. It works on a machine with no driver. Put its output in a bug report.
#'
#' The search runs once, when a session first needs a device, so restart R after a fix.
#' `vignette("installation", package = "gpuR")` lists its order, and the variables that control it.
#'
#' @param x The value of `gpuDiagnose()`.
#' @param ... Ignored.
#' @return A list of class `gpuDiagnosis`, which prints as a report:
#' * `system`: a string with the versions of gpuR, R and the operating system.
#' * `variables`: the environment variables that are set and affect the search.
#' * `search`: a data frame with a row per step. Its columns are `source`, `library`, `outcome`
#'   (`"found"`, `"absent"` or `"skipped"`), `detail` and `fix`.
#' * `devices`: [listContexts()], with the columns `driver`, `memory` (bytes), `double`, `available`
#'   and `current`.
#' * `notes`: a character vector with one message for each device that failed its self-test, and
#'   for each fallback from a tuned kernel to a portable one in this session.
#' * `advice`: a character vector that says what to do if no device is usable.
#' @seealso [gpuCheck()], which tests the device's results.
#' @examples
#' gpuDiagnose()
#' @export
gpuDiagnose <- function() {
  current <- tryCatch(currentContext(), gpuR_no_device = function(condition) 0L)
  devices <- cpp_list_devices()
  variables <- Sys.getenv(driver_search_variables, unset = NA)
  columns <- c("source", "library", "outcome", "detail", "fix")
  steps <- matrix(cpp_get_search_log(), ncol = 5L, byrow = TRUE, dimnames = list(NULL, columns))
  notes <- lapply(devices, function(device) sprintf("%s: %s", device$name, device$notes))
  diagnosis <- list(
    system = sprintf(
      "gpuR %s, R %s, %s", utils::packageVersion("gpuR"), getRversion(), R.version$platform
    ),
    variables = variables[!is.na(variables)],
    search = as.data.frame(steps),
    devices = cbind(
      listContexts(),
      driver = pluck_field(devices, "driver", ""),
      memory = pluck_field(devices, "global_memory", 0),
      double = pluck_field(devices, "has_double", NA),
      available = pluck_field(devices, "available", NA),
      current = seq_along(devices) == current
    ),
    notes = as.character(unlist(notes)),
    advice = if (current == 0L) strsplit(cpp_get_no_device_advice(), "\n")[[1L]] else character()
  )
  structure(diagnosis, class = "gpuDiagnosis")
}

driver_search_variables <- c(
  "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH", "GPUR_OPENCL_LOADER",
  "CONDA_PREFIX", "ROCM_PATH", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "POCL_DEVICES",
  "RUSTICL_ENABLE", "GPUR_SELF_TEST", "GPUR_LAUNCH_SECONDS"
)

#' @rdname gpuDiagnose
#' @export
print.gpuDiagnosis <- function(x, ...) {
  format_section <- function(title, lines) if (length(lines) > 0L) c("", title, paste0("  ", lines))
  writeLines(c(
    x$system,
    format_section("Variables", sprintf("%s=%s", names(x$variables), x$variables)),
    format_section("Search", format_search_log(x$search)),
    format_section("Devices (* is current)", format_devices(x$devices)),
    format_section("Notes", x$notes),
    format_section("No usable device", strwrap(x$advice, exdent = 2L))
  ))
  invisible(x)
}

#' @param search A data frame: the `search` of a diagnosis.
#' @noRd
format_search_log <- function(search) {
  format_nonempty <- function(format, values) replace(sprintf(format, values), !nzchar(values), "")
  sprintf(
    "%-8s %s%s: %s%s", search$outcome, search$source, format_nonempty(" (%s)", search$library),
    search$detail, format_nonempty("\n           Fix: %s", search$fix)
  )
}

#' @param devices A data frame: the `devices` of a diagnosis.
#' @noRd
format_devices <- function(devices) {
  sprintf(
    "%s %d  %s: %s, %.1f GiB, %s, driver %s%s", c(" ", "*")[devices$current + 1L], devices$context,
    devices$device, devices$device_type, devices$memory / 2^30,
    c("no double", "double")[devices$double + 1L], devices$driver,
    c(", unavailable", "")[devices$available + 1L]
  )
}
