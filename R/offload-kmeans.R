# The route of kmeans().

make_kmeans_route <- function() {
  make_routes(
    "kmeans", "x", "heavy", measure_kmeans, "offload_kmeans",
    prepare = require_lloyd_algorithm, classes = "data.frame"
  )
}

measure_kmeans <- function(operands, arguments) {
  x <- operands[[1L]]
  get_count <- function(value, default) {
    if (is_number(value) && isTRUE(Re(value) >= 1)) min(Re(value), 1e9) else default
  }
  cluster_count <- get_count(arguments$centers, NROW(arguments$centers))
  iteration_count <- min(get_count(arguments$iter.max, 10), 10) * get_count(arguments$nstart, 1)
  # An iteration waits for the device several times.
  step_count <- 100 * iteration_count
  describe_work(length(x), 3 * length(x) * cluster_count * iteration_count, 2e9, step_count)
}

require_lloyd_algorithm <- function(arguments, frame_number) {
  if (is_lloyd_algorithm(arguments$algorithm)) arguments
}

# R repeats a call that fails here, and must then draw the same centers.
offload_kmeans <- function(x, ...) {
  seed <- globalenv()$.Random.seed
  fit <- NULL
  on.exit(if (is.null(fit) && !is.null(seed)) assign(".Random.seed", seed, globalenv()))
  if (cpp_is_explicit_device(x)) fit <- collect_fit_warnings(kmeans(x, ...), identity)
  fit
}
