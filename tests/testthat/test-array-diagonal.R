withr::local_seed(34)

shapes <- list(c(17, 17), c(23, 9), c(9, 23), c(1, 5), c(1, 1), c(0, 3))
matrices <- lapply(shapes, function(shape) make_random_values("double", shape[1], shape[2], 0.1))
dimnames(matrices[[1L]]) <- list(letters[1:17], letters[1:17])
dimnames(matrices[[2L]]) <- list(letters[1:23], NULL)

test_that("diagonals are read and replaced on the device", {
  for (x in matrices) {
    for (code in expression(
      diag(x), diag(x, names = FALSE), `diag<-`(x, 2), `diag<-`(x, rev(diag(x)))
    )) {
      expect_base(.(code), x = x, .ulps = 0, .result = "device")
    }
    expect_base(`diag<-`(x, 1:4), x = x)
    expect_base(diag(x, 2), x = x)
  }
  expect_base(`diag<-`(x, 1), x = 1:3)
})

test_that("diag() of a vector creates a matrix", {
  for (x in list(c(a = 1, b = NA, c = Inf), 3, c(TRUE, NA), 1:20, numeric())) {
    for (code in expression(diag(x), diag(x, 2), diag(x, 4, 5), diag(x, ncol = 2), diag(x, -1))) {
      expect_base(.(code), x = x, .ulps = 0)
    }
  }
  expect_base(diag(x), x = 3L, .result = "device")
  expect_s4_class(diag(gpuVector(c(1, 2), type = "float")), "fgpuMatrix")
})

test_that("row(), col() and triangle masks are computed on the device", {
  for (x in matrices) {
    for (code in expression(
      row(x), col(x), upper.tri(x), lower.tri(x), upper.tri(x, TRUE), lower.tri(x, diag = TRUE),
      `[<-`(x, upper.tri(x), 0)
    )) {
      expect_base(.(code), x = x, .ulps = 0, .result = "device")
    }
  }
  expect_base(col(x, as.factor = TRUE), x = matrices[[1L]])
  expect_base(lower.tri(x), x = 1:3)
  expect_base(row(x), x = 1:3)
})

test_that("host values use base R's functions", {
  expect_identical(diag(2), base::diag(2))
  expect_identical(diag(2, 3), base::diag(2, 3))
  expect_identical(diag(nrow = 2), base::diag(nrow = 2))
  expect_identical(diag(diag(2), names = FALSE), c(1, 1))
  expect_identical(row(data.frame(a = 1:2)), matrix(1:2))
})
