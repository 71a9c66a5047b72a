# The calls that scripts for gpuR 2 make. Each topic's own file tests its values in depth.

test_that("gpuR 2's names are exported, and its options are set", {
  names <- c(
    "%o%", "Arith", "Compare", "Math", "Summary", "colMeans", "colSums", "rowMeans", "rowSums",
    "colnames", "colnames<-", "cov", "crossprod", "tcrossprod", "det", "diag", "diag<-", "dist",
    "distance", "eigen", "ncol", "nrow", "norm", "qr.Q", "qr.R", "solve", "t", "typeof", "pmax",
    "pmin", "svd", "cbind2", "rbind2"
  )
  for (name in names) expect_true(is.function(getExportedValue("gpuR", name)), label = name)
  expect_identical(getOption("gpuR.default.type"), "double")
  expect_true(getOption("gpuR.print.warning"))
})

withr::local_options(gpuR.default.type = "float")
host <- matrix(c(4, 1, 2, 1, 5, 3, 2, 3, 6), 3)

test_that("the constructors accept gpuR 2's arguments, and set the slots", {
  skip_without_device()
  for (constructor in c(gpuMatrix, vclMatrix)) {
    x <- constructor(host, ctx_id = currentContext())
    expect_identical(
      list(x@.context_index, x@.platform_index, x@.device),
      list(currentContext(), currentPlatform()$platform_index, currentDevice()$device)
    )
    expect_identical(x@.platform, platformInfo(x@.platform_index)$platformName)
    expect_gte(x@.device_index, 1L)
    expect_identical(x@address, 0)
    expect_identical(list(dim(x), nrow(x), ncol(x), length(x)), list(c(3L, 3L), 3L, 3L, 9L))
    expect_identical(constructor(nrow = 2, ncol = 3)[], matrix(0, 2, 3))
    expect_identical(constructor(2L, 2, 3)[, ], matrix(2L, 2, 3))
    expect_identical(constructor(host / 2, type = "integer")[], matrix(as.integer(host / 2), 3))
    expect_identical(constructor(host * 1i, type = "fcomplex")[], host * 1i)
    expect_error(constructor(1:4, 3, 3), class = "gpuR_shape_error")
  }
  for (constructor in c(gpuVector, vclVector)) {
    expect_identical(constructor(host)[, ], c(host))
    expect_identical(constructor(length = 2L)[], c(0, 0))
    expect_null(dim(constructor(1.5, 2L)))
  }
})

test_that("a row or a column becomes a vector", {
  named <- matrix(1:6, 2, dimnames = list(c("a", "b"), NULL))
  for (data in list(named, vclMatrix(named))) {
    expect_identical(vclVector(data, col = 2)[], named[, 2])
    expect_identical(vclVector(data, row = 2L)[], named[2, ])
    expect_error(vclVector(data, col = 4), "'col'", class = "gpuR_index_error")
    expect_error(vclVector(data, row = 1, col = 1), class = "gpuR_argument_error")
  }
  expect_s4_class(vclVector(vclMatrix(1:2, 1), col = 1), "ivclVector")
})

test_that("the converters apply their type, and share data only on request", {
  skip_without_device()
  expect_s4_class(as.gpuVector(1:3, "float"), "fgpuVector")
  expect_s4_class(as.gpuVector(1:3), "igpuVector")
  expect_s4_class(as.gpuMatrix(vclMatrix(host), "integer"), "igpuMatrix")
  expect_s4_class(as.vclVector(c(1, 2), ctx_id = currentContext()), "fvclVector")
  x <- vclMatrix(host)
  copy <- as.vclVector(x)
  shared <- as.vclVector(x, shared = TRUE)
  shared[2] <- 0
  expect_identical(list(copy[], shared[]), list(c(host), replace(c(host), 2, 0)))
  expect_identical(x[], replace(host, 2, 0))
  expect_length(as.vclVector(vclMatrix(0, 0, 3), shared = TRUE), 0)
  expect_error(as.vclVector(x, "integer", shared = TRUE), class = "gpuR_argument_error")
  expect_error(as.vclVector(host, shared = TRUE), class = "gpuR_type_error")
})

test_that("identity_matrix() supports any size and type", {
  for (n in c(0, 1, 3)) expect_identical(identity_matrix(n)[], diag(n))
  expect_s4_class(identity_matrix(2), "fvclMatrix")
  expect_identical(identity_matrix(2, "integer")[], diag(1L, 2))
  expect_error(identity_matrix(-1), class = "gpuR_argument_error")
})

test_that("gpuR 2's assignments and operations return base R's values", {
  calls <- expression(
    `[<-`(m, , 2, value = v), `[<-`(m, , 1:2, value = m[, 2:3]), `[<-`(m, value = 2),
    `[<-`(v, 2:3, value = 0), `[<-`(v, c(TRUE, FALSE, TRUE), value = 0), `diag<-`(m, v), m[c(7, 2)],
    gpuR::`colnames<-`(m, letters[1:3]), gpuR::colnames(m, do.NULL = FALSE, prefix = "c"),
    cbind2(m, m), rbind2(m, 1), cbind2(1:3, m), cbind2(m, v), rbind2(host, m), cbind2(v),
    m - c(m), 2^m, v == 1:3, log(m, 2), pmax(m, 2, 3), max(v), m %*% v, v %*% v, crossprod(v, m),
    tcrossprod(v), v %o% v, colMeans(m), cov(m, m, method = "pearson"), norm(m), norm(m, "2"),
    det(m), solve(m, m, inplace = TRUE), chol(m, upper = TRUE), svd(m, 3, 3)$d,
    eigen(m, symmetric = TRUE, only.values = TRUE, EISPACK = FALSE)$values
  )
  for (call in calls) {
    expect_base(.(call),
      m = host, v = c(1, 4, 3), .type = "float", .family = "gpu", .ulps = 64, .scale = "largest",
      .moves = TRUE
    )
  }
  x <- vclMatrix(host)
  expect_identical(log(x, base = NULL)[], log(x)[])
  expect_identical(svd(x, LINPACK = FALSE)$d[], svd(x)$d[])
  expect_s4_class(cbind2(x, x), "fvclMatrix")
  squares <- dist(x, "sqEuclidean", diag = TRUE, upper = TRUE, p = 2)
  expect_equal(unname(as.matrix(squares)[]), distance(x, x)[]^2, tolerance = 1e-6)
})

test_that("a user's class can extend a gpuR class", {
  env <- new.env()
  constructor <- setClass("Scores", contains = "fgpuMatrix", where = env)
  withr::defer(removeClass("Scores", where = env))
  x <- constructor(gpuMatrix(host))
  x[1, 1] <- 0
  expect_identical((x + 1)[], replace(host, 1, 0) + 1)
  expect_s4_class(x + 1, "fgpuMatrix")
})

test_that("print() and str() begin as in gpuR 2", {
  x <- gpuMatrix(0, 30, 20)
  lines <- capture.output(print(x, n = NULL, width = NULL))
  expect_identical(lines[1:2], c("Source: gpuR Matrix [30 x 20]", ""))
  expect_identical(lines[3:8], capture.output(matrix(0, 5, 5)))
  expect_match(lines[9], "15 more columns")
  expect_output(str(x), "flt [1:30, 1:20] 0 0 0 0 0", fixed = TRUE)
})
