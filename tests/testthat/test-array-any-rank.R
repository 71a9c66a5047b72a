# Arrays of rank other than 2. Their subscripts are in test-array-any-rank-subset.R.

withr::local_seed(18)

cube <- make_random_array("double", c(6, 5, 4), is_named = TRUE)
hypercube <- make_random_array("integer", c(3, 4, 2, 5), special = 0.1)
line <- make_random_array("double", 7, is_named = TRUE)

test_that("the constructors keep or set the shape, in every type and family", {
  for (type in all_types) {
    values <- make_random_array(type, 2:4, is_named = TRUE, special = 0.2)
    prefix <- gpuR:::element_types[type, "prefix"]
    expect_s4_class(vclArray(values, type = type), paste0(prefix, "vclArray"))
    expect_s4_class(gpuArray(values, type = type), paste0(prefix, "gpuNdArray"))
    expect_identical(gpuArray(values, type = type)[], values)
  }
  expect_identical(vclArray(1:4, c(a = 2, b = 2, c = 3))[], array(1:4, c(a = 2, b = 2, c = 3)))
  expect_identical(vclArray(dim = 1:3)[], array(0, 1:3))
  expect_identical(vclArray(c(a = 1L, b = 2L))[], as.array(c(a = 1L, b = 2L)))
  expect_identical(vclArray(Titanic)[], unclass(Titanic))
  expect_identical(vclArray(integer(), c(2, 0, 3))[], array(0L, c(2, 0, 3)))
  expect_identical(vclArray(1:2, 2, dimnames = list(3:4))[], array(1:2, 2, list(3:4)))
  expect_s4_class(vclArray(1:6, 2:3), "ivclMatrix")
  expect_true(is.array(vclArray(cube)) && is(vclArray(cube), "array"))
  expect_error(vclArray(), class = "gpuR_argument_error")
  expect_error(vclArray(1:5, 2:4), "cannot fill", class = "gpuR_shape_error")
  expect_error(vclArray(1, integer()), class = "gpuR_shape_error")
  expect_error(vclArray(1, 2:4, dimnames = list("a")), class = "gpuR_shape_error")
  for (shape in list(c(2, -1), c(2, NA), "2", rep(2^30, 3))) {
    expect_error(vclArray(1, shape), class = "gpuR_argument_error")
  }
})

test_that("changes of shape stay on the device", {
  for (code in expression(
    `dim<-`(x, c(2, 3, 20)), `dim<-`(x, 120), `dim<-`(x, NULL), `dim<-`(x, c(30, 4)),
    `dimnames<-`(x, NULL), unname(x), drop(x), drop(`dim<-`(x, c(1, 6, 1, 20))),
    drop(`dim<-`(x, c(1, 120, 1))), t(x), `dim<-`(x, 2:4)
  )) {
    expect_base(.(code), x = cube, .result = "device")
  }
  expect_base(t(x), x = line, .result = "device")
  expect_base(drop(x), x = array(1:12, c(3, 1, 4), list(NULL, "a", letters[1:4])))
})

test_that("elementwise operations and summaries accept any rank", {
  for (x in list(cube, line)) {
    for (code in expression(
      x + x, -x, !x, x > 0, abs(x), is.na(x), pmax(x, 0), ifelse(x > 0, x, 0)
    )) {
      expect_base(.(code), x = x, .result = "device")
    }
    expect_base(y + x, x = x, y = unname(x), .host = "y", .result = "device")
    expect_base(list(sum(x), mean(x), which.max(x)), x = x, .ulps = 64)
  }
  expect_base(list(median(x), sort(x), rank(x)), x = cube)
  expect_base(x + y, x = cube, y = array(1, c(6, 5, 4, 1)))
  expect_base(x + y, x = cube, y = matrix(1, 6, 5))
  expect_base(x + y, x = line, y = c(a = 1))
  expect_base(x + y, x = array(1, c(1, 1, 1)), y = c(1, 2))
  expect_identical(gpuFunction(function(a) -a)(vclArray(cube))[], -cube)
})

test_that("aperm() follows base R", {
  for (perm in list(NULL, 1:3, c(2, 1, 3), c(3, 1, 2), c("axis2", "axis3", "axis1"))) {
    expect_base(aperm(x, .(perm)), x = cube, .result = "device")
  }
  for (perm in list(1:2, c(1, 1, 2), c(1, 2, 4), c(1, 2, NA), c("a", "b", "c"))) {
    expect_base(aperm(x, .(perm)), x = cube)
  }
  expect_base(aperm(x, c(2, 1, 3), resize = FALSE), x = cube)
  expect_base(aperm(x), x = array(1:24, c(a = 2, b = 3, c = 4)))
  expect_base(aperm(x), x = array(0L, c(2, 0, 4)))
  expect_base(aperm(x), x = line)
})

test_that("aperm() of a large array is exact for any tile", {
  shapes <- list(c(33, 35, 37), c(3, 131, 97), c(1100, 2, 17), c(7, 3, 61, 5, 6), rep(2, 15))
  for (shape in shapes) {
    x <- array(seq_len(prod(shape)), shape)
    on_device <- vclArray(x)
    for (trial in 1:6) {
      perm <- sample(length(shape))
      expect_identical(aperm(on_device, perm)[], aperm(x, perm))
    }
  }
  x <- make_random_array("dcomplex", c(33, 35, 37))
  expect_identical(aperm(-gpuArray(x))[], aperm(-x))
})

test_that("reductions keep any margins", {
  for (f in c("rowSums", "colSums", "rowMeans", "colMeans")) {
    for (dims in 0:4) {
      code <- call(f, quote(x), na.rm = dims == 2, dims = dims)
      expect_base(.(code), x = cube, .scale = 8)
      expect_base(.(code), x = hypercube)
    }
  }
  expect_base(rowSums(x, dims = 2), x = array(0, c(2, 3, 0)))
  expect_base(rowSums(x), x = line)
})

test_that("every kind of reduction accepts any margins", {
  expect_margins <- function(name, f, x, margins, na.rm = FALSE) {
    actual <- gpuR:::to_host(gpuR:::reduce_margin(name, vclArray(x), margins, na.rm))
    expect_equal(actual, if (length(margins) == 0L) f(x) else c(apply(x, margins, f)))
  }
  x <- make_random_array("integer", c(3, 9, 2, 1, 100, 2))
  sparse_na <- replace(x, c(5, 700), NA)
  dense_na <- replace(x, slice.index(x, 2) < 8 | slice.index(x, 5) == 2, NA)
  for (margins in list(2, c(1, 3), c(5, 1), c(3, 6, 2), c(2, 4), c(1:2, 6), 6:1, integer())) {
    expect_margins("sum", sum, sparse_na, margins)
    expect_margins("sum", function(v) sum(v, na.rm = TRUE), dense_na, margins, TRUE)
    expect_margins("first_max", function(v) which.max(v) - 1, x, margins)
  }
  expect_margins("max", function(v) max(v, na.rm = TRUE), dense_na, c(1, 3), TRUE)
  expect_margins("mean", mean, sparse_na / 2, c(1, 3))
  expect_margins("mean", function(v) mean(v, na.rm = TRUE), dense_na / 2, c(1, 3), TRUE)
  infinite <- array(c(Inf, -Inf, NA, 1:15), c(3, 3, 2))
  expect_margins("sum", function(v) sum(v, na.rm = TRUE), infinite, 2, TRUE)
})

test_that("array(), outer() and sweep() follow base R", {
  for (code in expression(
    array(x), array(x, c(7, 2, 3)), array(x, c(a = 2.5, b = 3)), array(x, 2, list(c("p", "q"))),
    array(x[0], 1:3), array(x, integer()), array(x, c(2, NA)), array(x, 1:3, "a"),
    outer(x, y), outer(y, x, "+"), outer(y, y, pmax), outer(y, 1:2), c(x, y), rep(y, 2), cumsum(y),
    which(x > 0, arr.ind = TRUE), which(y > 0, arr.ind = TRUE), upper.tri(x), head(x, c(2, 3, -1))
  )) {
    expect_base(.(code), x = cube, y = line, .scale = 1)
  }
  for (margin in list(1, 2, 3, c(1, 3), c(3, 1), 3:1, "axis2", 4, -1)) {
    for (count in c(1, 2, 5, 7, 24, 120)) {
      expect_base(sweep(x, .(margin), y), x = cube, y = seq_len(count) / 4, .moves = margin[1] < 0)
    }
  }
  expect_base(sweep(x, 2:3, colMeans(x), "/"), x = cube + 4, .result = "device")
})

test_that("asplit() and slice.index() follow base R", {
  for (margin in list(1, 3, 2:3, c(3, 1), "axis2")) {
    slices <- expect_base(asplit(x, .(margin)), x = cube)
    expect_s4_class(slices[[1L]], "gpuArray")
    expect_base(slice.index(x, .(margin)), x = cube, .result = "device")
  }
  for (margin in list(0, 4, -1, 1:3, c(1, 1), "z")) {
    expect_base(asplit(x, .(margin)), x = cube, .moves = TRUE)
    expect_base(slice.index(x, .(margin)), x = cube)
  }
  for (x in list(cube[, , 1], c(cube), line, array(0L, c(2, 0, 2)))) {
    expect_base(asplit(x, 1), x = x, .moves = TRUE)
    expect_base(slice.index(x, 1), x = x)
  }
})

test_that("an array that exceeds the device's memory is streamed", {
  local_free_memory(2^18)
  x <- make_random_array("integer", c(50, 60, 30))
  for (code in expression(
    aperm(x, c(3, 2, 1)), rowSums(x, dims = 2), x[, 2:3, c(4, 1, 7)], sweep(x, 2, 1:60)
  )) {
    expect_identical(as_host(eval(code, list(x = gpuArray(x)))), eval(code))
  }
  expect_equal(as_host(gpuR:::reduce_margin("sum", gpuArray(x), 2L)), apply(x, 2, sum))
})

test_that("a batch and an array convert without a copy", {
  x <- vclArray(cube)
  for (counter in c("uploaded", "downloaded", "launched")) {
    expect_identical(measure_counter_delta(counter, vclArray(gpuBatch(x))), 0)
  }
  expect_identical(as.array(gpuBatch(x)), cube)
  expect_identical(vclArray(gpuBatch(x))[], cube)
  expect_identical(as.array(gpuBatch(cube) + x), cube + cube)
  expect_error(gpuBatch(vclArray(hypercube)), class = "gpuR_shape_error")
})

test_that("saved arrays open whole", {
  # fixtures/arrays-3.1.0.rds holds `make_arrays()`, as that version saved it.
  values <- array(c(NA, 1:23 / 4), 2:4, list(side = c("a", "b"), NULL, NULL))
  make_arrays <- function() list(vclArray(values, type = "float"), gpuArray(values), vclArray(1:3))
  saved <- readRDS(test_path("fixtures", "arrays-3.1.0.rds"))
  for (arrays in list(saved, unserialize(serialize(make_arrays(), NULL)))) {
    expect_identical(vapply(arrays, class, ""), c("fvclArray", "dgpuNdArray", "ivclArray"))
    expect_identical(typeof(aperm(arrays[[1L]])), "float")
    expected <- list(aperm(values), aperm(values), array(1:3))
    expect_identical(as_host(lapply(arrays, aperm)), expected)
  }
})

test_that("print() shows a small array in full, and the first slices of a large one", {
  capture_values <- function(x) utils::head(capture.output(print(x))[-(1:2)], -1L)
  for (x in list(cube, line, array(0L, c(2, 0, 2)))) {
    expect_identical(capture_values(vclArray(x)), capture.output(print(x)))
  }
  x <- array(seq_len(30 * 20 * 12), c(30, 20, 1, 4, 3))
  expected <- c(
    capture.output(print(x[1:5, 1:5, 1, 1:2, 1, drop = FALSE])),
    "... with 25 more rows, 15 more columns, 10 more slices"
  )
  expect_identical(capture_values(vclArray(x)), expected)
  expect_identical(capture_values(unserialize(serialize(vclArray(x), NULL))), expected)
  expect_output(show(vclArray(x)), "gpuR Array [30 x 20 x 1 x 4 x 3]", fixed = TRUE)
  expect_output(str(vclArray(1:8, c(2, 2, 2))), "ivclArray int [1:2, 1:2, 1:2] 1 2", fixed = TRUE)
})
