# The generics of R/array-blocked.R for a distributed object: tasks for the workers, and the objects
# that refer to the blocks that they store.

#' Runs a task on each worker, and retries after a garbage collection if one is out of memory
#' @inheritParams dispatch_tasks
#' @noRd
run_on_workers_with_retry <- function(connection, build_task) {
  tryCatch(run_on_workers(connection, build_task), gpuR_out_of_memory = function(error) {
    run_full_gc()
    if (length(get_pending_frees(names(connection$workers))) == 0L) stop(error)
    run_on_workers(connection, build_task)
  })
}

#' Returns the operands' connection, after checking that they are partitioned identically
#' @param operands `list`. As for `fold_blocks()`.
#' @noRd
get_common_connection <- function(operands) {
  distributed <- Filter(is_distributed, operands)
  connections <- lapply(distributed, get_connection)
  for (x in distributed) if (x@transposed) stop_unsupported("this use of t()", x)
  if (length(unique(lapply(connections, function(connection) names(connection$workers)))) > 1L) {
    abort("cluster_error", "the operands are distributed over different clusters")
  }
  check_same_row_count(Filter(function(x) !inherits(x, "per_worker"), operands))
  partitions <- unique(lapply(distributed, slot, "counts"))
  if (length(partitions) > 1L) {
    abort(
      "shape_error", "the operands' rows are split differently: as ",
      toString(format_count(partitions[[1L]])), " and as ",
      toString(format_count(partitions[[2L]])),
      ". Load them as one matrix and take its columns, or pass one as a host value."
    )
  }
  connections[[1L]]
}

#' Returns a `build_task` function that applies `f` to the blocks of `operands`
#' @param operands `list`. As for `fold_blocks()`; a `list` of class `per_worker` has a value for
#'   each worker.
#' @param f `function`, or its name.
#' @param shared `list`. Further arguments, which every worker receives in full.
#' @noRd
make_block_task <- function(operands, f, shared) {
  row_counts <- Find(is_distributed, operands)@counts
  f <- strip_closure(f)
  function(k, key = NULL) {
    if (!has_block(row_counts)[k]) {
      return(NULL)
    }
    block_operands <- lapply(operands, function(x) {
      if (is_distributed(x)) {
        list(key = x@handle$key)
      } else if (inherits(x, "per_worker")) {
        x[[k]]
      } else {
        get_worker_rows(x, row_counts, k)
      }
    })
    list(f = "run_block_task", arguments = list(f, block_operands, shared, key))
  }
}

#' @export
fold_blocks.gpuDistributed <- function(.operands, .f, .combine, ...) {
  # A request of over 4 kB can wait 40 ms on a socket, so a package function is sent by name.
  name <- substitute(.f)
  if (is.name(name) && identical(topenv()[[as.character(name)]], .f)) .f <- as.character(name)
  results <- run_on_workers_with_retry(
    get_common_connection(.operands), make_block_task(.operands, .f, list(...))
  )
  Reduce(.combine, results[has_block(Find(is_distributed, .operands)@counts)])
}

#' @export
derive_blocks.gpuDistributed <- function(.operands, .f, ...) {
  create_distributed_blocks(
    get_common_connection(.operands), .operands, make_block_task(.operands, .f, list(...))
  )
}

#' Runs tasks that store blocks, and creates the distributed objects that refer to them
#' @param connection `environment`.
#' @param sources `list`. The values whose row names the results may have.
#' @param build_task `function`. Maps a worker's index and a key to a task.
#' @return A distributed object, or a named `list` of them.
#' @noRd
create_distributed_blocks <- function(connection, sources, build_task) {
  collect_worker_garbage(connection)
  key <- new_key()
  on.exit(queue_block_free(key, connection))
  descriptions <- run_on_workers_with_retry(connection, function(k) build_task(k, key))
  first <- Find(Negate(is.null), descriptions) %||% abort("shape_error", "no worker has any rows")
  objects <- lapply(seq_along(first), function(j) {
    new_distributed(connection, file.path(key, j), lapply(descriptions, `[[`, j), sources)
  })
  on.exit()
  if (is.null(names(first))) objects[[1L]] else stats::setNames(objects, names(first))
}

#' Raises an error unless all blocks have the same columns
#' @param connection `environment`.
#' @param blocks `list`. From `store_block()`, or `NULL`, for each worker.
#' @noRd
check_same_columns <- function(connection, blocks) {
  present <- base::which(lengths(blocks) > 0L)
  columns <- lapply(blocks[present], function(block) list(block$shape[-1L], block$dimnames[[2L]]))
  mismatch <- match(FALSE, vapply(columns, identical, NA, columns[[1L]]))
  if (!is.na(mismatch)) {
    describe_block <- function(k) {
      paste0(
        format_worker_label(connection, k), " has a block of ",
        paste(blocks[[k]]$shape, collapse = " x "),
        sprintf(" (%s)", toString(blocks[[k]]$dimnames[[2L]] %||% "no column names", 60L))
      )
    }
    abort(
      "shape_error", "the columns differ: ", describe_block(present[1L]), ", and ",
      describe_block(present[mismatch])
    )
  }
}

#' Returns the narrowest element type that can represent all of `types`
#' @param types `character`.
#' @noRd
promote_types <- function(types) {
  promotion_order <- rownames(element_types)
  widest <- promotion_order[max(match(types, promotion_order))]
  if (all(c("double", "fcomplex") %in% types)) "dcomplex" else widest
}

#' Creates the distributed object for blocks that the workers have just stored
#' @param connection `environment`.
#' @param key `character(1)`.
#' @param blocks `list`. From `store_block()`, or `NULL`, for each worker.
#' @param sources `list`. As for `create_distributed_blocks()`.
#' @noRd
new_distributed <- function(connection, key, blocks, sources) {
  check_same_columns(connection, blocks)
  row_counts <- vapply(blocks, function(block) as.double(block$shape[1L] %||% 0)[1L], 0)
  first_owner <- match(TRUE, lengths(blocks) > 0L)
  if (sum(row_counts) == 0 && first_owner != 1L) abort("shape_error", "no worker has any rows")
  present <- blocks[has_block(row_counts)]
  types <- pluck_field(present, "type", "")
  shape <- c(sum(row_counts), present[[1L]]$shape[-1L])
  block_bytes <- max(row_counts) * prod(shape[-1L]) * 8
  x <- new("gpuDistributed",
    shape = as_integer_if_fits(shape), type = promote_types(types), counts = row_counts,
    transposed = FALSE, handle = new_handle(connection, key, row_counts, block_bytes)
  )
  if (any(types != x@type)) {
    x <- derive_blocks(list(x), type = x@type, function(x, type) {
      copy_shape_attributes(cpp_cast(x, type), x)
    })
  }
  axis_names <- present[[1L]]$dimnames %||% vector("list", length(shape))
  if (any(pluck_field(present, "has_row_names", NA))) {
    name_sources <- sources[unique(pluck_field(present, "row_names_source", 0L))]
    axis_names[[1L]] <- resolve_row_names(x, name_sources)
  }
  x@labels <- if (any(lengths(axis_names) > 0L)) axis_names else list()
  x
}

#' Returns the row names of the blocks of `x`. This process keeps a copy, which results share, so
#' that they are fetched only when they are new.
#' @param x A distributed object.
#' @param name_sources `list`. The values whose row names the blocks have; `NULL` for new names.
#' @noRd
resolve_row_names <- function(x, name_sources) {
  cached <- if (length(name_sources) == 1L) get_row_names(name_sources[[1L]])
  # A mask may keep all rows of some blocks, and empty the others.
  if (length(cached) == NROW(x)) {
    return(cached)
  }
  unlist(map_blocks(list(x), function(x) get_row_names(x) %||% character(NROW(x))))
}
