# The server side of remote calls, which runs on the workers. R/cluster-transport.R is the client.

block_store <- new.env() # by key
worker_state <- new.env()

# The variables by which a scheduler limits the devices visible to a process. Drivers read them.
device_visibility_variables <- c(
  "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"
)

#' Handles one request
#'
#' Other versions of gpuR call this to compare versions, so `serve` and `greets` keep their names.
#' @param request `list`. A handshake, or the keys to `free` and a `task` for the worker named `to`.
#' @noRd
serve <- function(request) {
  reply <- list(tag = request$tag, from = get_process_name())
  if (isTRUE(request$greets)) {
    reply$value <- list(
      host = Sys.info()[["nodename"]], pid = Sys.getpid(),
      version = unname(getNamespaceVersion("gpuR")),
      visible_devices = toString(Sys.getenv(device_visibility_variables))
    )
  }
  if (!identical(request$to, reply$from)) {
    return(reply)
  }
  if (length(request$free) > 0L) {
    # The results of one call have keys that begin with the call's key.
    keys <- names(block_store)
    rm(list = keys[keys %in% request$free | dirname(keys) %in% request$free], envir = block_store)
  }
  if (is.null(request$task)) reply else c(reply, run_task(request$task))
}

#' Runs a task, and returns its `value` or `error`, and its `warnings`, as host values
#' @param task `list`: a function `f` or its name, and its `arguments`.
#' @noRd
run_task <- function(task) {
  # A call or a backtrace may reference an entire block.
  strip_condition <- function(condition) {
    condition$message <- conditionMessage(condition)
    condition[c("call", "trace")] <- NULL
    condition
  }
  warnings <- list()
  record_warning <- function(condition) {
    warnings <<- unique(c(warnings, list(strip_condition(condition))))
    tryInvokeRestart("muffleWarning")
  }
  result <- tryCatch(
    withCallingHandlers(
      list(value = to_host_recursive(call_with_args(task$f, task$arguments))),
      warning = record_warning
    ),
    error = function(error) list(error = strip_condition(error))
  )
  c(result, list(warnings = warnings))
}

#' Returns each worker's zero-based rank among those with the same visible devices
#' @param workers `list`. Their handshake replies.
#' @noRd
compute_device_ranks <- function(workers) {
  group <- paste(pluck_field(workers, "host", ""), pluck_field(workers, "visible_devices", ""))
  stats::ave(seq_along(group), group, FUN = seq_along) - 1L
}

#' Returns the contexts that are equivalent to `context`. One GPU may appear on two platforms, and a
#' CPU or an integrated GPU would slow the other workers down.
#' @param devices `list`. As from `cpp_list_devices()`.
#' @param context `integer(1)`.
#' @noRd
find_peer_contexts <- function(devices, context) {
  traits <- lapply(devices, `[`, c("platform", "type", "available", "has_double", "shares_memory"))
  base::which(vapply(traits, identical, NA, traits[[context]]))
}

#' Makes this worker's device current. Its first assignment persists across subsets of the cluster.
#' @param rank `integer(1)`. From `compute_device_ranks()`.
#' @param context `integer(1)`, or `NULL`. The user's choice.
#' @param fallback `character(1)` or `NULL`. The caller's `gpuR.fallback`.
#' @noRd
select_worker_device <- function(rank, context, fallback) {
  options(gpuR.fallback = fallback)
  if (is.null(context) && !has_usable_device()) {
    return(list(context = 0L, device = "the host", gc_threshold = min(gpuStats()$limit / 4, 2^30)))
  }
  if (is.null(context) && is.null(worker_state$context)) {
    peers <- find_peer_contexts(cpp_list_devices(), currentContext())
    context <- peers[rank %% length(peers) + 1L]
  }
  setContext(context %||% worker_state$context)
  worker_state$context <- currentContext()
  device <- cpp_describe_context(currentContext())
  list(
    context = currentContext(), device = device$name,
    gc_threshold = min(gpuStats()$limit / 4, if (device$shares_memory) 2^30)
  )
}

#' Stores a block, and returns its description
#' @param block A gpuR object.
#' @param key `character(1)`.
#' @param sources `list`. The values that it was computed from, one of which may have its row names.
#' @noRd
store_block <- function(block, key, sources) {
  attributes(block)[c("scaled:center", "scaled:scale")] <- NULL
  block_store[[key]] <- block
  axis_names <- dimnames(block)
  if (!is.null(axis_names)) axis_names[1L] <- list(NULL)
  row_names <- get_row_names(block)
  has_same_row_names <- function(x) is.atomic(x) && identical(get_row_names(x), row_names)
  list(
    shape = dim(block) %||% length(block), type = cpp_get_dtype(block), dimnames = axis_names,
    has_row_names = !is.null(row_names),
    row_names_source = Position(has_same_row_names, sources)
  )
}

#' @param x A vector or matrix, distributed or not.
#' @noRd
get_row_names <- function(x) if (is.matrix(x)) rownames(x) else names(x)

#' Uploads a worker's rows to its device
#' @param data Its rows, or a `function` that returns them, or `NULL` for none.
#' @param arguments `list`. That function's arguments.
#' @param type `character(1)` or `NULL`.
#' @param default_type `character(1)`. The caller's `gpuR.default.type`.
#' @param key `character(1)`.
#' @noRd
load_block <- function(data, arguments, type, default_type, key) {
  old_options <- options(gpuR.default.type = default_type)
  on.exit(options(old_options))
  if (is.function(data)) data <- call_with_args(data, arguments)
  if (is.null(data)) {
    return(NULL)
  }
  data <- as_row_data(data)
  constructor <- if (is.matrix(data)) vclMatrix else vclVector
  if (is(data, "gpuMatrix")) constructor <- gpuMatrix
  block <- constructor(data, type = type, ctx_id = worker_state$context)
  synchronize(block)
  list(store_block(block, file.path(key, 1L), list(data)))
}

#' Applies a function to this worker's blocks
#' @param f `function`.
#' @param operands `list`. Values, and the keys of blocks as `list(key = )`.
#' @param shared `list`. Further arguments.
#' @param key `character(1)`, under which to store the results; or `NULL` to return them.
#' @noRd
run_block_task <- function(f, operands, shared, key) {
  is_block_key <- vapply(operands, function(x) is.list(x) && identical(names(x), "key"), NA)
  operands[is_block_key] <- lapply(operands[is_block_key], function(x) {
    block_store[[x$key]] %||% abort("cluster_error", "the block is lost: gpuR was reloaded")
  })
  result <- call_with_args(f, c(operands, shared))
  if (is.null(key)) {
    return(result)
  }
  results <- if (is.list(result)) result else list(result)
  # A subscript that selects one element returns a host value.
  results <- lapply(results, function(x) {
    if (!cpp_is_supported(x)) abort("type_error", "a distributed matrix can contain only numbers")
    if (cpp_is_device(x)) x else to_device_like(x, operands[is_block_key][[1L]])
  })
  Map(store_block, results, file.path(key, seq_along(results)), list(operands))
}
