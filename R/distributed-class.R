#' @include array-containers.R
NULL

#' Split a matrix by rows over a cluster
#'
#' Each worker of a [parallel][parallel::makeCluster] cluster keeps a block of rows on a device of
#' its own. The functions in [gpuR-distributed] then run on all the workers at once, and only their
#' small results are transferred. The calling process needs no device.
#'
#' # Devices
#' The workers on one host are assigned its GPUs round-robin, and share them if there are too few.
#' Where a scheduler has given workers their own `CUDA_VISIBLE_DEVICES`, `ROCR_VISIBLE_DEVICES`,
#' `GPU_DEVICE_ORDINAL` or `ZE_AFFINITY_MASK`, each uses a device that is visible to it. That device
#' becomes the worker's current one.
#'
#' # Lifetime
#' Once the object is garbage-collected, its blocks are freed by the next operation on that cluster,
#' or at once by [gpuRelease()]. They are lost when the cluster stops or a worker dies; any use is
#' then an error of class `gpuR_cluster_error`.
#'
#' [saveRDS()] and [save()] fetch the values, a block at a time, and write them. The restored
#' object has no workers: pass it to `gpuDistribute()` or `as.matrix()`. If the values are already
#' lost, saving warns. An object is sent to a worker or a future without its values.
#' @param x A vector, or any data that [vclMatrix()] accepts, to be split evenly. Or a
#'   `function(k, n, ...)`, which worker `k` of `n` calls for its own rows, so that no process holds
#'   the full matrix. It may return any number of rows, or `NULL` for none.
#' @param cluster A cluster, as from [parallel::makeCluster()]. Its workers need gpuR installed.
#'   The default is that of [parallel::setDefaultCluster()].
#' @param ... Further arguments of the function `x`.
#' @param type `character(1)`. The element type, as for [vclMatrix()].
#' @param ctx_id `integer`. Each worker's context, overriding the automatic choice.
#' @return An object of class `gpuDistributed`.
#' @seealso `vignette("scaling-out")`
#' @aliases gpuDistributed-class
#' @examplesIf nrow(listContexts()) > 0
#' cluster <- parallel::makeCluster(1)
#' x <- gpuDistribute(trees, cluster, type = "float")
#' x
#' gpuDistribute(function(k, n) matrix(k, 10, 2), cluster, type = "float")
#' parallel::stopCluster(cluster)
#' @export
gpuDistribute <- function(x, cluster = NULL, ..., type = NULL, ctx_id = NULL) {
  cluster <- cluster %||% parallel::getDefaultCluster()
  if (!inherits(cluster, "cluster") || length(cluster) == 0L) {
    abort("argument_error", "'cluster' must be a cluster, as from parallel::makeCluster()")
  }
  if (!is.null(type)) type <- resolve_type(0, type)
  if (!is.function(x)) {
    check_dots_empty(...)
    if (is_distributed(x) || cpp_is_device(x)) type <- type %||% typeof(x)
    type <- type %||% choose_exact_type(x)
    x <- as_row_data(x)
  }
  connection <- connect_cluster(cluster)
  assign_devices(connection, ctx_id)
  worker_count <- length(cluster)
  row_counts <- if (!is.function(x)) {
    NROW(x) %/% worker_count + (seq_len(worker_count) <= NROW(x) %% worker_count)
  }
  default_type <- get_default_real_type()
  create_distributed_blocks(connection, list(if (!is.function(x)) x), function(k, key) {
    rows <- if (is.function(x)) {
      x
    } else if (has_block(row_counts)[k]) {
      get_worker_rows(x, row_counts, k)
    }
    arguments <- list(rows, list(k, worker_count, ...), type, default_type, key)
    list(f = "load_block", arguments = arguments)
  })
}

#' @exportClass gpuDistributed
NULL

# `labels` is the dimnames, or list(names). `handle` is created by new_handle().
setClass("gpuDistributed", contains = "gpuContainer", representation(
  shape = "numeric", labels = "list", type = "character", counts = "numeric",
  transposed = "logical", handle = "environment"
))

#' @param x Any value.
#' @noRd
is_distributed <- function(x) isS4(x) && inherits(x, "gpuDistributed")

#' Converts a user's data to a vector or matrix
#' @param data Any value.
#' @noRd
as_row_data <- function(data) {
  data <- as_numeric_data(data, "x")
  if (length(dim(data)) > 2L) {
    abort("shape_error", "an array of ", length(dim(data)), " dimensions has no rows to split")
  }
  if (length(dim(data)) == 1L) c(data) else data
}

#' Assigns a device to each worker
#' @param connection `environment`. From `connect_cluster()`.
#' @param ctx_id `numeric` or `NULL`.
#' @noRd
assign_devices <- function(connection, ctx_id) {
  worker_count <- length(connection$workers)
  if (!is.null(ctx_id) && !length(ctx_id) %in% c(1L, worker_count)) {
    abort(
      "argument_error", "'ctx_id' has ", length(ctx_id), " values for ", worker_count, " workers"
    )
  }
  contexts <- if (!is.null(ctx_id)) rep_len(vapply(ctx_id, as_id, 0L, "ctx_id"), worker_count)
  ranks <- compute_device_ranks(connection$workers)
  devices <- run_on_workers(connection, function(k) {
    arguments <- list(ranks[k], contexts[k], getOption("gpuR.fallback"))
    list(f = "select_worker_device", arguments = arguments)
  })
  connection$workers <- Map(c, connection$workers, devices)
}

#' Returns which workers hold a block. The first holds the block of an object with no rows.
#' @param row_counts `numeric`. Each worker's row count.
#' @noRd
has_block <- function(row_counts) {
  row_counts > 0 | (seq_along(row_counts) == 1L & sum(row_counts) == 0)
}

#' @param x A vector or matrix in this process.
#' @param row_counts `numeric`. Each worker's row count.
#' @param k `integer(1)`. A worker's index.
#' @noRd
get_worker_rows <- function(x, row_counts, k) {
  to_host(get_row_block(x, sum(row_counts[seq_len(k - 1L)]), row_counts[k]))
}

#' Returns the number of rows that precede each worker's block
#' @param x A distributed object.
#' @noRd
get_row_offsets <- function(x) cumsum(x@counts) - x@counts
