withr::local_seed(1)

make_reduced_block <- function(x, y) {
  parts <- qr(x, tol = 0)
  effects <- qr.qty(parts, y)[seq_len(ncol(x)), , drop = FALSE]
  list(r = qr.R(parts), effects = effects, type = "double")
}

test_that("the host factorization has LINPACK's pivots, rank and coefficients", {
  for (rows in c(1, 5, 9, 30)) {
    for (magnitude in c(1, 1e-200, 1e200)) {
      x <- matrix(rnorm(rows * 9), rows)
      x[, 2] <- 0
      x[, 4] <- x[, 1] - x[, 3]
      x[, 6] <- x[, 5] + 1e-9 * rnorm(rows)
      x[, 8] <- x[, 7] + 1e-4 * rnorm(rows)
      x <- x * magnitude
      y <- matrix(rnorm(rows * 2), rows)
      expected <- base::qr(x)
      actual <- gpuR:::cpp_factorize_on_host(x, y, 1e-7)
      expect_identical(actual[c("rank", "pivot")], expected[c("rank", "pivot")])
      coefficients <- base::qr.coef(expected, y)
      expect_equal(
        gpuR:::cpp_solve_coefficients(actual, "double") * magnitude,
        replace(coefficients, is.na(coefficients), 0) * magnitude
      )
    }
  }
})

test_that("a triangle of full rank is unchanged, and float coefficients are floats", {
  reduced <- make_reduced_block(matrix(rnorm(60), 10), matrix(rnorm(10)))
  qr <- gpuR:::pivot_reduced_block(reduced, 1e-7)
  expect_identical(qr[c("r", "effects")], reduced[c("r", "effects")])
  expect_identical(
    gpuR:::cpp_solve_coefficients(qr, "float"),
    round_to_float(gpuR:::cpp_solve_coefficients(qr, "double"))
  )
  rhs <- matrix(rnorm(12), 6)
  expect_equal(gpuR:::cpp_solve_normal_equations(qr, rhs), solve(crossprod(qr$r), rhs))
  qr$r[2, 2] <- 0
  expect_error(gpuR:::cpp_solve_coefficients(qr, "double"), class = "gpuR_numerical_error")
})

test_that("merges on the host and on the device preserve the cross-products", {
  for (cols in c(1L, 7L, gpuR:::max_host_merge_cols + 1L)) {
    x <- matrix(rnorm(4 * cols^2), ncol = cols)
    y <- matrix(rnorm(nrow(x)))
    halves <- lapply(split(seq_len(nrow(x)), 1:2), function(rows) {
      make_reduced_block(x[rows, , drop = FALSE], y[rows, , drop = FALSE])
    })
    merged <- gpuR:::merge_reduced_blocks(halves[[1L]], halves[[2L]])
    expect_true(all(merged$r[lower.tri(merged$r)] == 0))
    expect_equal(crossprod(merged$r, cbind(merged$r, merged$effects)), crossprod(x, cbind(x, y)))
  }
})
