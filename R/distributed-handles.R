# The lifetime of a distributed object's blocks.
#
# A handle is an environment with the blocks' `key`, and the vectors that
# R/distributed-serialization.R fills. The connection is stored here and not in the handle, so that
# a deserialized connection is never used.

# By key: the `connection`, and a `token` whose identity distinguishes the handle from its copies.
live_handles <- new.env()
worker_gc_state <- list2env(list(allocated = 0, baseline = 0))

#' @param connection `environment`.
#' @param key `character(1)`.
#' @param row_counts `numeric`. Each worker's row count.
#' @param bytes `numeric(1)`. The approximate size of a block.
#' @noRd
new_handle <- function(connection, key, row_counts, bytes) {
  token <- new.env(parent = emptyenv())
  saved <- lapply(base::which(has_block(row_counts)), function(k) {
    source <- list(key = key, worker = k, bytes = raw(), fetched = FALSE)
    cpp_new_saved_block(list2env(source, parent = emptyenv()))
  })
  handle <- list2env(list(key = key, token = token, saved = saved), parent = emptyenv())
  live_handles[[key]] <- list(connection = connection, token = token, bytes = bytes)
  worker_gc_state$allocated <- worker_gc_state$allocated + bytes
  reg.finalizer(handle, finalize_handle)
  handle
}

#' @param handle `environment`.
#' @noRd
finalize_handle <- function(handle) {
  entry <- live_handles[[handle$key]]
  rm(list = handle$key, envir = live_handles)
  worker_gc_state$allocated <- worker_gc_state$allocated - entry$bytes
  queue_block_free(handle$key, entry$connection)
}

#' Runs the garbage collector before unreachable blocks fill the workers' devices
#'
#' R's own heuristics would not, since a distributed object is small in this process.
#' @param connection `environment`.
#' @noRd
collect_worker_garbage <- function(connection) {
  gc_threshold <- min(pluck_field(connection$workers, "gc_threshold", 0))
  get_growth <- function() worker_gc_state$allocated - worker_gc_state$baseline
  if (get_growth() > gc_threshold) {
    run_minor_gc()
    if (get_growth() > gc_threshold / 2) {
      run_full_gc()
      worker_gc_state$baseline <- worker_gc_state$allocated
    }
  }
  worker_gc_state$baseline <- min(worker_gc_state$baseline, worker_gc_state$allocated)
}

#' Returns whether this process created `x`, as opposed to a deserialized copy
#' @param x A distributed object.
#' @noRd
has_live_handle <- function(x) {
  key <- x@handle$key
  is.character(key) && identical(live_handles[[key]]$token, x@handle$token)
}

#' @param x A distributed object without a live handle.
#' @noRd
has_saved_values <- function(x) length(x@handle$saved) > 0L && all(lengths(x@handle$saved) > 0L)

#' @param x A distributed object.
#' @noRd
get_connection <- function(x) {
  if (has_live_handle(x)) {
    return(live_handles[[x@handle$key]]$connection)
  }
  if (has_saved_values(x)) {
    abort(
      "cluster_error", "this distributed matrix was saved and restored, so it has its values ",
      "but no workers. Pass it to gpuDistribute() or to as.matrix()."
    )
  }
  abort(
    "cluster_error", "this copy of a distributed matrix has no values: it was sent from another ",
    "process, or saved after its workers were lost. Send as.matrix(x), or use x in the process ",
    "that created it."
  )
}
