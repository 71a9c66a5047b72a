# The graph's shaped nodes at ranks above 2, which matrices alone do not reach.

withr::local_seed(11)

upload_array <- function(x) `dim<-`(gpuR:::cpp_to_device(c(x), "double", 0L), dim(x))
download_values <- function(x) gpuR:::cpp_to_host(x, FALSE, FALSE)

test_that("a broadcast repeats any axes", {
  for (trial in 1:20) {
    to_dim <- sample(4L, sample(2:5, 1L), replace = TRUE)
    from_dim <- ifelse(runif(length(to_dim)) < 0.5, 1L, to_dim)
    x <- array(as.double(seq_len(prod(from_dim))), from_dim)
    subscripts <- Map(rep_len, lapply(from_dim, seq_len), to_dim)
    expect_identical(
      download_values(gpuR:::cpp_broadcast(upload_array(x), from_dim, to_dim)),
      c(do.call(`[`, c(list(x), subscripts)))
    )
  }
})

test_that("indices, diagonals and reductions follow the axes", {
  x <- array(as.double(sample(120L)), c(3L, 4L, 5L, 2L))
  for (axis in 1:4) {
    indices <- gpuR:::cpp_axis_indices(upload_array(x), dim(x), axis, 1)
    expect_identical(download_values(indices), c(slice.index(x, axis)))
  }
  diagonals <- gpuR:::cpp_diagonal(upload_array(x), dim(x))
  expect_identical(download_values(diagonals), c(apply(x, 3:4, diag)))
  for (margin in list(c(1L, 3:4), 2:4, c(4L, 2L), 3L)) {
    sums <- gpuR:::cpp_reduce_margin("sum", upload_array(x), margin, FALSE)
    expect_identical(download_values(sums), c(apply(x, margin, sum)))
  }
})
