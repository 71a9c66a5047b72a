# Compares the fit, the conditions and the next random number with base R's.
expect_kmeans <- function(x, ..., algorithm = "Lloyd", type = "double", family = "vcl") {
  points <- as_device(x, type, family)
  describe_fit <- function(fit, x) {
    run_fit <- function() {
      result <- fit(x, ..., algorithm = algorithm)
      # This difference has the rounding error of the total.
      `[[<-`(result, "betweenss", result$betweenss + result$totss)
    }
    envir <- list2env(list(run_fit = run_fit))
    describe_evaluation(quote(tryCatch(run_fit(), error = conditionMessage)), envir)
  }
  expect_equal(
    describe_fit(kmeans, points), describe_fit(stats::kmeans, as_host(points)),
    tolerance = 1e-12, label = deparse1(sys.call())
  )
}

make_clustered_points <- function(rows, cols) {
  withr::with_seed(1, matrix(stats::rnorm(rows * cols), rows) + 3 * seq_len(rows) %% 4)
}

test_that("Lloyd's algorithm has base R's result and random number stream", {
  x <- make_clustered_points(700, 5)
  # Without double precision, the centers of floats are floats.
  types <- c("double", if (!has_device() || deviceHasDouble()) "float", "integer")
  for (type in types) expect_kmeans(x, 4, 100, type = type)
  expect_kmeans(x > 4, 3, type = "logical", family = "gpu")
  for (k in c(1, 8, 9, 300)) expect_kmeans(x, k, 100)
  expect_kmeans(x, 4, 100, nstart = 6, algorithm = "Forgy")
  expect_kmeans(x + 1e3, x[1:4, ] + 1e3, 100, nstart = 2, algorithm = "L")
  expect_kmeans(as.matrix(USArrests), USArrests[1:3, ])
  expect_kmeans(precip, 3)
  expect_identical(
    kmeans(vclMatrix(x), vclMatrix(x[1:3, ]), 99, algorithm = "Lloyd")$cluster,
    stats::kmeans(x, x[1:3, ], 99, algorithm = "Lloyd")$cluster
  )
})

test_that("ties, duplicate points, empty clusters and non-convergence follow base R", {
  x <- make_clustered_points(300, 2)
  expect_kmeans(unname(as.matrix(expand.grid(1:9, 1:7))), 5, 100)
  expect_kmeans(x[rep(1:6, 20), ], 5)
  expect_kmeans(x, rbind(x[1:2, ], 1e3), 100)
  for (iteration_count in 1:2) expect_kmeans(x, 11, iteration_count, nstart = 2)
  expect_kmeans(x, 1, 1)
})

test_that("Lloyd's algorithm does not download the points", {
  x <- vclMatrix(make_clustered_points(2000, 20))
  downloaded <- measure_counter_delta("downloaded", kmeans(x, 2, 50, 2, "Lloyd"))
  expect_lt(downloaded, 8 * length(x) / 4)
})

test_that("other algorithms, extreme values and errors are base R's", {
  x <- make_clustered_points(60, 2)
  for (algorithm in list("Hartigan-Wong", "MacQueen", NULL)) {
    expect_kmeans(x, 3, algorithm = algorithm)
  }
  expect_kmeans(x * 1e120, 3)
  expect_kmeans(`[<-`(x, 5, 1, NA), 3)
  expect_kmeans(x)
  expect_kmeans(x, 61)
  expect_kmeans(x, x[c(1, 1), ])
  expect_kmeans(x, matrix(1:6, 2))
  expect_kmeans(x, 2, 0)
  expect_kmeans(x[rep(1:2, 5), ], 3)
  expect_error(kmeans(vclMatrix(x), 61, algorithm = "Lloyd"), class = "gpuR_argument_error")
})

test_that("with_gpu() routes only Lloyd's algorithm", {
  values <- list(x = make_clustered_points(200, 3))
  expect_same_evaluation(alist(
    kmeans(x, 4, 50, 3, "Lloyd"), stats::kmeans(x, 9, 1, algorithm = "Lloyd"),
    kmeans(USArrests, 3, algorithm = "Forgy"), kmeans(x, 3, 0, algorithm = "Lloyd")
  ), TRUE, values = values)
  expect_same_evaluation(alist(kmeans(x, 4), kmeans(x, 4, 50, 1, "Mac")), FALSE, values = values)
})
