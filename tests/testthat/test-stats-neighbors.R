make_normal_points <- function(rows, cols) matrix(stats::rnorm(rows * cols), rows)

test_that("neighbors are those of the ordered distance matrix", {
  withr::local_seed(1)
  for (type in c("double", "float")) {
    for (cols in c(1, 2, 17, 50, 64, 131)) {
      expect_neighbors(make_normal_points(333, cols), 7, type = type)
    }
    for (k in c(1, 63, 64, 150, 299)) expect_neighbors(make_normal_points(300, 3), k, type = type)
    expect_neighbors(make_normal_points(2, 3), 1, type = type)
    expect_neighbors(make_normal_points(1300, 40), 15, type = type, family = "gpu")
  }
})

test_that("a query may be any point, and may have every row as a neighbor", {
  withr::local_seed(2)
  x <- make_normal_points(401, 5)
  for (type in c("double", "float")) {
    expect_neighbors(x, 4, rbind(x[1:70, ], make_normal_points(201, 5)), type)
    expect_neighbors(x, 401, x[7, , drop = FALSE], type)
    expect_neighbors(x, 3, make_normal_points(9, 5) * 1e4, type)
    expect_neighbors(x[1, , drop = FALSE], 1, x[1:3, ], type)
  }
  expect_identical(
    lapply(gpuKnn(x, 2, x[0, ]), as_host),
    list(index = matrix(0L, 0, 2), distance = matrix(0, 0, 2))
  )
})

test_that("the search is exact where a product cannot tell distances apart", {
  withr::local_seed(3)
  x <- make_normal_points(500, 6)
  directions <- x / sqrt(rowSums(x^2))
  for (type in c("double", "float")) {
    offset <- if (type == "float") 1e5 else 1e13
    expect_neighbors(x + offset, 5, type = type)
    for (gap in c(30, 1e3, offset)) expect_neighbors(x + gap * 1:500 %% 3, 5, type = type)
    expect_neighbors(rbind(x, 1e30), 5, type = type)
    expect_neighbors(x * 10^stats::runif(500, -8, 8), 5, type = type)
    expect_neighbors(directions, 5, matrix(0, 1, 6), type)
    expect_neighbors(rbind(x, directions * 0.01 + 9), 5, matrix(9, 1, 6), type)
    expect_neighbors(sort(x[, 1]), 5, type = type)
  }
})

test_that("ties are in order of index, and only the point itself is left out", {
  withr::local_seed(4)
  grid <- unname(as.matrix(expand.grid(1:23, 1:19)))
  for (type in c("double", "float")) {
    expect_neighbors(grid, 6, type = type)
    expect_neighbors(make_normal_points(3, 4)[sample(3, 700, TRUE), ], 9, type = type)
    expect_neighbors(matrix(7, 300, 2), 3, type = type)
    expect_neighbors(matrix(0, 100, 1), 3, type = type)
  }
  expect_neighbors(grid, 6, type = "integer")
  expect_neighbors(make_normal_points(300, 7) > 0, 6, type = "logical")
})

test_that("squared distances neither overflow nor underflow", {
  withr::local_seed(5)
  x <- make_normal_points(200, 3)
  expected <- find_expected_neighbors(x, 4)
  for (scale in 2^c(-900, 1000)) {
    scaled <- list(index = expected$index, distance = expected$distance * scale)
    expect_equal(lapply(gpuKnn(x * scale, 4), as_host), scaled, tolerance = 1e-15)
    expect_equal(compute_host_neighbors(x * scale, NULL, 4), lapply(scaled, c), tolerance = 1e-15)
  }
  for (scale in 2^c(-100, 120)) expect_neighbors(x * scale, 4, type = "float")
})

test_that("the distances are never stored, and queries come in batches", {
  withr::local_seed(6)
  x <- make_normal_points(6000, 2)
  points <- vclMatrix(x)
  local_free_memory(3e6)
  actual <- gpuKnn(points, 2)
  rows <- c(1:20, 5981:6000)
  expected <- matrix(compute_host_neighbors(x, x[rows, ], 3)$index, ncol = 3)[, -1L]
  expect_identical(as_host(actual$index)[rows, ], expected)
})

test_that("the result has the family, precision and row names of the points", {
  x <- as.matrix(USArrests)
  result <- gpuKnn(gpuMatrix(x, type = "float"), 2)
  expect_s4_class(result$index, "igpuMatrix")
  expect_s4_class(result$distance, "fgpuMatrix")
  expect_identical(dimnames(result$index), list(rownames(x), NULL))
  result <- gpuKnn(vclMatrix(x), 1, USArrests[3:4, ])
  expect_s4_class(result$distance, "dvclMatrix")
  expect_identical(as_host(result$index), cbind(c(Arizona = 3L, Arkansas = 4L), deparse.level = 0))
  expect_identical(as_host(gpuKnn(t(vclMatrix(t(x))), 2)$index), as_host(gpuKnn(x, 2)$index))
})

test_that("invalid arguments raise classed errors", {
  x <- vclMatrix(matrix(1:12 + 0, 4))
  for (k in list(0, 4, 1.5, NA, "1", 1:2, NULL)) {
    expect_error(gpuKnn(x, k), "'k' must be .* from 1 to 3", class = "gpuR_argument_error")
  }
  expect_error(gpuKnn(x), "'k'", class = "gpuR_argument_error")
  expect_error(gpuKnn(x, 5, x), "from 1 to 4", class = "gpuR_argument_error")
  expect_error(gpuKnn(x, 1, x[, 1:2]), "'query' has 2", class = "gpuR_shape_error")
  expect_error(gpuKnn(x[, 0], 1), "4 x 0", class = "gpuR_shape_error")
  expect_error(gpuKnn(1, 1), "1 x 1", class = "gpuR_shape_error")
  expect_error(gpuKnn(x * 1i, 1), class = "gpuR_type_error")
  expect_error(gpuKnn(letters, 1), class = "gpuR_type_error")
  for (value in c(NA, NaN, Inf, -Inf)) {
    invalid <- `[<-`(x[], 2, 3, value)
    expect_error(gpuKnn(invalid, 1), "column 3 of 'x'", class = "gpuR_numerical_error")
    expect_error(gpuKnn(x, 1, invalid), "column 3 of 'query'", class = "gpuR_numerical_error")
  }
})

test_that("the search and k-means show their progress", {
  skip_without_double()
  withr::local_options(gpuR.progress = 0)
  x <- vclMatrix(USArrests)
  read_bar <- function(code) toString(utils::capture.output(invisible(code), type = "message"))
  expect_match(read_bar(gpuKnn(x, 2)), "Neighbors [", fixed = TRUE)
  expect_match(read_bar(kmeans(x, x[1:2, ], 99, algorithm = "Lloyd")), "k-means .* step 0")
  expect_match(read_bar(kmeans(x, 2, 99, 3, "Lloyd")), "k-means .* 0%")
})

test_that("the search and k-means run without a device", {
  x <- withr::with_seed(7, round(make_normal_points(200, 3), 1))
  actual <- run_without_device(suppressWarnings(list(
    lapply(gpuKnn(vclMatrix(.(x)), 4), `[`),
    typeof(gpuKnn(vclMatrix(.(x), type = "float"), 1)[[2L]]),
    kmeans(vclMatrix(.(x)), .(x[1:3, ]), 99, algorithm = "Lloyd")
  )))
  expected <- list(
    find_expected_neighbors(x, 4), "float", stats::kmeans(x, x[1:3, ], 99, algorithm = "Lloyd")
  )
  expect_equal(actual, expected, tolerance = 1e-12)
})
