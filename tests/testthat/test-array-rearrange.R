withr::local_seed(33)

m <- make_random_values("double", 37, 11, special = 0.1)
dimnames(m) <- list(case = paste0("r", 1:37), variable = letters[1:11])
v <- make_random_values("double", 300, special = 0.1)
named <- c(a = 1, b = 4, c = 9)

test_that("rep() accepts every combination of times, each and length.out", {
  options <- expand.grid(
    times = list(NULL, 0, 2.9, c(2L, 0L, 3L), 1:6, -1, NA, c(1L, NA, 1L), c(1L, -1L, 1L)),
    each = list(NULL, 0, 2, NA, -1), length.out = list(NULL, 0, 8, NA)
  )
  for (x in list(named, numeric())) {
    for (k in seq_len(nrow(options))) {
      arguments <- Filter(Negate(is.null), lapply(options, `[[`, k))
      expect_base(.(as.call(c(quote(rep), quote(x), arguments))), x = x, .ulps = 0)
    }
    for (code in expression(rep_len(x, 7), rep_len(x, 0), rep.int(x, 2), rep.int(x, 3:1))) {
      expect_base(.(code), x = x, .ulps = 0)
    }
  }
})

test_that("repetition stays on the device", {
  expect_base(rep(x, each = 2, times = 3), x = m, .ulps = 0, .result = "device")
  expect_base(rep(x, k), x = v, k = sample(0:9, 300, TRUE), .ulps = 0, .result = "device")
  expect_base(rep_len(x, 1000), x = v, .type = "float", .ulps = 0, .result = "device")
  expect_error(rep(vclVector(1:2), c(1e300, 1)), class = "gpuR_argument_error")
  expect_error(rep(vclVector(1:2), c(1e15, 1)), class = "gpuR_out_of_memory")
})

test_that("rev(), head(), tail() and append() stay on the device", {
  for (x in list(v, m, unname(m), named)) {
    for (code in expression(rev(x), head(x), tail(x), head(x, -1), tail(x, -1), append(x, x, 2))) {
      expect_base(.(code), x = x, .ulps = 0, .result = "device")
    }
  }
  expect_base(tail(x, c(2, -3), keepnums = FALSE), x = m, .ulps = 0, .result = "device")
})

test_that("diff() follows base R", {
  for (x in list(v, m, named, c(TRUE, FALSE, NA), named[1:2], numeric())) {
    for (code in expression(diff(x), diff(x, 2), diff(x, 1, 2), diff(x, 40), diff(x, 0))) {
      expect_base(.(code), x = x, .moves = identical(code, quote(diff(x, 0))))
    }
  }
  x <- vclVector(v)
  expect_equal(measure_counter_delta("launched", diff(x)), 1)
})

test_that("aperm() of a matrix follows base R", {
  for (perm in list(NULL, 1:2, 2:1, c("variable", "case"), c(1, 1), 1:3)) {
    expect_base(aperm(x, .(perm)), x = m, .ulps = 0)
    expect_base(aperm(x, .(perm), resize = FALSE), x = m, .ulps = 0)
  }
  expect_base(aperm(x), x = m, .result = "device")
  expect_base(aperm(x), x = v)
})
