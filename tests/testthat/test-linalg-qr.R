# Base R's own functions read the factors, so this checks their layout too.
check_qr <- function(x, type, ...) {
  decomposition <- qr(as_device(x, type), tol = 0, ...)
  host_qr <- as_host(decomposition)
  q <- base::qr.Q(host_qr)
  expect_orthonormal(q, type)
  expect_residual(q %*% base::qr.R(host_qr) - x[, decomposition$pivot], compute_one_norm(x), type)
  expect_residual(qr.Q(decomposition)[] - q, 1, type)
  invisible(host_qr)
}

test_that("factors meet LAPACK's criterion in each shape", {
  skip_without_double()
  set.seed(1)
  for (type in floating_types) {
    for (n in get_factorization_sizes(if (type == "double") 270 else 70)) {
      for (shape in list(c(n, n), c(3 * n + 1, n), c(n, n + 9))) {
        check_qr(make_test_matrix("random", type, shape[1], shape[2]), type)
      }
    }
  }
  for (rows in 8192:8193) check_qr(make_test_matrix("random", "double", rows, 3), "double")
})

test_that("factors meet LAPACK's criterion on ill-conditioned matrices", {
  skip_without_double()
  set.seed(2)
  for (type in floating_types) {
    for (family in test_matrix_families) {
      check_qr(make_test_matrix(family, type, 70), type)
      check_qr(make_test_matrix(family, type, 300, 40), type)
    }
    check_qr(matrix(1, 90, 70) + 0 * make_random_values(type, 1), type)
    check_qr(matrix(0:1, 9000, 6) + 0 * make_random_values(type, 1), type)
  }
  x <- make_test_matrix("random", "double", 100, 40)
  for (scale in c(1e-300, 1e300)) check_qr(x * scale, "double")
  check_qr(x * rep(10^seq(-140, 140, length.out = 40), each = 100), "double")
})

test_that("Cholesky QR is accepted only where it is accurate", {
  set.seed(3)
  left <- make_random_orthonormal("double", 400, 40)
  right <- make_random_orthonormal("double", 40, 40)
  for (digits in seq(5, 11, by = 0.5)) {
    x <- left %*% (10^-seq(0, digits, length.out = 40) * right)
    check_qr(x, "double")
    y <- x %*% rnorm(40)
    beta <- qr.solve(vclMatrix(x), y, tol = 0)[]
    expect_residual(x %*% beta - y, compute_one_norm(x) * compute_one_norm(beta), "double", 40)
  }
})

test_that("a large tall matrix is fitted in one pass, two, or by reflectors", {
  set.seed(4)
  x <- matrix(rnorm(2^22), ncol = 32)
  y <- rnorm(nrow(x))
  for (x in list(x, x + 1)) {
    expect_base(qr.solve(x, y), x = x, y = y, .scale = "largest", .ulps = 1e4)
    expect_base(qr.coef(qr(x), y), x = x, y = y, .scale = "largest", .ulps = 1e4)
  }
  x[, 5] <- x[, 2] - x[, 3]
  expect_error(qr.solve(vclMatrix(x), y), "singular matrix", class = "gpuR_numerical_error")
  expect_base(qr.coef(qr(x), y), x = x, y = y, .scale = "largest", .ulps = 1e4, .moves = TRUE)
})

test_that("rank and pivot are LINPACK's", {
  set.seed(5)
  make_aliased <- function(rows, cols, aliased_cols) {
    x <- matrix(sample(-9:9, rows * cols, TRUE), rows)
    for (j in aliased_cols) x[, j] <- x[, seq_len(j - 1), drop = FALSE] %*% (seq_len(j - 1) > j - 3)
    x
  }
  design <- model.matrix(~ tension * wool, warpbreaks, list(
    tension = diag(3), wool = diag(2)
  ))
  cases <- list(
    make_aliased(100, 40, c(1, 7, 8, 39)), make_aliased(80, 80, c(33, 65, 80)),
    make_aliased(5, 12, c(2, 3, 9)), make_aliased(6, 9, 3:9), design, matrix(0, 4, 3),
    cbind(0, diag(3)), matrix(1, 1, 3), scale(matrix(rnorm(600), 10), scale = FALSE)
  )
  for (type in real_types) {
    for (x in cases) {
      decomposition <- qr(as_device(x + 0, type))
      expect_identical(decomposition[c("rank", "pivot")], qr(x)[c("rank", "pivot")])
      expect_residual(qr.X(decomposition, ncol = ncol(x))[] - x, compute_one_norm(x), type)
      y <- rnorm(nrow(x))
      expect_identical(is.na(qr.coef(decomposition, y)[]), is.na(qr.coef(qr(x), y)))
    }
  }
  x <- cbind(1, 1 + 1e-5 * rnorm(50), rnorm(50))
  for (tol in c(1e-4, 1e-6)) expect_base(qr(x, .(tol))[c("rank", "pivot")], x = x)
})

test_that("full pivoting is LAPACK's", {
  set.seed(6)
  for (type in c("double", "dcomplex")) {
    expect_same <- function(...) expect_base(..., .scale = "largest", .ulps = 1e3, .moves = TRUE)
    for (shape in list(c(9, 9), c(5, 8), c(120, 40), c(40, 40))) {
      expect_same(qr(x, LAPACK = TRUE), x = make_random_values(type, shape[1], shape[2]))
    }
    expect_same(qr(x, LAPACK = TRUE), x = diag(c(1, 2, 2, 3)) + 0 * make_random_values(type, 1))
    r <- abs(diag(check_qr(make_test_matrix("graded", type, 60, 30), type, LAPACK = TRUE)$qr))
    expect_false(is.unsorted(-r[1:25]))
  }
  expect_true(anyNA(qr(vclMatrix(NaN, 50, 40), LAPACK = TRUE)$qr))
})

# Both sides read base R's decomposition, which holds only rounding errors in an aliased column.
check_functions <- function(x, y, lapack = FALSE) {
  expect_same <- function(.call, ...) {
    do.call(expect_base, list(.call, ..., .scale = "largest", .ulps = 200, .moves = TRUE))
  }
  decomposition <- qr(x, LAPACK = lapack)
  upload_like <- function(x) {
    arrays <- c("qr", "qraux")
    if (is(x, "gpuArray")) decomposition[arrays] <- lapply(decomposition[arrays], as_device)
    decomposition
  }
  qr_call <- as.call(c(upload_like, quote(x)))
  for (f in c("qr.coef", "qr.qy", "qr.qty", "qr.fitted", "qr.resid", "qr.solve", "solve")) {
    # Some versions of base R overwrite a complex right-hand side, so each call gets its own.
    for (b in list(y, y[, 1])) {
      expect_same(call(f, qr_call, quote(b + 0)), x = x, b = b, .host = "b")
      expect_same(call(f, decomposition, quote(b + 0)), b = b)
    }
  }
  for (complete in c(FALSE, TRUE)) {
    for (f in c("qr.Q", "qr.R", "qr.X")) {
      expect_same(call(f, qr_call, complete), x = x, .result = "device")
    }
  }
}

test_that("every function of a decomposition returns base R's value and attributes", {
  set.seed(7)
  x <- matrix(rnorm(140), 20, dimnames = list(case = letters[1:20], term = LETTERS[1:7]))
  y <- matrix(rnorm(40), 20, dimnames = list(LETTERS[1:20], c("u", "v")))
  z <- x + 1i * x^2
  expect_same <- function(...) expect_base(..., .scale = "largest", .ulps = 200)
  for (a in list(x, unname(x), x[1:7, ], x[1:4, ], x[, 1])) expect_same(qr(a), a = a)
  expect_same(qr(z), z = z, .moves = TRUE)
  for (lapack in c(FALSE, TRUE)) {
    check_functions(x, y, lapack)
    check_functions(unname(x)[1:7, ], y[1:7, ], lapack)
  }
  check_functions(x[1:4, ], y[1:4, ])
  check_functions(replace(x, col(x) == 3, 2 * x[, 1]), y)
  check_functions(z, y + 0i)

  expect_same(qr.Q(qr(x), Dvec = 1:7), x = x)
  expect_same(qr.X(qr(x), ncol = 3), x = x)
  expect_same(qr.fitted(qr(x), y, k = 2), x = x, y = y)
  expect_same(qr.resid(qr(x), y), x = x, y = y, .type = "float", .result = "device")
  expect_same(qr.solve(x, y), x = x, y = y, .host = "x", .result = "device")
  expect_same(qr.solve(x, y), x = x, y = y[, 1], .type = "float")
  expect_same(qr.solve(x, y), x = x[1:9, ], y = y[1:9, ], .host = "x")
  expect_same(qr.solve(x, y), x = x[1:4, ], y = y[1:4, ], .moves = TRUE)
  expect_same(qr.solve(x, y), x = x[, 1], y = y)
  expect_same(qr.solve(z, y), z = z, y = y, .moves = TRUE)
  expect_same(qr.solve(x), x = x[1:7, ])
  expect_same(solve(qr(x)), x = x[1:7, ])
  expect_same(base::qr.coef(base::qr(x), y), x = x, .moves = TRUE)
})

test_that("least squares keeps as many digits as lm()", {
  set.seed(8)
  # The row order changes the accuracy by up to a digit, so this takes the median of several.
  expect_digits <- function(x, y, exact) {
    digits <- apply(MARGIN = 1, FUN = stats::median, replicate(9, {
      rows <- sample(nrow(x))
      device_x <- vclMatrix(x[rows, ])
      fits <- cbind(
        stats::lm.fit(x[rows, ], y[rows], tol = 1e-12)$coefficients,
        qr.solve(device_x, y[rows], 1e-12)[], qr.coef(qr(device_x, 1e-12), y[rows])[]
      )
      -log10(apply(abs(fits / exact - 1), 2, max))
    }))
    expect_gt(digits[2], digits[1] - 0.5)
    expect_gt(digits[3], digits[1] - 1)
  }
  # NIST's certified values, in the units of R's data.
  certified <- c(
    -3482.25863459582, 15.0618722713733e-3, -0.358191792925910e-1, -2.02022980381683e-2,
    -1.03322686717359e-2, -0.511041056535807e-1, 1.82915146461355
  )
  expect_digits(cbind(1, as.matrix(longley[1:6])), longley$Employed, certified)
  for (points in list(0:20, seq(0, 1, length.out = 9000))) {
    powers <- outer(points, 0:9, "^")
    expect_digits(powers, rowSums(powers), 1)
  }
})

test_that("invalid and empty input has base R's outcome", {
  x <- cbind(1, c(1, 2, 4, 8))
  for (non_finite in c(NA, NaN, Inf)) {
    y <- c(1, 2, 3, non_finite)
    expect_base(qr(x), x = cbind(x, y))
    expect_base(qr.solve(x, 1:4), x = cbind(y))
    expect_base(qr.qty(qr(x), y), x = x, y = y)
    expect_base(is.finite(qr.coef(qr(x), y)), x = x, y = y)
  }
  expect_base(qr.solve(x, y), x = x, y = c(1, 2, 3, NA))
  for (empty in list(matrix(0, 0, 2), matrix(0, 2, 0))) {
    expect_base(qr(x), x = empty)
    expect_base(qr.coef(qr(x), numeric(nrow(x))), x = empty)
  }
  expect_base(qr.resid(qr(x), y), x = 0 * x, y = c(1, 2, 3, 4))
  expect_base(qr.coef(qr(x), 1:3), x = x)
  expect_base(qr.fitted(qr(x), 1:4, k = 3), x = x)
  expect_base(qr.solve(x), x = x)
  expect_base(qr.solve(x, 1:4), x = cbind(x, 1))
  modify_qr <- function(...) utils::modifyList(qr(vclMatrix(x)), list(...))
  expect_error(qr.Q(modify_qr(rank = 9L)), class = "gpuR_argument_error")
  expect_error(qr.coef(modify_qr(qraux = 1), 1:4), class = "gpuR_argument_error")
})

test_that("repeated calls are bitwise identical", {
  set.seed(9)
  a <- vclMatrix(make_random_values("double", 300, 300))
  for (f in list(function(a) qr(a)$qr, solve, function(a) chol(crossprod(a)))) {
    expect_identical(f(a)[], f(a)[])
  }
})

test_that("host objects are passed to base R", {
  decomposition <- qr(cbind(1, 1:4))
  expect_unchanged <- function(f, ...) expect_identical(get(f)(...), get(f, baseenv())(...))
  for (f in c("qr.Q", "qr.R", "qr.X")) {
    expect_unchanged(f, decomposition)
    expect_unchanged(f, decomposition, complete = TRUE)
  }
  for (f in c("qr.coef", "qr.qy", "qr.fitted", "qr.resid", "qr.solve")) {
    expect_unchanged(f, decomposition, 4:1)
  }
  a <- diag(2) + 1
  for (f in c("chol", "chol2inv", "det", "rcond", "qr", "qr.solve", "solve")) expect_unchanged(f, a)
  for (f in c("backsolve", "forwardsolve", "solve")) expect_unchanged(f, a, 1:2)
  launch_count <- measure_counter_delta(
    "launched", expect_identical(solve(decomposition, 4:1), solve.qr(decomposition, 4:1))
  )
  expect_identical(launch_count, 0)
})
