# The routes of FNN's searches.

#' FNN's trees examine few points if there are few columns, but the device always compares all pairs
#' @param operands,arguments `list`.
#' @noRd
measure_neighbor_search <- function(operands, arguments) {
  data <- operands[[1L]]
  query_count <- as.double(NROW(operands[[length(operands)]]))
  examined_count <- min(NROW(data), 10 * 2^NCOL(data))
  filter_seconds <- query_count * NROW(data) * max(NCOL(data), 16) / 2e12
  describe_work(
    max(lengths(operands)), 3 * query_count * examined_count * NCOL(data), 1e9,
    250 + filter_seconds / device_step_seconds
  )
}

# FNN rejects logical values, its algorithm "CR" has another metric, and "cover_tree" uses floats.
require_exact_search <- function(arguments, frame_number) {
  choices <- eval(formals(sys.function(frame_number))$algorithm)
  is_exact <- match.arg(arguments$algorithm, choices) %in% c("kd_tree", "brute")
  if (is_exact && !is.logical(arguments$data) && !is.logical(arguments$query)) arguments
}

offload_get_knn <- function(data, query = NULL, k = 10, algorithm) {
  neighbors <- lapply(gpuKnn(data, k, query), `dimnames<-`, NULL)
  list(nn.index = neighbors$index, nn.dist = neighbors$distance)
}

offload_get_knnx <- function(data, query, ...) {
  if (!is.null(query)) offload_get_knn(data, query, ...)
}

#' @include offload-packages.R
#' @noRd
NULL
add_package_routes(
  "FNN", "get.knn", "data", "heavy", measure_neighbor_search, "offload_get_knn",
  prepare = require_exact_search, classes = "data.frame"
)
add_package_routes(
  "FNN", "get.knnx", c("data", "query"), "heavy", measure_neighbor_search, "offload_get_knnx",
  prepare = require_exact_search, classes = "data.frame"
)
