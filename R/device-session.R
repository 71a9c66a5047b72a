#' Wait for the device
#'
#' gpuR queues work and returns immediately, and evaluates elementwise operations lazily. Results do
#' not depend on synchronization, so only timings need this function.
#' @param ... gpuR objects, or lists that hold them, to compute first. With none, it waits for what
#'   is queued on the current device.
#' @return `NULL`, invisibly.
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(1, 100, 100, type = "float")
#' system.time(synchronize(x * 2))
#' @export
synchronize <- function(...) {
  cpp_synchronize(list(...))
  invisible()
}

#' Memory, transfers and kernels of the current device
#'
#' gpuR caches freed device memory in a pool, and runs R's garbage collector before the device
#' fills, so a loop needs no call to [gc()]. `gpuRelease()` collects, and returns the cached memory
#' of all devices to their drivers, for other programs to use.
#' @param reset `logical(1)`. Whether to reset the counters and the peak after reading them.
#' @return `gpuStats()` returns a list of numbers:
#' * `used`, `cached`, `peak`, `limit`: bytes held by arrays (garbage included, until it is
#'   collected), cached in the pool, held at the peak, and allowed.
#' * `uploaded`, `downloaded`: bytes transferred.
#' * `launched`, `compiled`: kernel launches, and programs built from source.
#'
#' `gpuRelease()` returns the bytes released, invisibly.
#' @seealso [gpuProfile()] for the cost of each call; [gpuR-memory], [gpuR-options]
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(diag(100), type = "float")
#' invisible(gpuStats(reset = TRUE))
#' synchronize(x + x)
#' gpuStats()$downloaded
#' gpuRelease()
#' @export
gpuStats <- function(reset = FALSE) {
  statistics <- as.list(cpp_get_statistics(as_flag(reset)))
  names(statistics) <- c(
    "used", "cached", "peak", "limit", "uploaded", "downloaded", "launched", "compiled"
  )
  statistics
}

#' @rdname gpuStats
#' @export
gpuRelease <- function() {
  run_full_gc()
  release_worker_memory()
  invisible(cpp_release_memory())
}

# The C++ code calls these too.
run_minor_gc <- function() gc(verbose = FALSE, full = FALSE)

run_full_gc <- function() gc(verbose = FALSE)
