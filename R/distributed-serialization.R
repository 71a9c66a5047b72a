# Serialization of distributed objects. A handle has a raw vector for each worker in `saved`. Each
# is empty until a serializer reads it, and then holds that worker's serialized block.

last_saved_block <- new.env()

#' Returns whether the serializer in `frame` was called by a cluster or a future. It may then have
#' partly written a message to the workers that hold the values.
#' @param frame `integer(1)`.
#' @noRd
is_serializing_for_transport <- function(frame) {
  transport_packages <- c(
    "parallel", "snow", "Rmpi", "parallelly", "future", "globals", "mirai", "nanonext"
  )
  for (caller_frame in rev(seq_len(frame))) {
    f <- sys.function(caller_frame)
    if (is_one_of(f, saveRDS, save)) break
    package <- environmentName(topenv(environment(f) %||% baseenv()))
    if (package != "base") {
      return(package %in% transport_packages)
    }
  }
  FALSE
}

#' @param key `character(1)`.
#' @noRd
serialize_block <- function(key) serialize(unname(to_host(block_store[[key]])), NULL, version = 2L)

#' Stores a block in `source$bytes` until the serializer returns. The C++ code calls this. R's own
#' serializers have finished with one block when they request the next.
#' @param source `environment`: the `key`, the `worker`, the `bytes` and whether they are `fetched`.
#' @noRd
fetch_saved_block <- function(source) {
  frame <- sys.nframe() - 1L
  if (source$fetched || frame == 0L || is_serializing_for_transport(frame)) {
    return()
  }
  if (is_one_of(sys.function(frame), saveRDS, save, serialize)) {
    drop_saved_block(last_saved_block$source)
  }
  build_task <- function(k) {
    if (k == source$worker) list(f = "serialize_block", arguments = list(source$key))
  }
  source$bytes <- tryCatch(
    run_on_workers(live_handles[[source$key]]$connection, build_task)[[source$worker]],
    error = function(error) {
      warn(
        "a distributed matrix is being saved WITHOUT the rows of worker ", source$worker, ": ",
        conditionMessage(error)
      )
      raw()
    }
  )
  source$fetched <- TRUE
  last_saved_block$source <- source
  do.call(on.exit, list(as.call(list(drop_saved_block, source)), TRUE), envir = sys.frame(frame))
}

#' @param source `environment`, as for `fetch_saved_block()`, or `NULL`.
#' @noRd
drop_saved_block <- function(source) {
  if (!is.null(source)) list2env(list(bytes = raw(), fetched = FALSE), source)
}

#' @param f,... `function`.
#' @noRd
is_one_of <- function(f, ...) any(vapply(list(...), identical, NA, f))
