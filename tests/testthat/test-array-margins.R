shapes <- list(c(0, 3), c(3, 0), c(1, 1), c(3, 5001), c(5001, 3), c(259, 130), c(40001, 2))

test_that("row and column sums and means agree with base R", {
  set.seed(1)
  for (type in all_types) {
    for (shape in shapes) {
      x <- make_random_values(type, shape[1], shape[2], special = 0.001)
      if (type %in% complex_types) x[is.na(x)] <- NA_complex_
      for (f in c("rowSums", "colSums", "rowMeans", "colMeans")) {
        for (na.rm in c(FALSE, TRUE)) {
          expect_base(
            .(as.name(f))(x, na.rm = na.rm),
            x = x, .type = type, .scale = 1, .result = "device"
          )
        }
      }
    }
  }
})

test_that("sums of many short columns match base R", {
  set.seed(1)
  for (rows in c(9, 16, 23, 50, 128)) {
    x <- make_random_values("double", rows, 20011, special = 0.001)
    expect_base(list(colSums(x), colMeans(x, na.rm = TRUE)), x = x, .scale = 1)
  }
})

test_that("margin sums keep names and reject the same inputs as base R", {
  x <- as.matrix(mtcars)
  expect_base(list(rowSums(x), gpuR::colMeans(x)), x = x, .family = "gpu")
  expect_base(rowSums(x), x = 1:3)
  expect_base(colSums(x, dims = 2), x = x)
  expect_base(colSums(x, na.rm = NA), x = x)
})

test_that("max.col agrees with base R", {
  set.seed(3)
  for (type in c("integer", real_types)) {
    x <- make_random_values(type, 300, 7, special = 0.02)
    for (ties in c("first", "last")) expect_base(max.col(x, ties), x = x, .type = type)
  }
  expect_base(max.col(x), x = make_random_values("double", 200, 5))
  for (type in c("integer", "double")) {
    long <- replace(make_random_values(type, 3, 70001), c(1, 150002), NA)
    expect_base(max.col(x, "last"), x = long)
    expect_base(is.na(max.col(x)), x = long, .moves = TRUE)
  }
})

test_that("max.col breaks ties as base R does, and leaves the same random number state", {
  withr::local_seed(4)
  draw_after <- function(x) withr::with_seed(1, list(max.col(x), stats::runif(1)))
  near_ties <- matrix(1 + sample(0:6, 1200, TRUE) * 0.49e-5, 300)
  early_ties <- cbind(1, 1, c(0, 2, NA, Inf, -Inf), c(5, 0, 1, Inf, -Inf))
  for (type in real_types) {
    for (x in list(matrix(1, 8, 3), near_ties, early_ties, matrix(0, 2, 2), matrix(1:3 + 0))) {
      expect_base(draw_after(x), x = x, .type = type, .moves = TRUE)
    }
  }
  integers <- make_random_values("integer", 300, 7, special = 0.02)
  for (x in list(integers, near_ties > 1, matrix(2000000000L - 0:5, 2))) {
    expect_base(draw_after(x), x = x, .moves = TRUE)
  }
  expect_base(
    withr::with_seed(1, list(rank(x, ties.method = "random"), stats::runif(1))),
    x = c(2, 1, NA, 2, 1), .moves = TRUE
  )
})
