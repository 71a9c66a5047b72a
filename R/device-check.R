#' Check the current device against base R
#'
#' Runs each family of kernels on small inputs, and compares the results with base R's. Use it on a
#' new device or driver, and put its report in a bug report.
#'
#' Most of the time goes to building about 100 programs, from a few seconds to minutes for each
#' type, once for each driver version. Each check is announced before it runs, so the last message
#' names the one in which a driver crashed. The state of R's random number generator is unchanged.
#'
#' @param types `character`. Some of `"float"` and `"double"`. A device without double precision
#'   skips the latter.
#' @param checks `character`. Names from the column `check` of the result, or `NULL` for all.
#' @param quiet `logical(1)`. Whether to omit the progress messages.
#' @param x The value of `gpuCheck()`.
#' @param ... Ignored.
#' @return A data frame of class `gpuCheck`, which prints as a report, with [gpuDiagnose()] as its
#'   attribute `diagnosis`. It has a row for each check and type, and the columns:
#' * `check` and `type`.
#' * `status`: `"passed"`, `"failed"` or `"skipped"`.
#' * `error`: the largest difference from base R, relative to the largest value of that result. A
#'   check fails above `1e-3` in float, and `1e-10` in double.
#' * `detail`: the message of an error, or the reason for a skip.
#' @examplesIf nrow(listContexts()) > 0
#' gpuCheck("float", "transpose")
#' @export
gpuCheck <- function(types = c("float", "double"), checks = NULL, quiet = FALSE) {
  quiet <- as_flag(quiet)
  all_checks <- list_device_checks()
  types <- as_choices(types, names(check_tolerances), "types")
  if (is.null(checks)) checks <- names(all_checks)
  checks <- as_choices(checks, names(all_checks), "checks")
  seed <- globalenv()$.Random.seed
  on.exit(restore_random_seed(seed))
  report <- expand.grid(
    check = checks, type = types, status = "skipped", error = NA_real_, detail = "",
    KEEP.OUT.ATTRS = FALSE, stringsAsFactors = FALSE
  )
  devices <- gpuDiagnose()$devices
  for (row in seq_len(nrow(report))) {
    name <- report$check[row]
    type <- report$type[row]
    if (!quiet && any(devices$current)) message("Checking ", name, " in ", type)
    result <- run_device_check(all_checks[[name]], name, type, devices[devices$current, ])
    report[row, names(result)] <- result
  }
  structure(report, class = c("gpuCheck", "data.frame"), diagnosis = gpuDiagnose())
}

check_tolerances <- c(float = 1e-3, double = 1e-10)

#' @param value Any value.
#' @param choices `character`. The valid elements.
#' @param name `character(1)`. The argument, for an error message.
#' @noRd
as_choices <- function(value, choices, name) {
  if (!is.character(value) || length(value) == 0L || !all(value %in% choices)) {
    abort("argument_error", "'", name, "' must be some of ", toString(dQuote(choices, FALSE)))
  }
  unique(value)
}

#' @param seed `integer`. An earlier `.Random.seed`, or `NULL` if there was none.
#' @noRd
restore_random_seed <- function(seed) {
  workspace <- globalenv()
  workspace$.Random.seed <- seed
  if (is.null(seed)) rm(".Random.seed", envir = workspace)
}

#' The fields of one row of the report
#' @param check A function from `list_device_checks()`.
#' @param name,type `character(1)`.
#' @param device A data frame: the current device's row of a diagnosis, or no row.
#' @noRd
run_device_check <- function(check, name, type, device) {
  if (nrow(device) == 0L) return(list(status = "failed", detail = "no usable device"))
  if (type == "double" && !device$double) return(list(detail = "no double precision"))
  if (startsWith(name, "sparse") && !requireNamespace("Matrix", quietly = TRUE)) {
    return(list(detail = "the package Matrix is not installed"))
  }
  compute <- function(backend) {
    set.seed(1L)
    lapply(check(backend), function(value) c(to_host(value)))
  }
  tryCatch(
    {
      actual <- compute(make_device_backend(type))
      error <- max(mapply(compute_relative_error, actual, compute(make_host_backend())))
      list(status = if (error <= check_tolerances[[type]]) "passed" else "failed", error = error)
    },
    error = function(error) {
      list(status = "failed", detail = substr(conditionMessage(error), 1L, 600L))
    }
  )
}

#' @param actual,expected Atomic vectors.
#' @noRd
compute_relative_error <- function(actual, expected) {
  if (length(actual) != length(expected) || any(is.na(actual) != is.na(expected))) return(Inf)
  max(abs(actual - expected), 0, na.rm = TRUE) / max(abs(expected), 1e-300, na.rm = TRUE)
}

#' @rdname gpuCheck
#' @export
print.gpuCheck <- function(x, ...) {
  diagnosis <- attr(x, "diagnosis")
  if (is.null(diagnosis) || is.null(x$detail)) return(NextMethod())
  print(diagnosis)
  counts <- vapply(c("passed", "failed", "skipped"), function(status) sum(x$status == status), 0L)
  outcome <- ifelse(is.na(x$error), gsub("\n", " ", x$detail), sprintf("error %.1e", x$error))
  writeLines(c(
    "", "Checks against base R",
    sprintf("  %-7s  %-6s  %s  %s", x$status, x$type, format(x$check), outcome),
    "", paste(counts, names(counts), collapse = ", ")
  ))
  invisible(x)
}
