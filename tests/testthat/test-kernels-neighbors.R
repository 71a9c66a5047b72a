# Small ragged cases of the neighbor search and of Lloyd's algorithm.
skip_without_device()

test_that("the neighbor search stays in bounds", {
  withr::local_seed(1)
  x <- make_random_values("double", 203, 5)
  expect_neighbors(x[1:70, ], 2)
  expect_neighbors(x, 35, x[1:3, ])
  expect_neighbors(x[rep(1:2, c(200, 3)), ], 1, x[1:2, ])
})

test_that("the assignment of clusters stays in bounds", {
  withr::local_seed(2)
  x <- make_random_values("double", 71, 3)
  fit_clusters <- function(points) suppressWarnings(kmeans(points, x[1:9, ], 2, 1, "Lloyd"))
  expect_equal(fit_clusters(vclMatrix(x)), fit_clusters(x))
})
