#' K-means clustering
#'
#' With `algorithm = "Lloyd"`, or its other name `"Forgy"`, [stats::kmeans()] of a gpuR matrix runs
#' on the device. It draws the same initial centres from R's random number stream, and gives base
#' R's clusters and warnings. Like base R it computes in double precision, if the device has it. The
#' centres can differ by rounding, which decides the cluster of a point midway between two.
#'
#' The other algorithms, of which the default is one, move one point at a time. They download `x`
#' and run in base R, as does a matrix that is too large for the device.
#' @param x A gpuR matrix with a row for each point; a vector is one column.
#' @param centers `numeric(1)`, the number of clusters; or a matrix with a row for each initial
#'   centre.
#' @param iter.max,nstart `numeric(1)`. The maximum number of iterations; the number of random
#'   starts.
#' @param algorithm `character(1)`. As for [stats::kmeans()].
#' @param trace `logical(1)`. As for [stats::kmeans()].
#' @return A `"kmeans"` object of base R values.
#' @seealso [gpuKnn()], `vignette("single-cell")`.
#' @name kmeans
#' @eval format_method_aliases("kmeans")
#' @importFrom stats kmeans
#' @exportMethod kmeans
#' @export kmeans
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(iris[1:4], type = "float")
#' fit <- kmeans(x, iris[c(1, 51, 101), 1:4], algorithm = "Lloyd")
#' table(fit$cluster, iris$Species)
#' @usage
#' \S4method{kmeans}{gpuArray}(x, centers, iter.max = 10L, nstart = 1L,
#'   algorithm = c("Hartigan-Wong", "Lloyd", "Forgy", "MacQueen"), trace = FALSE)
NULL

setGeneric("kmeans", signature = "x")
setMethod("kmeans", "gpuArray", function(x, centers, iter.max = 10L, nstart = 1L,
                                         algorithm = c(
                                           "Hartigan-Wong", "Lloyd", "Forgy", "MacQueen"
                                         ),
                                         trace = FALSE) {
  if (!missing(centers)) centers <- to_host(centers)
  with_error_class("argument_error", {
    if (is_lloyd_algorithm(algorithm) && is_clusterable(x)) {
      run_lloyd_kmeans(x, centers, iter.max, nstart)
    } else {
      stats::kmeans(to_host(x, TRUE), centers, iter.max, nstart, algorithm, trace)
    }
  })
})

#' Whether the device can cluster `x`. Only a float may have centers of single precision.
#' @param x A gpuR object.
#' @noRd
is_clusterable <- function(x) {
  cpp_is_supported(x) && !is.complex(x) && length(x) > 0L &&
    (cpp_get_dtype(x) == "float" || cpp_has_double_precision(list(x)))
}

#' @param algorithm Any value.
#' @noRd
is_lloyd_algorithm <- function(algorithm) {
  is.character(algorithm) && length(algorithm) == 1L &&
    !is.na(pmatch(algorithm, c("Lloyd", "Forgy")))
}

#' Runs a copy of `stats::kmeans()` that keeps `x` on the device and iterates there
#'
#' R's own code thus checks the arguments, draws the centers and signals the warnings.
#' @inheritParams kmeans
#' @noRd
run_lloyd_kmeans <- function(x, centers, iter.max, nstart) {
  x <- as_column_matrix(x)
  points <- copy_shape_attributes(cpp_widen_real(x), x)
  update_progress <- if (is.numeric(nstart) && isTRUE(nstart >= 2)) start_progress("k-means")
  start_count <- 0
  bindings <- list(
    as.matrix = function(x) if (cpp_is_explicit_device(x)) x else base::as.matrix(x),
    `storage.mode<-` = function(x, value) {
      if (cpp_is_explicit_device(x)) x else base::`storage.mode<-`(x, value)
    },
    # S4 dispatch would reword an error in evaluating `i`.
    `[` = function(x, i, ...) {
      if (!missing(i)) force(i)
      x[i, ...]
    },
    duplicated = function(x) base::duplicated(to_host(x)),
    .C = function(routine, x, m, p, centers, k, ...) {
      if (!is.null(update_progress)) update_progress(start_count, nstart)
      start_count <<- start_count + 1
      centers <- to_host(centers)
      try_lloyd_iterations(x, centers, k, list(...)$iter) %||%
        do.call(.C, list(routine, to_host(x, TRUE), m, p, centers = centers, k, ...))
    }
  )
  call_with_bindings(stats::kmeans, bindings, points, centers, iter.max, nstart, "Lloyd")
}

#' The result of R's compiled code for one start, or `NULL` if the device cannot compute it
#' @param x A gpuR matrix.
#' @param centers `double`. A matrix with `k` rows, perhaps without its `dim`.
#' @param k,max_iterations `integer(1)`.
#' @noRd
try_lloyd_iterations <- function(x, centers, k, max_iterations) {
  max_magnitude <- if (typeof(x) == "float") 1e12 else 1e100
  if (k == 0L || !isTRUE(max(abs(range(x)), abs(centers)) < max_magnitude)) {
    return(NULL)
  }
  fit <- tryCatch(
    cpp_fit_kmeans(x, centers, max_iterations),
    gpuR_out_of_memory = function(error) NULL
  )
  # R uses MacQueen's algorithm for one cluster, which has converged at its first iteration.
  if (!is.null(fit) && k == 1L) fit$iter <- 1L
  fit
}

# Without a device, R's compiled code runs.
host_fit_kmeans <- function(x, centers, max_iterations) NULL
