test_that("an epilogue reduces rows, columns and all elements, with base R's rules for NA", {
  local_fusion()
  set.seed(1)
  for (shape in list(c(300, 9, 210), c(2, 12, 400), c(700, 40, 3))) {
    x <- make_integer_matrix(shape[1], shape[2])
    w <- make_integer_matrix(shape[2], shape[3])
    y <- replace(make_integer_matrix(shape[1], shape[3]), 2L, NA)
    for (na_rm in c(FALSE, TRUE)) {
      expect_base(rowSums(x %*% w - y, na.rm = .(na_rm)), x = x, w = w, y = y, .ulps = 0)
      expect_base(colSums(x %*% w - y, na.rm = .(na_rm)), x = x, w = w, y = y, .ulps = 0)
      expect_base(sum(x %*% w - y, na.rm = .(na_rm)), x = x, w = w, y = y, .ulps = 0)
    }
    expect_base(which.max(x %*% w - y), x = x, w = w, y = y)
    expect_base(max.col(x %*% w - y, "last"), x = x, w = w, y = y)
  }
})

test_that("a product has the same bits in an epilogue as when it is stored", {
  local_fusion()
  set.seed(2)
  for (k in c(5, 40, 150)) {
    x <- vclMatrix(matrix(rnorm(330 * k), 330))
    z <- vclMatrix(matrix(rnorm(270 * k), 270))
    for (product in list(tcrossprod(x, z), tcrossprod(x))) {
      fused <- (product * 2)[]
      expect_identical(fused, product[] * 2)
    }
  }
})

test_that("a product that is read twice in one expression is stored", {
  local_fusion()
  set.seed(3)
  x <- make_integer_matrix(40, 12)
  w <- make_integer_matrix(12, 40)
  expect_base((\(p) p - t(p))(x %*% w), x = x, w = w, .ulps = 0)
  expect_base((\(p) p - rowSums(p))(x %*% w), x = x, w = w, .ulps = 0)
  expect_base(x %*% w - crossprod(w), x = x, w = w, .ulps = 0)
})

test_that("a lazy product keeps the values that its operands had", {
  local_fusion()
  x <- vclMatrix(diag(40) * 2)
  w <- vclMatrix(matrix(1, 40, 40))
  product <- x %*% w
  x[1, 1] <- 5
  inplace(exp, w)
  expect_identical(product[], matrix(2, 40, 40))
})

test_that("an epilogue signals its warnings once", {
  local_fusion()
  set.seed(4)
  x <- make_integer_matrix(30, 10)
  expect_base(sqrt(tcrossprod(x)), x = x)
})

test_that("a thin product gathers, converts and centers its operand, and stores no copy", {
  skip_without_double()
  local_fusion()
  set.seed(5)
  genotypes <- matrix(sample(0:2, 400 * 300, TRUE), 400)
  rows <- sample(400, 350, TRUE)
  g <- vclMatrix(genotypes)
  v <- make_integer_matrix(300, 5)
  u <- make_integer_matrix(350, 2)
  used_bytes <- gpuStats(reset = TRUE)$used
  expect_identical((g %*% v)[], genotypes %*% v)
  expect_identical((sweep(g, 2, v[, 1]) %*% v)[], sweep(genotypes, 2, v[, 1]) %*% v)
  expect_identical(crossprod(u, g[rows, ])[], crossprod(u, genotypes[rows, ]))
  expect_lt(gpuStats()$peak - used_bytes, 2e5)
})

test_that("a prologue gives the bits of the product of its stored operand", {
  local_fusion()
  set.seed(9)
  x <- vclMatrix(matrix(rnorm(5000 * 37), 5000))
  y <- vclMatrix(matrix(rnorm(5000 * 21), 5000))
  for (multiply in list(crossprod, \(a) crossprod(y, a))) {
    centered <- sweep(x, 2, 1:37)
    fused <- multiply(centered)[]
    synchronize(centered)
    expect_identical(fused, multiply(centered)[])
  }
})

test_that("a kernel matrix that is larger than the device is reduced and multiplied", {
  set.seed(6)
  make_kernel <- function(x, z) {
    exp(-(outer(rowSums(x^2), rowSums(z^2), "+") - 2 * tcrossprod(x, z)) / 8)
  }
  x <- matrix(rnorm(1500 * 3), ncol = 3)
  z <- matrix(rnorm(900 * 3), ncol = 3)
  y <- matrix(runif(900 * 11), ncol = 11)
  expected <- make_kernel(x, z)
  local_free_memory(4e6)
  for (upload in list(vclMatrix, gpuMatrix)) {
    kernel <- make_kernel(upload(x), upload(z))
    expect_equal((kernel %*% y)[], expected %*% y, tolerance = 1e-14)
    expect_equal(crossprod(kernel, x[, 1]^2)[], crossprod(expected, x[, 1]^2), tolerance = 1e-14)
    expect_equal(rowSums(kernel)[], rowSums(expected), tolerance = 1e-14)
    expect_equal(kernel[7, 11], expected[7, 11], tolerance = 1e-14)
  }
})

test_that("a matrix that exceeds the host is read in blocks, and storing it is an error", {
  skip_without_double()
  x <- vclMatrix(cbind(seq_len(1e6), 1))
  huge <- tcrossprod(x) + 1
  expect_identical(huge[2:3, 999999:1e6][], tcrossprod(x[][2:3, ], x[][999999:1e6, ]) + 1)
  expect_identical(sum(huge[, 2]), sum(2 * seq_len(1e6) + 2))
  expect_error(synchronize(huge), "8 TB", class = "gpuR_out_of_memory")
})

test_that("a lazy product is streamed as its values", {
  skip_without_double()
  local_fusion()
  set.seed(10)
  a <- make_integer_matrix(300, 20)
  b <- make_integer_matrix(20, 30)
  stream <- gpuR:::cpp_open_row_stream(list(gpuMatrix(a) %*% b), 300)
  withr::defer(gpuR:::cpp_close_row_stream(stream))
  expect_identical(c(gpuR:::cpp_read_row_stream(stream)[[1]]), c(a %*% b))
})

test_that("a gradient takes one pass, and keeps the linear predictor", {
  local_fusion()
  set.seed(7)
  for (shape in list(c(1000, 3), c(77, 300))) {
    x <- make_integer_matrix(shape[1], shape[2])
    b <- make_integer_matrix(shape[2], 1)
    y <- make_integer_matrix(shape[1], 1)
    expect_fused(t(x) %*% (y - abs(x %*% b)), x = x, y = y, b = b, .launches = 2)
    expect_fused(
      (\(eta) list(crossprod(y - abs(eta), x), eta))(x %*% b),
      x = x, y = y, b = b, .launches = 2
    )
  }
})

test_that("sibling sums share a pass, with the bits and the NAs that each has alone", {
  skip_without_double()
  set.seed(11)
  host <- replace(matrix(rnorm(300 * 260), 300), c(5, 700), c(NA, Inf))
  x <- vclMatrix(host)
  compute <- function(x, sum_margin, average_margin, na_rm) {
    list(sum_margin(x^2, na_rm), average_margin(x, na_rm))
  }
  for (na_rm in c(FALSE, TRUE)) {
    for (margins in list(c(colSums, colMeans), c(rowSums, rowMeans))) {
      local_fusion("never")
      alone <- lapply(compute(x, margins[[1]], margins[[2]], na_rm), `[`)
      local_fusion("always")
      launch_count <- gpuStats()$launched
      siblings <- compute(x, margins[[1]], margins[[2]], na_rm)
      expect_identical(gpuStats()$launched - launch_count, 3)
      expect_identical(lapply(siblings, `[`), alone)
      expect_equal(alone, compute(host, margins[[1]], margins[[2]], na_rm), tolerance = 1e-14)
    }
  }
  expect_base(colSums(sweep(x, 2, colMeans(x))^2), x = host[, -(1:3)])
})

test_that("a deferred sum keeps the values of its input, but not its memory", {
  local_fusion()
  x <- vclMatrix(matrix(1, 500, 400))
  sums <- colSums(x)
  inplace(exp, x)
  expect_identical(sums[], rep(500, 400))

  local_free_memory(1e6)
  sums <- colSums(x)
  rm(x)
  expect_identical(sum(vclMatrix(matrix(2, 500, 400))), 4e5)
  expect_equal(sums[], rep(500 * exp(1), 400))
})

test_that("a column of a large lazy matrix is computed alone, unless that would lose a warning", {
  x <- outer(vclVector(-1:4094), vclVector(as.double(1:4096)))
  used_bytes <- gpuStats(reset = TRUE)$used
  expect_identical(abs(x + 1)[, 7][], abs(-1:4094 * 7 + 1))
  expect_lt(gpuStats()$peak - used_bytes, 1e6)
  expect_warning(sqrt(x)[3, ][], "NaN")
})

# A random expression for an m x n matrix, over the variables of make_graph_inputs().
draw_graph <- function(depth) {
  if (depth == 0) {
    return(sample(expression(a %*% b, tcrossprod(p, q), g, g[rows, ], outer(u, v, "-")), 1)[[1]])
  }
  x <- draw_graph(depth - 1)
  sample(as.expression(list(
    bquote(abs(.(x))), bquote(.(x) * u), bquote(sweep(.(x), 2, v)),
    bquote(pmax(.(x), .(draw_graph(0)))), bquote((\(x) x - rowSums(x))(.(x))),
    bquote(.(x) + .(draw_graph(depth - 1)))
  )), 1)[[1]]
}

make_graph_inputs <- function(m, n) {
  list(
    a = make_integer_matrix(m, 20), b = make_integer_matrix(20, n), p = make_integer_matrix(m, 2),
    q = make_integer_matrix(n, 2), g = matrix(sample(0:2, m * n, TRUE), m),
    rows = sample(m, m, TRUE), u = drop(make_integer_matrix(m, 1)),
    v = drop(make_integer_matrix(n, 1))
  )
}

test_that("random graphs of products, maps and reductions equal base R, fused and unfused", {
  set.seed(8)
  consumers <- expression(x, colSums(x), max(x), x %*% q, crossprod(x, u), b %*% t(x))
  for (round in seq_len(as.integer(Sys.getenv("GPUR_PROPERTY_RUNS", "6")))) {
    consumer <- consumers[[1 + round %% length(consumers)]]
    code <- do.call(substitute, list(consumer, list(x = draw_graph(2))))
    inputs <- make_graph_inputs(sample(8:260, 1), sample(8:260, 1))
    for (mode in c("always", "never")) {
      local_fusion(mode)
      do.call(expect_base, c(code, inputs, .ulps = 0, .moves = TRUE))
    }
  }
})
