# On a CPU one program handles every matrix size, so more sizes need no more builds.
matrix_sizes <- c(
  2, 17, 64, 65,
  if (!has_device() || deviceType() == "cpu" || are_long_tests_enabled()) {
    c(1, 3, 8, 32, 33, 100, 270)
  }
)

test_that("systems and factors match base R at every size, with one member that fails", {
  set.seed(1)
  for (type in real_types) {
    for (n in matrix_sizes) expect_batch_systems(type, n, count = if (n > 20) 5 else 37)
    expect_batch_systems(type, 17, count = 3, sides = 21)
    expect_batch_systems(type, 5, count = 1)
  }
})

test_that("many tiny systems are solved, and ill-conditioned members are classified", {
  set.seed(9)
  for (case in list(list("double", 8), list("float", 3))) {
    n <- case[[2L]]
    a <- make_random_batch(case[[1L]], n, n, 5, make_needs_pivoting)
    target_rcond <- 1e-5 * c(1e3, 9, 0.1, 0, NA)
    for (k in 1:5) a[, 2L, k] <- a[, 2L, k] * target_rcond[k] / rcond(a[, , k])
    batch <- gpuBatch(a, case[[1L]])[rep(1:5, 2001)]
    warning <- expect_warning(x <- solve(batch, seq_len(n), tol = 1e-5), "singular: 3, 4, 8")
    expect_identical(warning$members, which(rep(1:5, 2001) > 2))
    expected <- c(solve(a[, , 1L], seq_len(n)), solve(a[, , 2L], seq_len(n)), rep(NA, 3 * n))
    expect_equal(as.vector(x), rep(expected, 2001), tolerance = 100 * get_epsilon(case[[1L]]))
  }
})

test_that("a few large members use the dense routines", {
  set.seed(2)
  expect_batch_systems("double", 520, count = 2)
  a <- make_random_batch("double", 9, 4e5, 2) / 10
  expect_batch_results(tcrossprod(a), a = a, .type = "double", .ulps = 500)
})

test_that("products accept any shapes, and broadcast a matrix or a vector", {
  set.seed(3)
  for (type in real_types) {
    for (shape in list(c(1, 1, 1), c(3, 5, 2), c(17, 9, 33), c(70, 66, 11))) {
      a <- make_random_batch(type, shape[1L], shape[2L], 7)
      b <- make_random_batch(type, shape[2L], shape[3L], 7)
      expect_batch_results(a %*% b, a = a, b = b, .type = type)
      expect_batch_results(a %*% b, a = get_batch_matrix(a, 1), b = b, .type = type)
      if (type == "float") next
      expect_batch_results(crossprod(a), a = a, .type = type)
      expect_batch_results(tcrossprod(a, b), a = a, b = get_batch_matrix(a, 2), .type = type)
      expect_batch_results(t(a), a = a, .type = type, .ulps = 0)
    }
  }
  a <- make_random_batch("double", 3, 5, 4)
  expect_batch_results(a %*% (1:5), a = a, .type = "double")
  expect_batch_results((1:3) %*% a, a = a, .type = "double")
  expect_batch_results(crossprod(a, 1:3), a = a, .type = "double")
  expect_batch_results(a %*% (1:2), a = a[, 1L, , drop = FALSE], .type = "double")
  square <- crossprod(gpuBatch(a))[]
  expect_identical(square, aperm(square, c(2, 1, 3)))
})

test_that("the cross-products of one large member are exactly symmetric", {
  skip_without_double()
  set.seed(11)
  for (type in real_types) {
    a <- make_random_batch(type, 600, 131, 1)
    transposed <- aperm(a, c(2, 1, 3))
    expect_batch_results(crossprod(a), a = a, .type = type)
    for (square in list(crossprod(gpuBatch(a, type))[], tcrossprod(gpuBatch(transposed, type))[])) {
      expect_identical(square, aperm(square, c(2, 1, 3)))
    }
  }
})

test_that("a device matrix is broadcast to every member without a download", {
  set.seed(4)
  m <- make_positive_definite(make_random_values("double", 20, 20))
  x <- gpuBatch(make_random_batch("double", 20, 20, 3, make_positive_definite))
  device_matrix <- vclMatrix(m)
  for (f in list(`%*%`, crossprod, solve, backsolve, forwardsolve, `+`)) {
    bytes <- measure_counter_delta("downloaded", list(f(device_matrix, x), f(x, device_matrix)))
    expect_lt(bytes, 100)
    expect_identical(f(device_matrix, x)[], f(m, x)[])
    expect_identical(f(x, device_matrix)[], f(x, m)[])
  }
})

test_that("one coefficient matrix is broadcast, and its failure applies to every member", {
  set.seed(5)
  for (n in c(5, 70)) {
    a <- make_positive_definite(make_random_values("double", n, n))
    b <- make_random_batch("double", n, 2, 3)
    expect_batch_results(solve(a, b), a = a, b = b, .type = "double")
    expect_batch_results(backsolve(a, b, k = 4), a = a, b = b, .type = "double")
    a[2L, ] <- a[1L, ] * (1 + 2^-52)
    expect_batch_results(solve(a, b), a = a, b = b, .type = "double", .failed = 1:3)
  }
})

test_that("triangular systems accept base R's arguments, and read only their triangle", {
  set.seed(6)
  r <- make_random_batch("double", 19, 19, 3, make_positive_definite)
  b <- make_random_batch("double", 19, 3, 3)
  upper <- replace(r, slice.index(r, 1L) > slice.index(r, 2L), NA)
  lower <- aperm(upper, c(2, 1, 3))
  for (flag in c(FALSE, TRUE)) {
    expect_batch_results(backsolve(r, b, transpose = .(flag)), r = upper, b = b, .type = "double")
    expect_batch_results(forwardsolve(r, b, 18, FALSE, .(flag)), r = lower, b = b, .type = "double")
  }
  expect_batch_results(chol(r), r = upper, .type = "double")
  expect_batch_results(chol2inv(r, 18), r = upper, .type = "double")
  upper[3L, 3L, 2L] <- 0
  expect_batch_results(chol2inv(r), r = upper, .type = "double", .failed = 2)
})

test_that("a member is singular exactly where it is in base R", {
  set.seed(7)
  for (type in real_types) {
    for (n in c(17, 65)) {
      # Reciprocal condition numbers within a factor of 10 of `tol`, and far from it.
      a <- make_random_batch(type, n, n, 6, make_needs_pivoting)
      tol <- 1e-5
      target_rcond <- tol * c(1e3, 30, 1e-2, 9, 0.1, 1e-9)
      for (k in 1:6) a[, 3L, k] <- a[, 3L, k] * target_rcond[k] / rcond(a[, , k])
      if (is_single(type)) a <- round_to_float(a)
      failed <- which(apply(a, 3L, rcond) < tol)
      expect_identical(failed, c(3L, 5L, 6L))
      expect_batch_results(solve(a, tol = .(tol)), a = a, .type = type, .failed = failed)
      expect_batch_results(
        solve(a, seq_len(.(n)), tol = .(tol)), a = a, .type = type, .failed = failed
      )
      expect_batch_results(solve(a, tol = 0), a = a, .type = type)
    }
  }
  hilbert <- make_test_matrix("hilbert", "double", 17)
  expect_warning(solve(gpuBatch(hilbert), 1:17), "singular: 1", class = "gpuR_failed_members")
})

test_that("ill-conditioned matrices have small residuals", {
  set.seed(8)
  for (n in c(17, 65)) {
    members <- lapply(setdiff(test_matrix_families, "deficient"), make_test_matrix, "double", n)
    rhs <- lapply(members, `%*%`, rnorm(n))
    solutions <- as.list(solve(gpuBatch(members), gpuBatch(rhs), tol = 0))
    inverses <- as.list(solve(gpuBatch(members), tol = 0))
    for (k in seq_along(members)) {
      a <- members[[k]]
      x <- solutions[[k]]
      expect_residual(a %*% x - rhs[[k]], compute_one_norm(a) * compute_one_norm(x), "double")
      x <- inverses[[k]]
      expect_residual(a %*% x - diag(n), compute_one_norm(a) * compute_one_norm(x), "double")
    }
  }
})

test_that("the warning contains the indices, names and reasons", {
  x <- gpuBatch(list(a = diag(2), b = matrix(1, 2, 2), c = diag(c(1, NA)), d = diag(c(Inf, 1))))
  warning <- expect_warning(inverses <- solve(x), "singular: 2; not finite: 3, 4")
  expect_s3_class(warning, "gpuR_warning")
  expect_identical(warning$members, c(b = 2L, c = 3L, d = 4L))
  expect_identical(warning$reasons, c("singular", "not finite", "not finite"))
  expect_identical(inverses[["a"]][], diag(2))
  expect_warning(chol(x[1:3]), "not positive definite: 2, 3", class = "gpuR_failed_members")
  expect_identical(is.na(det(x[1:3]))[], c(a = FALSE, b = FALSE, c = TRUE))
})

test_that("determinants neither overflow nor lose their sign", {
  x <- gpuBatch(list(diag(1e30, 17), diag(1e-30, 17)[c(2, 1, 3:17), ]), type = "float")
  result <- determinant(x)
  expect_equal(as.vector(result$modulus), c(17, -17) * log(1e30), tolerance = 1e-7)
  expect_identical(result$sign[], c(1L, -1L))
  a <- array(c(1, 3, 2, 4, 0, 0, 1, 1), c(2, 2, 2))
  expect_equal(det(gpuBatch(a))[], c(-2, 0))
  expect_equal(determinant(gpuBatch(a), FALSE)$modulus[], structure(c(2, 0), logarithm = FALSE))
})

test_that("a zero pivot gives a determinant of zero, whatever follows it", {
  a <- array(c(0, 0, 1, Inf, 0, 0, 1, NaN), c(2, 2, 2))
  expect_identical(det(gpuBatch(a))[], c(0, 0))
})

test_that("empty batches and empty members work", {
  empty <- gpuBatch(array(0, c(3, 3, 0)))
  for (f in list(solve, chol, chol2inv, t, crossprod, exp, function(x) backsolve(x, diag(3)) + 1)) {
    expect_identical(f(empty)[], array(0, c(3, 3, 0)))
  }
  expect_identical(solve(empty, 1:3)[], array(0, c(3, 1, 0)))
  expect_identical(det(empty)[], numeric())
  expect_identical(tcrossprod(gpuBatch(array(0, c(2, 0, 3))))[], array(0, c(2, 2, 3)))
  expect_identical(det(gpuBatch(array(0, c(0, 0, 2))))[], c(1, 1))
  expect_identical(as.list(gpuBatch(list())), list())
})

test_that("the launch count does not grow with the batch size", {
  x <- gpuBatch(array(diag(8), c(8, 8, 1000)))
  for (code in expression(solve(x), chol(x), crossprod(x), solve(x, 1:8 / 2), exp(-x) * 2 + x)) {
    expect_identical(measure_counter_delta("launched", eval(code)), 1)
  }
})

test_that("invalid shapes and types raise classed errors", {
  x <- gpuBatch(array(1, c(2, 3, 4)))
  square <- gpuBatch(array(diag(2), c(2, 2, 3)))
  for (code in expression(
    x %*% x, square %*% x, solve(x), chol(x), det(x), solve(square, 1:3), backsolve(square, 1),
    x + square, x + 1:4, x + diag(2), gpuBatch(1:3), gpuBatch(1:3, dim = c(2, 2, 1)),
    gpuBatch(list(diag(2), diag(3))), gpuBatch(array(0, rep(2, 4))), c(x, square),
    x[[1]] <- diag(2), names(x) <- "a", solve(gpuBatch(array(0, c(0, 0, 1))))
  )) {
    expect_error(eval(code), class = "gpuR_shape_error")
  }
  for (code in expression(gpuBatch(list("a")), x + "a", solve(square * 1i), cumsum(x))) {
    expect_error(eval(code), class = "gpuR_type_error")
  }
  for (code in expression(x[[5]], x[5], x["a"], x[NA], x[1, 2], x[c(-1, 1)], x[3, , ], x[[1:2]])) {
    expect_error(eval(code), class = "gpuR_index_error")
  }
  expect_error(chol(square, pivot = TRUE), class = "gpuR_argument_error")
})
