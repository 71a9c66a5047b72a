# The client side of remote calls to a cluster's workers, through `parallel::clusterApply()`.
# R/cluster-worker.R is the server side.
#
# Requests are addressed to workers and not to nodes, since a mirai cluster sends each task to
# the next available daemon. Each has a tag, which distinguishes its reply from one that an
# interrupt left unread.

cluster_state <- new.env()
cluster_state$key_counter <- 0
cluster_state$is_building <- FALSE # whether a request is being built
# By key: a `connection`, and the `holders`, those of its workers that still store the block.
cluster_state$pending_frees <- new.env()

#' Returns a name for this process that is unique across hosts
#' @noRd
get_process_name <- function() paste(Sys.info()[["nodename"]], Sys.getpid(), basename(tempdir()))

#' Returns a key that is unique across processes
#' @noRd
new_key <- function() {
  cluster_state$key_counter <- cluster_state$key_counter + 1
  sprintf("%d.%s.%.0f", Sys.getpid(), basename(tempdir()), cluster_state$key_counter)
}

#' The entry point that a node calls. It needs only base R, and replies even after an error.
#' @param request `list`.
#' @noRd
run_worker_request <- function(request) {
  as_reply <- function(condition) list(tag = request$tag, failure = conditionMessage(condition))
  tryCatch(
    loadNamespace("gpuR", lib.loc = c(.libPaths(), request$library))$serve(request),
    error = as_reply, interrupt = function(condition) as_reply(simpleError("it was interrupted"))
  )
}

#' @param cluster A cluster.
#' @noRd
is_cluster_stopped <- function(cluster) {
  # With no daemon left, mirai would wait for a new one.
  if (inherits(cluster, "miraiCluster")) {
    return(mirai::status(cluster)$connections == 0L)
  }
  any(vapply(unclass(cluster), is_closed_node, NA))
}

#' @param connection `environment`. From `connect_cluster()`.
#' @param k `integer`. Worker indices.
#' @noRd
format_worker_label <- function(connection, k) {
  workers <- connection$workers[k]
  location <- if (length(connection$workers) > 0L) {
    hosts <- pluck_field(workers, "host", "")
    sprintf(" (process %d on %s)", pluck_field(workers, "pid", 0L), hosts)
  }
  toString(paste0("worker ", k, location))
}

#' @param connection `environment`.
#' @noRd
check_connection <- function(connection) {
  if (connection$pid != Sys.getpid()) {
    abort(
      "fork_error", "this process was forked (as by mclapply), and cannot use its parent's ",
      "cluster. Use the distributed matrix in the parent."
    )
  }
  if (!is.null(connection$failure)) abort("cluster_error", connection$failure)
  if (is_cluster_stopped(connection$cluster)) {
    abort(
      "cluster_error", "the cluster has been stopped, and the rows that it held are lost. Start ",
      "another, and call gpuDistribute() again."
    )
  }
}

#' Builds a request only when `clusterApply()` sends it, since each may hold a block of rows
#' @param x `gpuR_requests`.
#' @param i `integer(1)`. The node.
#' @export
#' @noRd
`[[.gpuR_requests` <- function(x, i) {
  cluster_state$is_building <- TRUE
  request <- attr(x, "build_request")(i)
  cluster_state$is_building <- FALSE
  request
}

#' Synchronizes some nodes, and raises an error that names those whose workers are dead
#' @param connection `environment`.
#' @param indices `integer`. The nodes.
#' @noRd
check_live_nodes <- function(connection, indices) {
  is_alive <- vapply(indices, synchronize_node, NA, cluster = connection$cluster)
  if (!all(is_alive)) stop_worker_lost(connection, connection$node_workers[indices[!is_alive]])
}

#' Sends a request to each node, and then reads every reply
#' @param connection `environment`.
#' @param build_request `function`. Maps a node's index to its request, a `list`.
#' @return `list`. For each node, its reply or the error of its transport.
#' @noRd
exchange_messages <- function(connection, build_request) {
  nodes <- unclass(connection$cluster)
  # A worker that is blocked in writing an unread reply could not read a long request.
  check_live_nodes(connection, base::which(vapply(nodes, get_node_state, "") != "ready"))
  tag <- new_key()
  entry <- as.function(c(formals(run_worker_request), list(body(run_worker_request))), baseenv())
  requests <- structure(
    seq_along(nodes),
    class = "gpuR_requests", build_request = function(k) c(build_request(k), tag = tag)
  )
  replies <- tryCatch(apply_on_nodes(connection$cluster, requests, entry), error = function(error) {
    check_live_nodes(connection, seq_along(nodes))
    if (inherits(error, "gpuR_error")) stop(error)
    abort("cluster_error", "a request to the workers failed: ", conditionMessage(error))
  })
  replies <- Map(read_tagged_reply, nodes, replies, tag)
  for (k in seq_along(nodes)) {
    failure <- replies[[k]][["failure"]]
    if (!is.null(failure)) {
      worker <- format_worker_label(connection, connection$node_workers[k])
      abort("cluster_error", worker, " could not run gpuR: ", failure)
    }
  }
  replies
}

#' Marks a connection as unusable, and raises an error that names the lost workers
#' @param connection `environment`.
#' @param lost `integer`. Their indices.
#' @noRd
stop_worker_lost <- function(connection, lost) {
  connection$failure <- paste0(
    "the cluster has lost ", format_worker_label(connection, lost),
    " and the rows that it held. It may have been killed, or have run out of memory. Start a new ",
    "cluster, and call gpuDistribute() again."
  )
  abort("cluster_error", connection$failure)
}

# A worker that no request has reached after this many rounds is considered dead.
max_exchange_rounds <- 20L

#' Performs a handshake with each worker of a cluster
#' @param cluster A cluster.
#' @return `environment`: the `cluster`, its `workers`, and `node_workers`, the index of the worker
#'   that last replied on each node.
#' @noRd
connect_cluster <- function(cluster) {
  stopped <- Filter(
    function(entry) is_cluster_stopped(entry$connection$cluster),
    as.list(cluster_state$pending_frees)
  )
  rm(list = as.character(names(stopped)), envir = cluster_state$pending_frees)
  connection <- list2env(
    list(cluster = cluster, pid = Sys.getpid(), node_workers = seq_along(cluster))
  )
  handshake <- list(greets = TRUE, library = dirname(getNamespaceInfo("gpuR", "path")))
  workers <- list()
  for (round in seq_len(max_exchange_rounds)) {
    check_connection(connection)
    replies <- exchange_messages(connection, function(node) handshake)
    has_failed <- vapply(replies, inherits, NA, "error")
    if (any(has_failed)) stop_worker_lost(connection, base::which(has_failed))
    workers[pluck_field(replies, "from", "")] <- lapply(replies, `[[`, "value")
    if (length(workers) >= length(cluster)) break
  }
  if (length(workers) < length(cluster)) {
    abort(
      "cluster_error", "the cluster has ", length(cluster), " nodes, but only ", length(workers),
      " of its workers replied. One may have died, or be listed twice."
    )
  }
  connection$workers <- workers[seq_along(cluster)]
  versions <- pluck_field(connection$workers, "version", "")
  mismatch <- match(TRUE, versions != getNamespaceVersion("gpuR"))
  if (!is.na(mismatch)) {
    abort(
      "cluster_error", format_worker_label(connection, mismatch), " has gpuR ", versions[mismatch],
      ", and this process has ", getNamespaceVersion("gpuR"), ". Install the same version on both."
    )
  }
  connection
}

#' Queues a block to be freed by the workers' next request. A finalizer calls this, possibly during
#' another call on the same connection, so it must send nothing.
#' @param key `character(1)`.
#' @param connection `environment`.
#' @noRd
queue_block_free <- function(key, connection) {
  holders <- names(connection$workers)
  cluster_state$pending_frees[[key]] <- list(connection = connection, holders = holders)
}

#' Returns the keys that `workers` should free
#' @param workers `character`. Their names.
#' @noRd
get_pending_frees <- function(workers) {
  is_held <- function(entry) any(entry$holders %in% workers)
  names(Filter(is_held, as.list(cluster_state$pending_frees)))
}

#' @param keys `character`. The keys of the freed blocks.
#' @param workers `character`. The names of the workers that freed them.
#' @noRd
mark_blocks_freed <- function(keys, workers) {
  pending_frees <- cluster_state$pending_frees
  for (key in keys) {
    pending_frees[[key]]$holders <- setdiff(pending_frees[[key]]$holders, workers)
    if (length(pending_frees[[key]]$holders) == 0L) rm(list = key, envir = pending_frees)
  }
}

#' Sends each worker its task and the keys to free
#' @param connection `environment`.
#' @param build_task `function`. Maps a worker's index to `list(f, arguments)`, or `NULL`.
#' @return `list`. Each worker's reply.
#' @noRd
dispatch_tasks <- function(connection, build_task) {
  workers <- names(connection$workers)
  keys_to_free <- get_pending_frees(workers)
  worker_replies <- vector("list", length(workers))
  for (round in seq_len(max_exchange_rounds)) {
    check_connection(connection)
    recipients <- connection$node_workers
    recipients[duplicated(recipients) | lengths(worker_replies)[recipients] > 0L] <- NA
    replies <- exchange_messages(connection, function(node) {
      k <- recipients[node]
      if (!is.na(k)) list(to = workers[k], free = keys_to_free, task = build_task(k))
    })
    has_failed <- vapply(replies, inherits, NA, "error")
    # Only a further round can identify which of mirai's daemons has died.
    if (any(has_failed) && !inherits(connection$cluster, "miraiCluster")) {
      stop_worker_lost(connection, connection$node_workers[has_failed])
    }
    senders <- match(pluck_field(replies[!has_failed], "from", ""), workers)
    is_served <- (senders == recipients[!has_failed]) %in% TRUE
    worker_replies[senders[is_served]] <- replies[!has_failed][is_served]
    connection$node_workers[!has_failed][!is.na(senders)] <- senders[!is.na(senders)]
    if (all(lengths(worker_replies) > 0L)) {
      mark_blocks_freed(keys_to_free, workers)
      return(worker_replies)
    }
  }
  stop_worker_lost(connection, base::which(lengths(worker_replies) == 0L))
}

#' Runs a task on all workers concurrently, and signals their warnings and first error here
#' @inheritParams dispatch_tasks
#' @return `list`. Each worker's value.
#' @noRd
run_on_workers <- function(connection, build_task) {
  replies <- dispatch_tasks(connection, build_task)
  set_user_call <- function(condition) `[[<-`(condition, "call", get_user_call())
  for (condition in unique(unlist(lapply(replies, `[[`, "warnings"), recursive = FALSE))) {
    if (!is_repeated_fallback(condition)) warning(set_user_call(condition))
  }
  for (k in seq_along(replies)) {
    error <- replies[[k]][["error"]]
    if (!is.null(error)) {
      error$message <- paste0("on ", format_worker_label(connection, k), ": ", error$message)
      stop(set_user_call(error))
    }
  }
  lapply(replies, `[[`, "value")
}

#' Makes the workers free all queued blocks now, and empty their memory pools
#' @noRd
release_worker_memory <- function() {
  pending_frees <- cluster_state$pending_frees
  for (key in names(pending_frees)) {
    connection <- pending_frees[[key]]$connection
    if (is.null(connection)) next
    tryCatch(run_on_workers(connection, function(k) list(f = "gpuRelease")),
      gpuR_cluster_error = function(error) rm(list = key, envir = pending_frees),
      gpuR_fork_error = function(error) NULL
    )
  }
}
