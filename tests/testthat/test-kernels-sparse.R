# Small ragged cases of the sparse kernels and the iterative solvers. CI also checks these for
# uninitialised values, so the matrices are stored by rows and need no sort.
skip_without_sparse()

test_that("sparse products stay in bounds", {
  withr::local_seed(1)
  host <- make_sparse_with_row_lengths(c(0, 3, 4100, 0, 0, 37, 600, 1, 0), 4101)
  a <- gpuSparse(as(host, "RsparseMatrix"))
  x <- make_integer_matrix(4101, 5)
  expect_matrix(a %*% x[, 1], host %*% x[, 1])
  expect_matrix(a %*% x[, 1:2], host %*% x[, 1:2])
  expect_matrix(t(x) %*% t(a), t(x) %*% Matrix::t(host))

  host <- make_sparse_with_row_lengths(sample(0:2, 1301, replace = TRUE), 7)
  a <- gpuSparse(as(host, "RsparseMatrix"))
  expect_matrix(a %*% 1:7, host %*% 1:7)
  expect_matrix(t(x[1:7, ]) %*% t(a), t(x[1:7, ]) %*% Matrix::t(host))
  expect_matrix(diag(a), Matrix::diag(host))
})

test_that("products of long rows stay in bounds for each vector width", {
  withr::local_seed(4)
  host <- make_sparse_with_row_lengths(c(3, 1100, 0, 270, 9), 1201)
  a <- gpuSparse(as(host, "RsparseMatrix"), "float")
  for (cols in c(4, 5, 6)) {
    x <- make_integer_matrix(1201, cols)
    expect_matrix(a %*% x, host %*% x)
  }
})

test_that("the solvers stay in bounds on the whole device", {
  withr::local_seed(2)
  host <- make_tridiagonal_matrix(259, diagonal = 40)
  a <- gpuSparse(as(host, "RsparseMatrix"))
  b <- stats::rnorm(259)
  expect_solved(gpuCG(function(v) a %*% v, b, tol = 0.01), host, b, 0.01)
  expect_solved(gpuGMRES(function(v) a %*% v, b, tol = 0.01), host, b, 0.01)
})

test_that("work-group solvers stay in bounds, with vectors in local and in global memory", {
  withr::local_seed(3)
  for (order in c(1, 67, 1031)) {
    count <- if (order < 1000) 3 else 2
    systems <- replicate(count, {
      Matrix::forceSymmetric(make_tridiagonal_matrix(order, diagonal = 30 + stats::runif(order)))
    })
    b <- make_random_values("double", order, count)
    fit <- gpuCG(systems, b, tol = 0.01, preconditioner = "jacobi")
    expect_solved(fit, systems, b, 0.01)
    expect_solved(gpuGMRES(systems, b, tol = 1e-3, restart = 2), systems, b, 1e-3)
  }
})
