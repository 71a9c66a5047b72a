# Operations that make a new sparsity pattern, and the slots and functions of the Matrix package.
skip_without_sparse()

host <- make_named_sparse()
dense <- as.matrix(host)

test_that("subscripts and binding run on the device", {
  withr::local_options(gpuR.download = "error")
  keep <- c(TRUE, FALSE, TRUE, TRUE, FALSE)
  v <- c(0, 1, 0, 2, 0, 0, 3)
  calls <- expression(
    x[2:5, ], x[, keep], x[c(7, 1, 1, 3), c(5, 2, 2)], x[-1, -2], x[c("g", "a"), c("E", "A")],
    x[c(TRUE, FALSE), ], x[0, ], x[, integer()], x[4, 3, drop = FALSE], x[, ], x[], (x > 1)[6:1, ],
    x[rowSums(x) > 2, colSums(x != 0) > 2], utils::head(x, 3), x[c(4, 4), c(3, 3)],
    cbind(x, x[, 2:1]), rbind(x, x[0, ], x * 2), cbind(v, x, 1, NULL), rbind(x, dense, total = 1:5),
    cbind(x > 1, x < 0), cbind(x > 1, v), replace(x, x > 2, 2), replace(x, x < 0, 0)
  )
  for (a in upload_both_formats(host)) {
    expect_calls(calls, a, dense, "gpuSparse")
    expect_calls(expression(x[3, ], x[, "B"], x[2, 4], x[cbind(7:5, 1:3)], (x > 1)[1, ]), a, dense)
    expect_sparse(rbind(host, a), rbind(dense, dense))
  }
  expect_identical(typeof(cbind(gpuSparse(host, "float"), host)[-1, ]), "float")
  expect_error(a[8, ], "7 rows", class = "gpuR_index_error")
  expect_error(a[, "Z"], class = "gpuR_index_error")
  expect_error(a[c(1, NA), ], class = "gpuR_index_error")
  expect_error(cbind(a, t(a)), "7, 5", class = "gpuR_shape_error")
})

test_that("sums and products of sparse matrices have Matrix's entries", {
  skip_slow_builds()
  withr::local_options(gpuR.download = "error")
  other <- host[7:1, 5:1]
  diagonal <- Matrix::Diagonal(x = c(2, 0, 1, -1, 4))
  calls <- expression(
    x + x[7:1, 5:1], x - other, other * x, x > other, x %*% t(x), crossprod(x),
    tcrossprod(x, other), Matrix::t(other) %*% x, x %*% diagonal, tcrossprod(diagonal, x),
    Matrix::Diagonal(7) %*% x,
    x[1:5, ] + diagonal, x[, 0] %*% t(x[, 0]), x[0, ] %*% t(x), x[c(4, 4), ] %*% t(x)
  )
  t <- Matrix::t
  crossprod <- Matrix::crossprod
  tcrossprod <- Matrix::tcrossprod
  for (a in upload_both_formats(host)) {
    expect_silent(expect_calls(calls, a, host, "gpuSparse"))
    expect_identical(as(a + other, "CsparseMatrix"), host + other)
    expect_identical(as(a * other, "CsparseMatrix"), host * other)
  }
  expect_error(a %*% a, "7 x 5 and 7 x 5", class = "gpuR_shape_error")
})

test_that("conversions and products in many chunks give the same result", {
  withr::local_seed(1)
  long <- make_sparse_with_row_lengths(sample(20:40, 1500, replace = TRUE), 70)
  withr::local_options(gpuR.memory.limit = gpuStats()$used + 2^22)
  a <- gpuSparse(long)
  expect_sparse(a[1500:1, ], long[1500:1, ])
  expect_sparse(crossprod(a), Matrix::crossprod(long))
  expect_sparse(a[1:20, 1:9] %*% t(a[, 1:9]), long[1:20, 1:9] %*% Matrix::t(long[, 1:9]))
  expect_matrix(cov(a), stats::cov(as.matrix(long)), 1e-13)
})

test_that("offsets of 64 bits give the same results", {
  a <- gpuSparse(host)
  a@starts <- a@starts + 0
  expect_calls(expression(t(x) %*% 1:7, x %*% 1:5, x[-1, -1], rbind(x, x), diag(x)), a, dense)
  expect_identical(as(a, "CsparseMatrix"), host)
  a@starts <- a@starts * NA
  expect_error(a %*% 1:5, "damaged", class = "gpuR_argument_error")
})

test_that("the slots x, i and p are read and assigned as a dgCMatrix's", {
  skip_slow_builds()
  get_slots <- function(x) lapply(list(x@x, x@i, x@p), as_host)
  normalize <- function(x) {
    x@x <- x@x / rep.int(1:5, diff(x@p)) * (x@i + 1)
    x@x[x@x > 5] <- 5
    x
  }
  truncate <- function(x) {
    x@x <- x@x[1:3]
    x@i <- x@i[1:3]
    x@p <- pmin(x@p, 3L)
    x
  }
  for (a in upload_both_formats(host)) {
    for (f in list(identity, Matrix::t, function(x) x[7:1, ], function(x) x > 1, normalize)) {
      expect_identical(get_slots(f(a)), get_slots(f(host)))
    }
    expect_sparse(truncate(a), truncate(host))
    expect_identical(get_slots(unserialize(serialize(a, NULL))), get_slots(host))
  }
  a <- gpuSparse(host, "float")
  expect_identical(measure_counter_delta("downloaded", a@x <- abs(a@x)), 0)
  expect_identical(typeof(a), "float")
  expect_error(a@x <- "a", class = "gpuR_type_error")
  a@x <- 1:2
  expect_error(colSums(a), "damaged", class = "gpuR_argument_error")
})

test_that("a function with no device method gives Matrix's answer", {
  skip_slow_builds()
  square <- Matrix::crossprod(host) + Matrix::Diagonal(5)
  a <- gpuSparse(square)
  calls <- expression(
    solve(x), solve(x, cbind(1:5, 1)), chol(x), det(x), diff(x), cov2cor(x),
    isSymmetric(x), replace(x, 3, 7), `diag<-`(x, 0), `dim<-`(x, c(25, 1)), x[3:9], x[x > 9],
    as.vector(x), as.array(x), stats::median(x), cumsum(x), x[[2]], which.max(x), apply(x, 1, max),
    base::svd(x)$d, kronecker(x, diag(2)), pmin(x, matrix(1:25, 5)), x / x, x + matrix(1:25, 5),
    sweep(x, 1, 1:5, function(a, b) a / sum(b))
  )
  reference <- as.matrix(square)
  for (call in calls) {
    results <- lapply(list(a, reference), function(x) c(as.vector(eval(call))))
    expect_equal(results[[1L]], results[[2L]], label = deparse1(call))
  }
  calls <- expression(
    Matrix::tril(x, -1), Matrix::nnzero(x), Matrix::drop0(x), Matrix::isDiagonal(x),
    Matrix::chol2inv(Matrix::chol(x)), methods::cbind2(square, x), as(x, "nMatrix"),
    Matrix::solve(Matrix::Cholesky(Matrix::forceSymmetric(x)), cbind(1:5))
  )
  expect_calls(calls, a, square)
  expect_sparse(kronecker(a, square), kronecker(reference, reference))
  expect_identical(summary(gpuSparse(host)), Matrix::summary(host))
  skip_without_double()
  withr::local_options(gpuR.download = "error")
  expect_error(solve(a), class = "gpuR_download_error")
})
