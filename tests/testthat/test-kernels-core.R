# Small ragged cases of the copy, map, scatter, reduce and covariance kernels.
skip_without_device()

test_that("copies, transposes and fused expressions stay in bounds", {
  set.seed(1)
  for (shape in list(c(1, 1), c(3, 131), c(67, 35))) {
    x <- make_random_values("double", shape[1], shape[2])
    expect_base(t(x), x = x, .ulps = 0)
    expect_base(x * v + 1, x = x, v = x[, 1], .ulps = 0)
  }
  expect_base(t(x), x = make_random_values("dcomplex", 33, 35), .ulps = 0)
})

test_that("reductions stay in bounds", {
  set.seed(2)
  for (shape in list(c(3, 131), c(301, 5), c(17, 259), c(13, 300), c(100, 130))) {
    x <- make_random_values("double", shape[1], shape[2])
    expect_base(list(rowSums(x), colSums(x)), x = x, .scale = 1)
  }
  x <- make_random_values("double", 9001)
  expect_base(c(sum(x), sd(x), range(x), which.max(x)), x = x, .scale = 1)
  for (scale in 2^c(-450, 510)) expect_base(sd(x), x = c(numeric(3000), x) * scale)
  expect_base(c(prod(x), norm(x, "F")), x = make_random_values("double", 5, 3), .ulps = 16)
})

test_that("covariances stay in bounds", {
  x <- cbind(c(1, 2, 4, 9, 3), c(10, NA, 11, 15, 12), c(1, 0, 1, 1, NA))
  expect_base(list(cor(x), cor(x, use = "pairwise")), x = x, .scale = 1)
  set.seed(3)
  expect_base(cov(x), x = make_random_values("double", 261, 19) + 100, .scale = 1)
})

test_that("an assignment in place, and undoing it, stay in bounds", {
  assign_elements <- function(x) {
    y <- x
    y[c(2, 9001)] <- c(5, 6)
    list(y, x)
  }
  expect_base(assign_elements(x), x = as.double(1:9001), .ulps = 0)
})
