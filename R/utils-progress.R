# Progress bars for loops in R. src/runtime/progress.h implements them.

#' Starts a progress bar, which ends when the calling function exits
#'
#' Later calls of `on.exit()` in that function must have `add = TRUE`.
#' @param label `character(1)`.
#' @param frame `environment`. The frame of that function.
#' @return A `function(done, total)` to call at each step. It checks for an interrupt. If `total` is
#'   omitted, `done` counts steps.
#' @noRd
start_progress <- function(label, frame = parent.frame()) {
  suspendInterrupts({
    id <- cpp_begin_progress(label)
    do.call(on.exit, list(as.call(list(cpp_end_progress, id)), TRUE), envir = frame)
  })
  function(done, total = 0) cpp_update_progress(id, done, total)
}
