# Subscripts of arrays of rank other than 2.

withr::local_seed(19)

cube <- make_random_array("double", c(6, 5, 4), is_named = TRUE)

test_that("subsets and assignments stay on the device", {
  for (family in c("gpu", "vcl")) {
    for (code in expression(
      x[, , 2], x[2, , ], x[-1, 2:3, c(4, 1, 2)], x[, , 2, drop = FALSE], x[, "b2", ], x[x > 0],
      x[1, 1, ], `[<-`(x, , 2, , value = 0), `[<-`(x, , , 1, value = x[, , 2]),
      `[<-`(x, x > 0, value = 0), `[[<-`(x, 1, 2, 3, value = 0)
    )) {
      expect_base(.(code), x = cube, .family = family, .result = "device", .ulps = 0)
    }
  }
  for (code in expression(x[2, 3, 4], x[[2, 3, 4]], x[["a1", "b2", "c3"]], x[7], x[, , ], x[])) {
    expect_base(.(code), x = cube, .type = "float", .result = "host")
  }
  for (code in expression(x[1, 2], x[, ], x[1, 1, 1, 1], x[[1, 1, 5]], x[[1, 1, -1]])) {
    expect_base(.(code), x = cube)
  }
  expect_base(`[<-`(x, 1, , 2, value = "a"), x = cube, .moves = TRUE)
  expect_base(x[, , 1:2], x = array(1:24, c(a = 2, b = 3, c = 4)))
  expect_error(vclArray(cube)[, , 5], "5 is beyond the 4 slices along axis 3")
})

test_that("random subscripts follow base R", {
  # Most trials build a kernel of their own.
  for (trial in seq_len(if (nzchar(Sys.getenv("GPUR_TEST_LARGE"))) 150L else 15L)) {
    shape <- sample(c(0:4, 2:4), sample_argument(1L, 3L, 3L), replace = TRUE)
    x <- as.array(make_random_operand(shape))
    # Most subscripts are valid, so that few selections are errors.
    subscripts <- lapply(shape, function(extent) {
      valid <- sample(extent, sample(extent + 1L, 1L) - 1L, replace = TRUE)
      sample_argument(make_random_subscript(extent), valid, -valid, seq_len(extent))
    })
    if (trial %% 5L == 0L) subscripts <- list(make_random_matrix_subscript(shape))
    names(subscripts) <- c("i", "j", "k")[seq_along(subscripts)]
    symbols <- lapply(names(subscripts), as.name)
    extraction <- as.call(c(quote(`[`), quote(x), symbols, drop = trial %% 3L > 0L))
    expect_base_random_placement(extraction, c(list(x = x), subscripts))
    count <- sample_argument(1L, length(tryCatch(eval(extraction, subscripts), error = identity)))
    assignment <- as.call(c(quote(`[<-`), quote(x), symbols, value = quote(v)))
    expect_base_random_placement(assignment, c(list(x = x, v = -seq_len(count) / 2), subscripts))
  }
})

test_that("an array can be written by reference", {
  x <- vclArray(1:24, 2:4)
  part <- slice(x, 7, 12)
  x[, , 2] <- 0L
  expect_identical(part[], integer(6))
  part[1] <- 5L
  inplace(`+`, x, 1L)
  permute(x, 3, 4:1)
  expected <- replace(array(1:24, 2:4), 7:12, c(5L, integer(5))) + 1L
  expect_identical(x[], expected[, , 4:1])
})

test_that("a subscript is evaluated once, and may be a missing argument", {
  k <- 2
  for (subscript in expression(k, k + 0)) {
    expect_base(x[i], x = cube, i = subscript, .host = "i")
    expect_base(x[1, i], x = cube[, , 1], i = subscript, .host = "i")
    expect_base(`[<-`(x, i, value = 0), x = cube, i = subscript, .host = "i")
    expect_base(`[<-`(x, 1, value = i), x = cube, i = subscript, .host = "i")
  }
  skip_if(isNamespaceLoaded("Matrix"), "R then evaluates every subscript for dispatch")
  expect_base((function(i, j, k) x[i, j, k])(j = 2), x = cube)
})
