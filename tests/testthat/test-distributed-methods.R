# Distributed matrices on two local workers, against base R.

skip_on_cran()

cluster <- local_cluster()
withr::local_seed(1)
named <- matrix(rnorm(44), 11, dimnames = list(case = LETTERS[1:11], letters[1:4]))
unnamed <- matrix(rnorm(44), 11)
with_na <- replace(named, c(2, 20, 21), NA)
response <- rnorm(11)

# Tests each expression in `codes`, with x and y distributed.
expect_each <- function(result, codes, x = named, y = unnamed, ...) {
  for (code in as.list(substitute(codes))[-1L]) {
    do.call(expect_distributed, list(cluster, code, x = x, y = y, .result = result, ...))
  }
}

test_that("values, types and names survive a round trip to the workers", {
  inputs <- list(
    named, unnamed > 0, matrix(1:6, 3), unnamed * 1i, c(a = 1, b = NA, c = NaN),
    unnamed[1, , drop = FALSE], unnamed[0, ], unnamed[, 0]
  )
  for (x in inputs) {
    distributed <- gpuDistribute(x, cluster)
    expect_identical(distributed[], x)
    for (f in list(dim, dimnames, names, length, is.matrix, is.numeric)) {
      expect_identical(f(distributed), f(x))
    }
  }
  expect_identical(as.matrix(gpuDistribute(mtcars, cluster)), as.matrix(mtcars))
  single <- gpuDistribute(vclMatrix(named, type = "float"), cluster)
  expect_identical(typeof(single), "float")
  expect_identical(single[], round_to_float(named))
  withr::local_options(gpuR.default.type = "float")
  expect_identical(typeof(gpuDistribute(unnamed, cluster)), "float")
})

test_that("each worker can load its own rows", {
  load <- strip_environment(function(k, n, width) matrix(if (k == 1) 1L else n + 0.5, 3 * k, width))
  x <- gpuDistribute(load, cluster, width = 2)
  expect_identical(x[], matrix(rep(c(1, 2.5), c(3, 6)), 9, 2))
  expect_identical(colSums(x), c(18, 18))
  last <- gpuDistribute(
    strip_environment(function(k, n) if (k == n) utils::head(datasets::mtcars)), cluster
  )
  expect_identical(as.matrix(last), as.matrix(head(mtcars)))
  expect_error(x + gpuDistribute(x[], cluster), "split differently", class = "gpuR_shape_error")
  expect_error(
    gpuDistribute(strip_environment(function(k, n) diag(k)), cluster), "columns differ.*worker 2",
    class = "gpuR_shape_error"
  )
})

test_that("elementwise results stay on the workers", {
  expect_each("workers", {
    x * y - 1
    y * x - 1
    -x
    !(x > 0)
    is.na(x)
    log(abs(x), 2)
    round(x, 1)
    x - response
    x - named
    x - vclMatrix(unnamed)
    vclMatrix(unnamed) - x
    x - c(1, 2)
    x - c(1, 2, 3)
    x - as.vector(unnamed)
    x - rowSums(y)
    x - matrix(1, 11, 3)
    x - matrix(1, 10, 4)
    x - numeric(45)
    x - "a"
    ifelse(x > 0, y, 0)
    pmax(x, 0)
    plogis(x)
    sweep(x, 2, colMeans(x))
    prop.table(abs(x), 1)
    proportions(abs(x), 2)
    proportions(abs(x))
    sweep(x, 1, rowSums(x), "/")
    sweep(x, 1, response, function(a, b) a / sum(b))
    sweep(x, 2, 1:4, function(a, b) a - mean(b * a))
    sweep(scale(x), 1, 2, pmin)
    x[, 1] %*% t(c(1, 2))
    x[-(1:6), ]
    x[1:11 <= 6, ]
  })
  expect_distributed(cluster, x - c(1, 2, 3), x = matrix(0, 9, 2))
  expect_distributed(cluster, ifelse(x > 9, 0.5, 1L), x = 1:10)
  twice <- gpuFunction(function(a, b) if (a > 0) 2 * a else b)
  expect_identical(twice(gpuDistribute(named, cluster), 1)[], ifelse(named > 0, 2 * named, 1))
})

test_that("products and least squares are base R's", {
  expect_each("workers", {
    x %*% t(named[1:3, ])
    x %*% c(1, 2, 3, 4)
    drop(x %*% vclVector(c(1, 2, 3, 4)))
    tcrossprod(x, unnamed)
    x %*% diag(3)
  })
  expect_each("host", {
    crossprod(x)
    crossprod(x, y)
    crossprod(unnamed, x)
    crossprod(x, response)
    t(x) %*% y
    t(named) %*% x
    response %*% x
    x[, 1] %*% y
    crossprod(x, 1:3)
    qr.solve(x, y)
    qr.solve(cbind(1, x), response)
    qr.solve(x, y[, 1])
    qr.solve(cbind(x, x), response)
  })
})

test_that("reductions and statistics are base R's", {
  expect_each("host", x = with_na, {
    sum(x, 1, na.rm = TRUE)
    range(x, na.rm = TRUE)
    max(x)
    mean(x, na.rm = TRUE)
    any(x > 1)
    anyNA(x)
    which.min(x)
    which.max(x[, 2])
    which.max(y > 1)
    which.max(x * NA)
    all.equal(with_na, x)
    colSums(x)
    colMeans(x, na.rm = TRUE)
    apply(x, 2, sd)
    apply(y > 0, 2, sum)
    sd(y)
    norm(y)
    norm(y, "F")
    norm(y, "2")
    cov(x, y)
    cor(x, use = "complete.obs")
    cor(x, response, use = "pairwise")
    var(x[, 3])
  })
  expect_each("workers", x = with_na, {
    rowMeans(x, na.rm = TRUE)
    apply(x, 1, max)
    scale(x)
    scale(x, FALSE, 1:4)
  })
})

test_that("complex and float blocks give base R's results", {
  skip_if_not(nzchar(Sys.getenv("GPUR_LONG_TESTS")), "set GPUR_LONG_TESTS to run")
  expect_each("host", x = named + unnamed * 1i, {
    colMeans(x)
    crossprod(x)
    qr.solve(x, response + 1i)
  })
  expect_each("host", .type = "float", {
    cor(x)
    qr.solve(x, response)
  })
})

test_that("subsets and names are base R's", {
  expect_each("workers", {
    x[, c("d", "a")]
    x[, 2]
    x[, -1]
    x[-c(1, 11), ]
    x[x[, 1] > 0, 2:3]
    x[c(TRUE, FALSE), ]
    x[logical(11), ]
    x[, 5]
    cbind(one = 1, x, response, y[, 1])
    `colnames<-`(y, 1:4)
    `rownames<-`(x, NULL)
    `rownames<-`(y, letters[1:11]) + x
    `colnames<-`(y, 1:3)
    `names<-`(x[, 1], 1:11)
    x[c(NA, rep(TRUE, 10)), ]
    x[, c(2, NA)]
    x[, c(TRUE, NA)]
  })
  expect_each("host", {
    x[c(11, 1, 6, 7, 1), ]
    x["B", ]
    x[c(11, NA, 2), ]
    x[c(NA, 12), ]
    x[c(NA, -1), ]
    x[, 1][c(3, NA, 12)]
    x[, 1][c("B", "none")]
    x[, 1][rep(TRUE, 12)]
    x[7, 2]
    x[12, ]
    head(x)
    head(y, c(-3, 2))
    tail(y)
    head(rowSums(x), 2)
    as.vector(t(x))
  })
})

test_that("a block of one row, or of none, is like any other", {
  for (rows in 1:2) {
    expect_each(NULL, x = named[seq_len(rows), , drop = FALSE], y = response[seq_len(rows)], {
      x - y
      x %*% c(1, 2, 3, 4)
      crossprod(x, y)
      x[, 2]
      cov(x)
      scale(x)
    })
  }
  expect_each("host", x = named[0, ], {
    sum(x)
    max(x)
    colMeans(x)
    crossprod(x)
  })
})

test_that("Mahalanobis distances and weighted covariances need no gathering", {
  x <- gpuDistribute(named, cluster)
  moments <- cov.wt(x, abs(response), cor = TRUE)
  expect_equal(moments, cov.wt(named, abs(response), cor = TRUE))
  distances <- mahalanobis(x, moments$center, moments$cov)
  expect_s4_class(distances, "gpuDistributed")
  expect_equal(distances[], mahalanobis(named, moments$center, moments$cov))
})

test_that("unsupported functions raise a classed error", {
  skip_without_device()
  expect_error(na.omit(gpuDistribute(with_na, cluster)), class = "gpuR_unsupported_error")
  expect_distributed(cluster, x[rowSums(is.na(x)) == 0, ], x = with_na)
  x <- gpuDistribute(named, cluster)
  unsupported <- expression(
    x[1, 1] <- 0, x[3], x[[1]], sort(x), cumsum(x), qr(x), svd(x), x %*% t(x), t(x) + 1, c(x),
    rbind(x, x), median(x), cor(x, method = "spearman"), apply(x, 2, rev), prcomp(x), solve(x),
    det(x), chol(x), rank(x[, 1]), which(x > 0), rowsum(x, response > 0), subset(x, x[, 1] > 0),
    is.unsorted(x[, 1])
  )
  for (format_string in c("%g", "%s")) {
    expect_error(sprintf(format_string, x), "first", class = "gpuR_type_error")
  }
  expect_identical(sprintf("%s", as.character(x)), sprintf("%s", named))
  for (code in unsupported) expect_error(eval(code), "as.matrix", class = "gpuR_unsupported_error")
  expect_error(gpuDistribute(iris, cluster), "Species", class = "gpuR_type_error")
  expect_error(gpuDistribute(named, 2), class = "gpuR_argument_error")
  expect_error(gpuDistribute(named, cluster, ctx_id = 99), class = "gpuR_context_error")
  expect_error(x + gpuDistribute(named, cluster[1]), class = "gpuR_cluster_error")
  expect_output(print(x), "11 x 4.*6 rows of double on worker 1.*5 rows of double on worker 2")
})

test_that("the bytes transferred do not grow with the rows", {
  # Every request and reply passes through one function.
  bytes <- 0
  original <- gpuR:::exchange_messages
  counting_exchange <- function(connection, build_request) {
    count_bytes <- function(value) {
      bytes <<- bytes + length(serialize(value, NULL))
      value
    }
    count_bytes(original(connection, function(node) count_bytes(build_request(node))))
  }
  assignInNamespace("exchange_messages", counting_exchange, "gpuR")
  withr::defer(assignInNamespace("exchange_messages", original, "gpuR"))
  measure_bytes <- function(rows) {
    x <- gpuDistribute(matrix(rnorm(4 * rows), rows, dimnames = list(1:rows, NULL)), cluster)
    gpuRelease()
    bytes <<- 0
    z <- scale(x) * c(1, 2)
    y <- z %*% c(1, 2, 3, 4)
    list(crossprod(z, y), colMeans(z), sum(y), cov(z), qr.solve(z, y), head(z))
    bytes
  }
  small_bytes <- measure_bytes(2e3)
  large_bytes <- measure_bytes(2e4)
  expect_lt(abs(large_bytes - small_bytes), 0.05 * small_bytes)
  expect_lt(large_bytes, 2e4 * 8)
})
