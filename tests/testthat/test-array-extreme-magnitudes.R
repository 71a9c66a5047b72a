# Results that are representable in float or double, although an intermediate result is not.

# expect_equal() compares tiny values absolutely, so both sides are divided by `magnitude`.
expect_scaled <- function(actual, expected, magnitude, type = "float") {
  tolerance <- 256 * get_epsilon(type)
  expect_equal(as_host(actual) / magnitude, expected / magnitude, tolerance = tolerance)
}

growth_matrix <- rbind(c(1, 0, 1), c(-1, 1, 1), c(-1, -1, 1)) * 1.5
extreme_magnitudes <- list(float = 2^c(127, -126, -140), double = 2^c(1023, -1022, -1060))

test_that("determinants, condition numbers and solutions do not depend on the scale", {
  skip_without_double()
  a <- growth_matrix
  b <- c(1, -0.5, 0.25)
  for (type in names(extreme_magnitudes)) {
    for (magnitude in extreme_magnitudes[[type]]) {
      x <- vclMatrix(a * magnitude, type = type)
      expected <- determinant(a)
      expected$modulus <- expected$modulus + 3 * log(magnitude)
      expect_equal(determinant(x), expected)
      expect_scaled(rcond(x), rcond(a), 1, type)
      expect_scaled(rcond(x, triangular = TRUE), rcond(a, triangular = TRUE), 1, type)
      expect_scaled(rcond(x[, 1:2]), rcond(a[, 1:2]), 1, type)
      expect_scaled(solve(x, vclVector(b * magnitude, type = type)), solve(a, b), 1, type)
    }
  }
  expect_scaled(det(vclMatrix(a * 2^127, type = "float")), det(a * 2^127), 2^381)
})

test_that("the determinant of floats allows rows or columns of very different scale", {
  a <- growth_matrix * 2^c(127, -120, 0)
  for (x in list(a, t(a))) {
    expect_equal(det(vclMatrix(x, type = "float")), det(x), tolerance = get_epsilon("float"))
    expect_base(determinant(x, FALSE), x = x, .type = "float", .moves = TRUE)
  }
})

test_that("scale() and prcomp() accept floats near overflow and underflow", {
  withr::local_seed(1)
  for (magnitude in 2^c(127, -120)) {
    x <- cbind(c(-1.9, runif(59, 1, 1.9)), runif(60, -1.9, 1.9), runif(60))
    x <- round_to_float(x * magnitude)
    device_x <- vclMatrix(x, type = "float")
    for (center in list(TRUE, FALSE, c(1, 0, -1) * magnitude)) {
      actual <- scale(device_x, center)
      expected <- scale(x, center)
      expect_scaled(c(actual), c(expected), 1)
      expect_scaled(attr(actual, "scaled:scale"), attr(expected, "scaled:scale"), magnitude)
    }
    for (scaling in list(FALSE, TRUE, c(1, 2, 1))) {
      actual <- prcomp(device_x, scale. = scaling)
      expected <- prcomp(x, scale. = scaling)
      expect_identical(isFALSE(actual$scale), isFALSE(scaling))
      expect_scaled(actual$sdev, expected$sdev, expected$sdev[1L])
      expect_scaled(actual$center, expected$center, magnitude)
      expect_scaled(abs(actual$rotation), abs(expected$rotation), 1)
      expect_scaled(abs(actual$x[-1L, ]), abs(expected$x[-1L, ]), expected$sdev[1L])
    }
  }
})

test_that("variances of float vectors have the range of a double", {
  for (magnitude in 2^c(127, -140)) {
    x <- c(-1.75, 1.75, 1.5) * magnitude
    device_x <- vclVector(x, type = "float")
    expect_scaled(sd(device_x), sd(x), magnitude)
    expect_scaled(var(device_x), var(x), magnitude^2)
    expect_scaled(cov(device_x, rev(device_x)), cov(x, rev(x)), magnitude^2)
  }
})

test_that("streamed moments of doubles do not overflow before base R's", {
  skip_without_double()
  withr::local_seed(2)
  x <- matrix(rnorm(90000), ncol = 3) * 1e153
  x[, 2L] <- x[, 2L] + x[, 1L]
  x[1L, 3L] <- 1e156
  local_free_memory(2^19)
  streamed_x <- gpuMatrix(x)
  expect_scaled(sd(streamed_x), sd(x), 1e153, "double")
  expect_scaled(var(streamed_x[, 1L]), var(x[, 1L]), 1e306, "double")
  expect_scaled(apply(streamed_x, 2L, var), apply(x, 2L, var), 1e306, "double")
  expect_scaled(cov(streamed_x), cov(x), 1e306, "double")
  expect_scaled(cor(streamed_x), cor(x), 1, "double")
  expect_scaled(cor(streamed_x, use = "pairwise"), cor(x), 1, "double")
})

test_that("elimination and substitution do not overflow in float", {
  a <- matrix(c(1, -1, 1, 1), 2L)
  huge <- 1.5 * 2^127
  solution <- solve(vclMatrix(a, type = "float"), vclVector(c(huge, huge), type = "float"))
  expect_identical(solution[], solve(a, c(huge, huge)))
  members <- array(c(a * huge, a, a * NA), c(2L, 2L, 3L))
  expect_equal(
    c(determinant(gpuBatch(members, type = "float"))$modulus[]),
    apply(members, 3L, function(member) determinant(member)$modulus),
    tolerance = 1e-6
  )
})

test_that("batched elimination does not overflow in float", {
  a <- matrix(c(1, -1, 1, 1), 2L)
  huge <- 1.5 * 2^127
  members <- gpuBatch(array(c(a * huge, a, a * Inf), c(2L, 2L, 3L)), type = "float")
  expect_failed <- function(code) {
    condition <- expect_warning(result <- code, class = "gpuR_failed_members")
    expect_identical(condition$members, 3L)
    expect_identical(condition$reasons, "not finite")
    as.array(result)
  }
  solutions <- expect_failed(solve(members, c(2^126, 0)))
  expect_equal(solutions[, , 1L], solve(a * huge, c(2^126, 0)), tolerance = 1e-6)
  expect_identical(solutions[, , 2L], solve(a, c(2^126, 0)))
  expect_identical(solutions[, , 3L], c(NA_real_, NA_real_))

  large <- gpuBatch(array(c(a * 2^120, a, a * Inf), c(2L, 2L, 3L)), type = "float")
  inverses <- expect_failed(solve(large))
  expect_identical(inverses, array(c(solve(a * 2^120), solve(a), a * NA), c(2L, 2L, 3L)))

  sides <- gpuBatch(array(c(huge, huge, huge, 0), c(2L, 1L, 2L)), type = "float")
  expect_equal(c(as.array(solve(a * huge, sides))), c(0, 1, 0.5, 0.5), tolerance = 1e-6)
})
