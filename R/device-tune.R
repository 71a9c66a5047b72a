#' Tune the matrix product for this device
#'
#' `%*%`, [crossprod()] and the factorisations choose a tile shape, and between floating-point and
#' 8-bit arithmetic, from a table of each device's throughputs. `gpuTune()` measures those on the
#' current device. It times each candidate, verifies its result, and saves the fastest for this and
#' later sessions. Run it once, while the device is otherwise idle; it matters most on a device that
#' is not NVIDIA's H100 or H200.
#'
#' Without it, such a GPU is tuned briefly at its first product of `2^31` or more multiplications.
#' That takes up to about 3 seconds, once for each driver version, and applies only to products so
#' large. Set the environment variable `GPUR_AUTOTUNE=off` to prevent it.
#'
#' Every candidate keeps the product's accuracy, but the last digits of results may change with the
#' choice. An interrupt leaves the earlier tuning in place.
#'
#' The results are saved for each device and driver version in the directory `tuning` of
#' `tools::R_user_dir("gpuR", "cache")`. If the file is missing or corrupt, the built-in table is
#' used.
#' @param types `character`. Some of `"double"`, `"float"`, `"dcomplex"` and `"fcomplex"`, or `NULL`
#'   for the real types that the device has. Other types keep their tuning.
#' @param quiet `logical(1)`. Whether to suppress the message after each candidate.
#' @param reset `logical(1)`. Whether to measure nothing and discard the results of earlier calls.
#' @return Invisibly, a data frame with a row for each candidate: its `type` and name (`candidate`),
#'   the `order` of the matrices, `gflops` (billions of operations per second), why it failed or
#'   `NA` (`failure`), and whether it was `kept`. A product uses the kept candidate that is fastest
#'   for its shape.
#' @seealso [gpuR-options]
#' @examplesIf nrow(listContexts()) > 0
#' \donttest{
#' trials <- gpuTune("float")
#' trials[trials$kept, c("candidate", "gflops")]
#' }
#' @export
gpuTune <- function(types = NULL, quiet = FALSE, reset = FALSE) {
  quiet <- as_flag(quiet)
  types <- if (as_flag(reset)) character() else resolve_tuning_types(types)
  trials <- data.frame(
    type = character(), candidate = character(), order = integer(), gflops = numeric(),
    failure = character()
  )
  record_trial <- function(type, candidate, matrix_size, ops_per_second, failure) {
    failed <- nzchar(failure)
    gflops <- if (failed) NA else ops_per_second / 1e9
    trial <- list(type, candidate, matrix_size, gflops, if (failed) failure else NA)
    trials[nrow(trials) + 1L, ] <<- trial
    status <- if (failed) paste("skipped:", failure) else sprintf("%10.1f Gop/s", gflops)
    if (!quiet) {
      cpp_erase_progress_bar()
      message(sprintf("%-8s %-56s %s", type, candidate, status))
    }
  }
  if (!quiet && length(types) > 0L) message("Tuning the product on ", currentDevice()$device)
  tuned <- cpp_tune_gemm(types, record_trial)
  trials$kept <- tuned$chosen
  if (!tuned$saved) {
    warn(
      "the tuning applies to this session only, since it could not be written under ",
      dirname(get_cache_directory()), ". Set R_USER_CACHE_DIR to a writable directory."
    )
  }
  if (!quiet && nrow(trials) > 0L) message("Kept ", sum(trials$kept), " candidates.")
  invisible(trials)
}

#' Checks the `types` of [gpuTune()]
#' @param types Any value.
#' @return `character`.
#' @noRd
resolve_tuning_types <- function(types) {
  choices <- c("double", "float", "dcomplex", "fcomplex")
  types <- types %||% c(if (deviceHasDouble()) "double", "float")
  if (!is.character(types) || length(types) == 0L || !all(types %in% choices)) {
    abort(
      "argument_error", "'types' must be some of ", toString(dQuote(choices, FALSE)), ", not ",
      deparse(utils::head(types, 4L), nlines = 1L)
    )
  }
  intersect(choices, types)
}
