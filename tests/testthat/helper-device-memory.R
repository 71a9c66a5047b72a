# A small device, for the tests of memory and of arrays that are larger than the device.

# Leaves `bytes` of the device free until the caller returns, and expects no higher peak.
local_free_memory <- function(bytes, frame = parent.frame()) {
  skip_without_double()
  gpuRelease()
  limit <- gpuStats(reset = TRUE)$used + bytes
  withr::local_options(gpuR.memory.limit = limit, .local_envir = frame)
  withr::defer(testthat::expect_lte(gpuStats()$peak, limit), frame)
  invisible(limit)
}

# expect_base() for gpu* objects, which may be spilled and reloaded.
expect_chunked <- function(.code, ..., .type = NULL, .host = character(), .ulps = 64,
                           .scale = "largest") {
  code <- do.call(bquote, list(substitute(.code), parent.frame()))
  variables <- list(...)
  if (is_single(.type)) variables <- lapply(variables, round_to_float)
  caller <- parent.frame()
  expected_warnings <- collect_warnings(expected <- eval(code, variables, caller))
  device_names <- setdiff(names(variables), .host)
  variables[device_names] <- lapply(variables[device_names], as_spillable, .type)
  withr::local_options(gpuR.download = "error")
  actual_warnings <- collect_warnings({
    actual <- eval(code, variables, caller)
    host_value <- as_host(actual)
  })
  problem <- c(
    find_mismatch(host_value, expected, .ulps * get_epsilon(.type), .scale),
    compare_warnings(actual_warnings, expected_warnings)
  )[1L]
  shapes <- vapply(variables, function(x) paste(typeof(x), gpuR:::format_size(x)), "")
  message <- paste0(deparse1(code), " of ", toString(shapes), ": ", problem)
  testthat::expect(is.null(problem), message)
  invisible(actual)
}

as_spillable <- function(x, type = NULL) {
  single <- if (is_single(type)) c(double = "float", complex = "fcomplex")[typeof(x)]
  (if (is.matrix(x)) gpuMatrix else gpuVector)(x, type = if (!anyNA(single)) single)
}

# The peak resident set size of this process, in bytes.
get_peak_rss <- function() {
  line <- grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)
  1024 * as.double(gsub("\\D", "", line))
}

# The value of `code` in a new process, which has gpuR attached and get_peak_rss(). `.(x)` in the
# code stands for the caller's x.
eval_in_subprocess <- function(code, env = character()) {
  file <- withr::local_tempfile()
  code <- do.call(bquote, list(substitute(code), parent.frame()))
  printed <- do.call(run_in_subprocess, list(env = env, bquote({
    get_peak_rss <- .(get_peak_rss)
    library(gpuR)
    saveRDS(.(code), .(file))
  })))
  if (!file.exists(file) || length(printed) > 0L) stop(paste(printed, collapse = "\n"))
  readRDS(file)
}
