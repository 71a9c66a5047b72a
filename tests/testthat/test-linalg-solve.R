check_solve <- function(a, type, cols = 2) {
  n <- nrow(a)
  b <- make_random_values(type, n, cols)
  device_a <- as_device(a, type)
  x <- solve(device_a, b, tol = 0)[]
  expect_residual(a %*% x - b, compute_one_norm(a) * compute_one_norm(x), type, n)
  inverse <- solve(device_a, tol = 0)[]
  expect_residual(a %*% inverse - diag(n), compute_one_norm(a) * compute_one_norm(inverse), type)
}

test_that("solutions and inverses meet LAPACK's criterion at each size", {
  set.seed(1)
  for (type in floating_types) {
    for (n in get_factorization_sizes(if (type == "double") 270 else 100)) {
      check_solve(make_test_matrix("random", type, n), type, sample(c(1, 5, 40), 1))
    }
  }
  check_solve(make_test_matrix("random", "double", 1060), "double")
})

test_that("solutions and inverses meet LAPACK's criterion on ill-conditioned matrices", {
  set.seed(2)
  for (type in floating_types) {
    for (family in test_matrix_families) check_solve(make_test_matrix(family, type, 70), type)
  }
})

test_that("rows are exchanged, wherever the pivot lies", {
  set.seed(3)
  expect_base(solve(a), a = rbind(c(0, 1), c(1, 0)), .ulps = 0)
  for (n in c(33, 600)) {
    a <- diag(n)[sample(n), ]
    expect_base(solve(a, b), a = a, b = as.double(seq_len(n)), .ulps = 0)
    expect_base(det(a), a = a, .ulps = 0, .moves = TRUE)
  }
})

test_that("values, attributes and arguments are base R's", {
  set.seed(4)
  for (type in floating_types) {
    a <- make_random_values(type, 12, 12) + 8 * diag(12)
    dimnames(a) <- list(rows = letters[1:12], cols = LETTERS[1:12])
    y <- matrix(rnorm(24), 12, dimnames = list(month.abb, c("u", "v")))
    expect_same <- function(...) {
      expect_base(..., .type = type, .scale = "largest", .result = "device")
    }
    expect_same(solve(a), a = a)
    expect_same(base::solve(t(a)), a = a)
    expect_same(solve(a, y), a = a, y = y)
    expect_same(solve(a, y), a = unname(a), y = y, .host = "a")
    expect_same(solve(a, y), a = a, y = y[, 1], .host = "y")
    expect_same(solve(a, y), a = Re(a), y = a)
  }
  expect_base(solve(a, b), a = matrix(c(2L, 0L, 0L, 4L), 2), b = c(TRUE, FALSE), .ulps = 0)
  expect_base(solve(a), a = c(x = 4), .ulps = 0)
  expect_base(solve(a, data.frame(u = 1:2)), a = diag(2), .moves = TRUE)
  expect_s4_class(solve(gpuMatrix(diag(2)), 1:2), "dgpuVector")
})

test_that("singular systems raise base R's errors", {
  set.seed(5)
  expect_numerical_error <- function(code, pattern) {
    expect_error(code, pattern, class = "gpuR_numerical_error")
  }
  for (type in if (has_complex_tolerance()) floating_types else real_types) {
    a <- make_random_values(type, 70, 70)
    a[, 40] <- 0
    expect_numerical_error(solve(as_device(a, type)), "exactly singular: U\\[40,40\\] = 0")
    a <- as_device(make_test_matrix("deficient", type, 70), type)
    expect_numerical_error(
      solve(a), "computationally singular: reciprocal condition number = [1-9]"
    )
    # This right-hand side has a solution of small norm, which does not reveal the singularity.
    expect_numerical_error(solve(a, a[, 1]), "computationally singular")
  }
  a <- make_test_matrix("hilbert", "double", 6)
  for (tol in rcond(a) * c(0.99, 1.01)) {
    expect_base(dim(solve(a, tol = .(tol))), a = a, .moves = TRUE)
    expect_base(length(solve(a, 1:6, .(tol))), a = a, .moves = TRUE)
  }
})

test_that("other invalid input has base R's outcome", {
  for (non_finite in c(NA, NaN, Inf)) {
    a <- matrix(c(2, 1, 1, non_finite), 2)
    expect_base(solve(a), a = a)
    expect_base(solve(a, tol = 0), a = a)
    expect_base(det(a), a = a)
    expect_base(rcond(a, triangular = TRUE), a = a)
    expect_base(is.finite(solve(a, c(1, .(non_finite)))), a = matrix(c(2, 1, 1, 3), 2))
    expect_true(is.na(det(vclMatrix(non_finite, 300, 300))))
  }
  for (a in list(matrix(1, 2, 3), matrix(0, 0, 0), c(1, 2))) {
    expect_base(solve(a), a = a)
    expect_base(determinant(a), a = a)
  }
  for (b in list(1:3, matrix(0, 2, 0), matrix(0, 1, 2))) {
    expect_base(solve(a, b), a = diag(2), b = b)
  }
  expect_base(det(a), a = diag(2) + 0i)
  expect_base(rcond(a, "F"), a = diag(2))
  expect_error(solve(vclMatrix(diag(2)), tol = "small"), class = "gpuR_argument_error")
})

test_that("determinants are base R's, beyond the range of the element type too", {
  set.seed(6)
  for (type in real_types) {
    for (n in c(1, 7, 70)) {
      a <- make_random_values(type, n, n) + sample(c(-20, 20), n, TRUE) * diag(n)
      expect_same <- function(...) expect_base(..., .type = type, .ulps = 30 * n, .moves = TRUE)
      expect_same(det(a), a = a)
      expect_same(base::det(a), a = a)
      expect_same(determinant(a), a = a * 1e30)
      expect_same(determinant(a, logarithm = FALSE), a = a)
    }
  }
  expect_base(determinant(a), a = matrix(1L, 3, 3), .ulps = 0)
  expect_lt(measure_counter_delta("downloaded", det(vclMatrix(diag(100)))), 100 * 16)
})

test_that("condition estimates are LAPACK's", {
  set.seed(7)
  for (type in c("double", "dcomplex", "float")) {
    expect_same <- function(...) expect_base(..., .type = type, .ulps = 1e4, .moves = TRUE)
    for (n in c(1, 2, 9, 70)) {
      a <- make_random_values(type, n, n) + sqrt(n) * 2 * diag(n)
      for (norm in c("O", "I")) {
        expect_same(rcond(a, .(norm)), a = a)
        expect_same(rcond(a, .(norm), triangular = TRUE), a = a)
      }
    }
    expect_same(rcond(a), a = a[, 1:9])
    expect_same(rcond(a), a = a[1:9, ])
  }
  for (scale in c(1e-150, 1e150)) expect_base(rcond(a), a = a * scale, .ulps = 1e4, .moves = TRUE)
  expect_base(rcond(a), a = matrix(1, 3, 3), .moves = TRUE)
  lower <- rcond(vclMatrix(a), triangular = TRUE, uplo = "L")
  expect_equal(lower, rcond(t(a), "I", triangular = TRUE))
})

test_that("Matrix's objects keep their methods, also with a gpuR operand", {
  skip_if_not_installed("Matrix")
  a <- Matrix::Matrix(diag(3) + 1)
  expect_equal(det(a), 4)
  for (b in list(c(1, 2, 3), diag(3))) expect_equal(solve(a, as_device(b)), solve(a, b))
})

test_that("one right-hand side is solved through many blocks, in each type", {
  set.seed(31)
  for (type in floating_types) {
    a <- make_random_values(type, 201, 201) + 50 * diag(201)
    b <- make_random_values(type, 201)
    expect_base(solve(a, b), a = a, b = b, .type = type, .ulps = 100, .scale = "largest")
  }
})

test_that("a complex system applies tol only if base R does", {
  a <- matrix(c(1, 1, 1, 1 + 2^-51) + 0i, 2)
  expect_base(solve(a), a = a, .moves = TRUE)
  expect_base(solve(a, b, tol = 0.9), a = diag(c(1i, 4)), b = c(1, 2), .moves = TRUE)
  expect_base(solve(a), a = matrix(1i, 2, 2), .moves = TRUE)
})
