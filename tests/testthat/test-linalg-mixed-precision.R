# The value of `code` with the path forced, and the number of systems that were refined in it.
run_mixed <- function(code) {
  withr::local_envvar(GPUR_MIXED_PRECISION = "on")
  before <- gpuR:::cpp_get_refinement_statistics()
  value <- as_host(code)
  list(value = value, refined_count = (gpuR:::cpp_get_refinement_statistics() - before)[2])
}

expect_mixed_solve <- function(a, type, is_refined, b = make_random_values(type, nrow(a), 2)) {
  result <- run_mixed(solve(as_device(a, type), b, tol = 0))
  x <- result$value
  expect_residual(a %*% x - b, compute_one_norm(a) * compute_one_norm(x), type, 1)
  expect_identical(result$refined_count, as.double(is_refined))
  invisible(x)
}

test_that("a refined solution has the residual of a factorisation in double", {
  skip_without_double()
  set.seed(1)
  for (n in get_factorization_sizes(150)) {
    expect_mixed_solve(make_test_matrix("random", "double", n), "double", TRUE)
  }
  expect_mixed_solve(make_test_matrix("random", "dcomplex", 40), "dcomplex", TRUE)
  a <- make_test_matrix("random", "double", 40)
  expect_mixed_solve(a * 1e50, "double", TRUE, cbind(1e-45 * (1:40), 0))
})

test_that("solve() falls back where float has too little precision or range", {
  set.seed(2)
  for (family in c("graded", "hilbert", "huge", "tiny")) {
    expect_mixed_solve(make_test_matrix(family, "double", 40), "double", FALSE)
  }
  b <- c(1, 1e-60, 3)
  expect_identical(expect_mixed_solve(diag(3), "double", FALSE, b), b)
  a <- rbind(c(1, 0), c(1e-60, 1))
  expect_identical(expect_mixed_solve(a, "double", FALSE, c(1, 0)), c(1, -1e-60))
})

test_that("singular and non-finite systems keep base R's outcome", {
  withr::local_envvar(GPUR_MIXED_PRECISION = "on")
  set.seed(3)
  a <- make_test_matrix("random", "double", 40)
  expect_error(
    solve(vclMatrix(replace(a, col(a) == 7, 0)), a[, 1], tol = 0),
    "exactly singular: U\\[7,7\\] = 0",
    class = "gpuR_numerical_error"
  )
  for (tol in rcond(a) * c(0.9, 1.1)) {
    expect_base(length(solve(a, 1:40, .(tol))), a = a, .moves = TRUE)
  }
  # This right-hand side is in the range of the matrix, so its refinement alone would converge.
  deficient <- make_test_matrix("deficient", "double", 40)
  expect_error(solve(vclMatrix(deficient), deficient[, 1]), "computationally singular")
  expect_error(qr.solve(vclMatrix(deficient[, 1:21]), deficient[, 1]), "singular matrix 'a'")
  for (non_finite in c(NA, Inf)) {
    expect_base(solve(a, b), a = diag(2) + 1, b = c(1, non_finite))
    expect_base(solve(a, b), a = matrix(c(2, 1, 1, non_finite), 2), b = c(1, 2))
  }
})

test_that("refined least squares are as accurate as a factorisation in double", {
  skip_without_double()
  set.seed(4)
  expect_mixed_fit <- function(a, is_refined, tolerance = 1e-13) {
    b <- cbind(rnorm(nrow(a)), a %*% (1 / sqrt(colSums(a^2))), 0)
    result <- run_mixed(qr.solve(vclMatrix(a), b))
    norms <- sqrt(colSums(a^2))
    expect_equal(result$value * norms, qr.solve(a, b) * norms, tolerance = tolerance)
    expect_identical(result$refined_count, as.double(is_refined))
  }
  a <- make_test_matrix("random", "double", 200, 20)
  expect_mixed_fit(a, TRUE)
  expect_mixed_fit(a[1:30, ], TRUE)
  expect_mixed_fit(a[, 1, drop = FALSE], TRUE)
  expect_mixed_fit(a * 10^(5 * (col(a) - 10)), TRUE)
  expect_mixed_fit(a + 100, TRUE, 1e-12)
  expect_mixed_fit(a + 1e5, FALSE, 1e-9)
  expect_mixed_fit(a * 1e-100, FALSE)
  expect_error(run_mixed(qr.solve(vclMatrix(a + 100), a[, 1], tol = 0.1)), "singular matrix 'a'")
})

test_that("the rates of the two precisions select the path", {
  attempt_counts <- run_on_mask(MASK_UNITS = 1, GPUR_MIXED_PRECISION = NA, GPUR_TUNING = NA, {
    a <- vclMatrix(diag(500) + 1 / 500)
    count_attempts <- function(double_rate, rhs_count) {
      shapes <- paste0(c("double", "float"), ", CPU: 192 x 192 x 128 by 1 x 1 in 1")
      gpuR:::cpp_set_tuning_results(shapes, c(double_rate, 16))
      before <- gpuR:::cpp_get_refinement_statistics()[1]
      solve(a, matrix(1, 500, rhs_count))
      gpuR:::cpp_get_refinement_statistics()[1] - before
    }
    c(count_attempts(16, 1), count_attempts(0.5, 1), count_attempts(0.5, 200))
  })
  expect_identical(attempt_counts, c(0, 1, 0))
})

test_that("an invalid GPUR_MIXED_PRECISION is named", {
  skip_without_double()
  withr::local_envvar(GPUR_MIXED_PRECISION = "yes")
  expect_error(solve(vclMatrix(diag(2)), 1:2), "is 'yes'", class = "gpuR_argument_error")
})
