test_that("inplace() overwrites the gpuR operand, and keeps the order of operands", {
  a <- matrix(1:6 / 8, 2)
  b <- matrix(6:1 / 2, 2)
  for (operator in c("+", "-", "*", "/")) {
    f <- match.fun(operator)
    x <- lapply(list(a, a, a, b), gpuMatrix, type = "float")
    inplace(f, x[[1]], x[[4]])
    inplace(operator, x[[2]], 3)
    expect_equal(expect_invisible(inplace(f, 3, x[[3]]))[], f(3, a), tolerance = 1e-6)
    expect_equal(as_host(x), list(f(a, b), f(a, 3), f(3, a), b), tolerance = 1e-6)
  }
  for (f in c(`-`, exp, abs, sin, atan, tanh)) {
    x <- vclVector(a, type = "float")
    inplace(f, x)
    expect_equal(x[], f(c(a)), tolerance = 1e-6)
  }
})

test_that("a write modifies every alias and the host copy, and no derived object", {
  for (n in c(6, 600)) {
    for (prepare in c(identity, function(x) unserialize(serialize(x, NULL)))) {
      host <- as.double(seq_len(n))
      x <- prepare(vclVector(host, type = "float"))
      alias <- x
      named <- shaped <- with_attribute <- x
      names(named) <- host
      dim(shaped) <- c(2, n / 2)
      attr(with_attribute, "unit") <- "m"
      inplace(`-`, with_attribute)
      derived <- list(x * 1, named, shaped, deepcopy(x), x[seq_len(n)], vclVector(x))
      derived <- c(derived, list(`length<-`(x, n), scale(x, FALSE, FALSE)))
      expect_identical(stats::fft(x)[1], stats::fft(host)[1])
      inplace(`+`, x, rev(x))
      expect_identical(list(x[], alias[]), rep(list(rep(n + 1, n)), 2))
      expect_identical(c(sum(x), Re(stats::fft(x)[1])), rep(n * (n + 1), 2))
      expect_identical(as.vector(with_attribute), -host)
      for (object in derived) expect_identical(as.vector(object), host)
    }
  }
})

test_that("no write modifies an object that base R derives by setting attributes", {
  skip_without_device()
  derive <- function(x) {
    list(
      `attr<-`(x, "unit", "m"), structure(x, unit = "m"), unclass(x), as(x, "matrix"),
      `attributes<-`(x, NULL), `comment<-`(x, "note"), suppressWarnings(I(x))
    )
  }
  fill_zero <- gpuKernel("kernel void zero(global int* x) { x[get_global_id(0)] = 0; }")
  writes <- expression(
    inplace(`*`, x, 0L), fill_zero(x), (function(view) view[] <- 0L)(block(x, 1, n, 1, n))
  )
  preparations <- expression(
    NULL, attr(x, "a") <- 1, x <- unserialize(serialize(x, NULL)), x[1] <- 1L, stats::fft(x),
    x <- block(x, 1, n, 1, n),
    for (name in c("a", "b")) base::tabulate(attr(x, name) <- base::tabulate(x))
  )
  for (n in c(3, 12)) {
    host <- matrix(seq_len(n * n), n)
    for (write in writes) {
      for (preparation in preparations) {
        x <- vclMatrix(host)
        eval(preparation)
        alias <- x
        derived <- derive(x)
        eval(write)
        label <- paste(deparse1(preparation), "then", deparse1(write))
        expect_identical(c(sum(x), sum(alias)), c(0L, 0L), label = label)
        values <- lapply(derived, function(object) .subset(object, seq_along(host)))
        expect_identical(unique(values), list(c(host)), label = label)
      }
    }
  }
})

test_that("a view aliases its parent, but an object derived from the view does not", {
  host <- matrix(1:400, 20)
  for (request_pointer in c(identity, base::tabulate)) {
    x <- vclMatrix(host)
    view <- block(x, 1, 10, 1, 10)
    derived <- list(unclass(view), structure(view, unit = "m"))
    unclassed <- unclass(x)
    # These request a writable pointer, for which R unshares the wrappers of a vector.
    lapply(list(view, x, derived[[1]]), request_pointer)
    inplace(`-`, x)
    view[1] <- 0L
    expect_identical(view[], replace(-host[1:10, 1:10], 1, 0L))
    expect_identical(x[], replace(-host, 1, 0L))
    expect_identical(c(unclassed), c(host))
    for (object in derived) expect_identical(as.vector(object), c(host[1:10, 1:10]))
  }
})

test_that("inplace() keeps the shape and the type, or changes nothing", {
  x <- vclMatrix(1:6, 2)
  expect_error(inplace(`+`, x, vclMatrix(1:6, 3)), class = "gpuR_shape_error")
  expect_error(inplace(t, x), "3 x 2", class = "gpuR_shape_error")
  expect_error(inplace(sum, x), class = "gpuR_shape_error")
  expect_error(inplace(`*`, x, vclVector(0.5, type = "float")), class = "gpuR_type_error")
  expect_error(inplace(`+`, 1, 2), class = "gpuR_type_error")
  expect_error(inplace("no such function", x), class = "gpuR_argument_error")
  inplace(`*`, x, vclVector(2, type = "float"))
  expect_identical(x[], matrix(1:6 * 2L, 2))
  expect_length(inplace(`-`, vclVector(integer())), 0)
})

test_that("permute() reorders rows, columns or elements in place", {
  host <- matrix(1:20 + 0, 5)
  x <- vclMatrix(host, type = "float")
  expect_invisible(permute(x, order = c(2, 5, 1, 3, 4)))
  host <- host[c(2, 5, 1, 3, 4), ]
  view <- permute(block(x, 2, 4, 1, 3), 2, c(3L, 1L, 2L))
  expect_s4_class(view, "fvclMatrixBlock")
  host[2:4, 1:3] <- host[2:4, c(3, 1, 2)]
  for (order in list(1:4, 0:4, c(1:4, NA), 2:6, letters[1:5])) {
    expect_error(permute(x, 1, order), class = "gpuR_index_error")
  }
  expect_error(permute(x, 3, 1:5), "MARGIN", class = "gpuR_argument_error")
  expect_identical(x[], host)
  v <- vclVector(4:6)
  permute(v, order = vclVector(c(3L, 1L, 2L)))
  expect_identical(v[], c(6L, 4L, 5L))
})

test_that("deepcopy() is independent, and has gpuR 2's classes", {
  x <- vclMatrix(1:6, 2)
  views <- list(block(x, 1, 2, 2, 3), slice(gpuVector(x), 2, 3), block(gpuMatrix(x), 1, 2, 2, 3))
  copies <- lapply(views, deepcopy)
  expect_identical(vapply(copies, class, ""), c("ivclMatrix", "igpuVector", "igpuMatrixBlock"))
  expect_identical(deepcopy(views[[1]], source = TRUE)[], x[])
  for (k in 1:3) {
    before <- views[[k]][]
    inplace(`-`, views[[k]])
    inplace(`+`, copies[[k]], 1L)
    expect_identical(list(views[[k]][], copies[[k]][]), list(-before, before + 1L))
  }
  expect_error(deepcopy(1:3), class = "gpuR_type_error")
})

test_that("qr() returns a gpuQR, and overwrites its argument only on request", {
  host <- matrix(c(4, 1, 2, 0, 3, 1, 5, 2, 7), 3)
  x <- vclMatrix(host, type = "float")
  decomposition <- qr(x)
  expect_s3_class(decomposition, c("gpuQR", "qr"), exact = TRUE)
  expect_equal(decomposition$betas, qr(host)$qraux, tolerance = 1e-5)
  expect_identical(x[], host)
  decomposition <- qr(x, inplace = TRUE)
  expect_equal(x[], qr(host)$qr, tolerance = 1e-5)
  product <- qr.Q(decomposition, complete = TRUE) %*% qr.R(decomposition)
  expect_equal(product[], host, tolerance = 1e-5)
})
