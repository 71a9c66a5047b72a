# The neighbors that ordering base R's full distance matrix yields.
find_expected_neighbors <- function(x, k, query = NULL) {
  rows <- seq_len(NROW(x))
  distances <- base::as.matrix(stats::dist(rbind(cbind(x), if (!is.null(query)) cbind(query))))
  if (is.null(query)) diag(distances) <- Inf else distances <- distances[-rows, rows, drop = FALSE]
  index <- t(matrix(apply(distances, 1L, function(row) order(row)[seq_len(k)]), k))
  list(index = index, distance = matrix(distances[cbind(c(row(index)), c(index))], ncol = k))
}

expect_neighbors <- function(x, k, query = NULL, type = "double", family = "vcl") {
  label <- paste(deparse1(substitute(x)), "in", type)
  upload <- function(points) if (!is.null(points)) as_device(points, type, family)
  points <- list(x = upload(x), query = upload(query))
  actual <- lapply(gpuKnn(points$x, k, points$query), as_host)
  expected <- find_expected_neighbors(as_host(points$x), k, as_host(points$query))
  testthat::expect_identical(actual$index, expected$index, label = label)
  testthat::expect_true(
    all(abs(actual$distance - expected$distance) <= get_epsilon(type) * expected$distance),
    label = label
  )
}
