# Recovers the nodes of a cluster after an interrupt or a failure of `clusterApply()`, which then
# leaves replies unread and does not report which node failed.

# By connection id: "pending" if a reply may be unread; "interrupted" or "failed" if a request was
# sent only in part, so that the worker cannot read another. A synchronized socket has no entry.
socket_states <- new.env()

#' @param node A node of a cluster.
#' @return Its socket connection, or `NULL`.
#' @noRd
get_socket <- function(node) if (is.list(node) && inherits(node[["con"]], "sockconn")) node[["con"]]

#' @param socket A socket connection, or `NULL`.
#' @return `character(1)`. Unlike the connection's number, it is never reused.
#' @noRd
get_socket_id <- function(socket) format(attr(socket, "conn_id"))

#' @param node A node of a cluster.
#' @noRd
get_node_state <- function(node) socket_states[[get_socket_id(get_socket(node))]] %||% "ready"

#' @param cluster A cluster. Nodes without a socket have no state.
#' @param state `character(1)`, or `NULL` for synchronized.
#' @noRd
set_node_states <- function(cluster, state) {
  for (socket in lapply(unclass(cluster), get_socket)) {
    if (!is.null(socket)) socket_states[[get_socket_id(socket)]] <- state
  }
}

#' Returns whether a node is closed. Another connection may since have reused its socket's number.
#' @param node A node of a cluster.
#' @noRd
is_closed_node <- function(node) {
  # MPI would abort this process for a message on a communicator that has been freed.
  if (inherits(node, "MPInode")) {
    return(Rmpi::mpi.comm.is.null(node$comm))
  }
  socket <- get_socket(node)
  !is.null(socket) && !(socket %in% getAllConnections() &&
    identical(attr(getConnection(socket), "conn_id"), attr(socket, "conn_id")))
}

#' `clusterApply()`, which records a socket whose request an interrupt or an error truncates
#' @param cluster A cluster.
#' @param requests `list`. One for each node.
#' @param entry `function`. Called on each request.
#' @noRd
apply_on_nodes <- function(cluster, requests, entry) {
  depth <- sys.nframe()
  record_truncation <- function(condition) {
    for (frame in seq(depth, sys.nframe())) {
      if (!identical(sys.function(frame), base::serialize)) next
      socket <- sys.frame(frame)$connection
      # serialize() builds the request, a lazy argument, before it writes anything.
      if (!inherits(socket, "sockconn") || cluster_state$is_building) next
      state <- if (inherits(condition, "interrupt")) "interrupted" else "failed"
      socket_states[[get_socket_id(socket)]] <- state
    }
  }
  cluster_state$is_building <- FALSE
  set_node_states(cluster, "pending")
  withCallingHandlers(
    parallel::clusterApply(cluster, requests, entry),
    interrupt = record_truncation, error = record_truncation
  )
}

#' @param reply Any value.
#' @param tag `character(1)`.
#' @noRd
has_tag <- function(reply, tag) is.list(reply) && identical(reply[["tag"]], tag)

#' Skips the replies to earlier requests, which only a socket allows
#' @param node A node of a cluster.
#' @param reply The value that `clusterApply()` read from it.
#' @param tag `character(1)`. The latest request's tag.
#' @return The reply with that tag, or an error that explains why there is none.
#' @noRd
read_tagged_reply <- function(node, reply, tag) {
  if (inherits(reply, "errorValue")) {
    return(simpleError("its connection was reset"))
  }
  socket <- get_socket(node)
  if (is.null(socket) && !has_tag(reply, tag)) stop_unusable_cluster()
  tryCatch(error = identity, {
    while (!has_tag(reply, tag)) reply <- unserialize(socket)[["value"]]
    set_node_states(list(node), NULL)
    reply
  })
}

#' @noRd
stop_unusable_cluster <- function() {
  abort(
    "cluster_error", "an interrupt has left a message to or from a worker incomplete, so the ",
    "cluster cannot be used. Start a new cluster, and call gpuDistribute() again."
  )
}

#' Discards input until none arrives for a second
#' @param socket A socket connection.
#' @noRd
discard_input <- function(socket) {
  timeout <- socketTimeout(socket, 1L)
  on.exit(socketTimeout(socket, timeout))
  while (length(readBin(socket, "raw", 2^20)) == 2^20) next
}

#' Reads all pending replies from a node
#' @param cluster A cluster.
#' @param index `integer(1)`. The node.
#' @return `logical(1)`. Whether its worker is alive.
#' @noRd
synchronize_node <- function(cluster, index) {
  node <- unclass(cluster)[[index]]
  if (get_node_state(node) == "interrupted") stop_unusable_cluster()
  ping_worker <- function() {
    tag <- new_key()
    reply <- tryCatch(
      apply_on_nodes(cluster[index], list(list(tag = tag)), identity)[[1L]],
      error = identity
    )
    !inherits(reply, "error") && !inherits(read_tagged_reply(node, reply, tag), "error")
  }
  if (get_node_state(node) == "failed") {
    return(FALSE)
  }
  is_alive <- ping_worker()
  # The remainder of a reply that an interrupt truncated cannot be parsed.
  if (!is_alive && get_node_state(node) == "pending") {
    try(discard_input(get_socket(node)), silent = TRUE)
    is_alive <- ping_worker()
  }
  is_alive
}
