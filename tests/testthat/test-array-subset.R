withr::local_seed(31)

m <- make_random_values("double", 37, 11, special = 0.1)
dimnames(m) <- list(paste0("r", 1:37), letters[1:11])
v <- make_random_values("double", 300, special = 0.1)

test_that("random subscripts read and assign as in base R", {
  for (iteration in seq_len(as.integer(Sys.getenv("GPUR_TEST_ROUNDS", "400")))) {
    shape <- sample(c(0:5, 5L), sample_argument(1L, 2L, 2L), replace = TRUE)
    variables <- list(x = make_random_operand(shape))
    if (length(shape) == 2L && sample_argument(TRUE, TRUE, FALSE)) {
      variables[c("i", "j")] <- lapply(shape, make_random_subscript)
      subset_call <- sample_argument(
        quote(x[i, j]), quote(x[i, j, drop = FALSE]), quote(x[i, ]), quote(x[, j])
      )
    } else {
      use_pairs <- length(shape) == 2L && sample_argument(TRUE, FALSE)
      variables["i"] <- list(
        if (use_pairs) make_random_matrix_subscript(shape) else make_random_subscript(prod(shape))
      )
      subset_call <- quote(x[i])
    }
    expect_base_random_placement(subset_call, variables)

    subset_call$drop <- NULL
    subset_length <- length(tryCatch(eval(subset_call, variables), error = function(error) 0))
    value_length <- sample_argument(subset_length, subset_length, 1L, 1L, 2L, 0L)
    variables$value <- -as.double(seq_len(value_length))
    expect_base_random_placement(bquote(list(x, .(subset_call) <- value, x)), variables)
  }
})

test_that("evenly spaced subscripts upload nothing and launch one kernel", {
  x <- vclMatrix(m)
  for (call in expression(x[, 3], x[2:37, ], x[-1, ], x[5, ], x[37:1, c(1, 3, 5)])) {
    expect_base(.(call), x = m, .ulps = 0, .result = "device")
    expect_equal(measure_counter_delta("uploaded", eval(call)), 0)
    expect_equal(measure_counter_delta("launched", eval(call)), 1)
  }
  expect_equal(measure_counter_delta("uploaded", x[-9, -(3:4)]), 0)
})

test_that("x[i, j] uploads its subscripts and builds no index matrix", {
  x <- vclMatrix(0, 300, 300) + 1
  i <- sample(300L)
  synchronize(x)
  expect_equal(measure_counter_delta("uploaded", x[i, i]), 2 * 4 * 300)
  gc()
  before <- gpuStats(reset = TRUE)$used
  synchronize(x[i, i])
  expect_lt(gpuStats()$peak - before, 1.3 * 8 * 300^2)
})

test_that("device subscripts are not downloaded", {
  pairs <- cbind(sample(37L, 200, TRUE), sample(11L, 200, TRUE))
  for (i in list(sample(500L, 200, TRUE), -sample(300L, 200, TRUE), c(m > 0), pairs)) {
    expect_base(x[i], x = m, i = i, .ulps = 0, .result = "device")
    expect_base(`[<-`(x, i, 7), x = m, i = i, .ulps = 0, .result = "device")
  }
  expect_base(x[x > 0], x = v, .ulps = 0, .result = "device")
})

test_that("assignment through repeated subscripts keeps the last value", {
  i <- sample(300L, 20000, TRUE)
  for (host in list("i", character())) {
    expect_base(`[<-`(x, i, value = y), x = v, i = i, y = seq_along(i) + 0, .host = host, .ulps = 0)
  }
})

test_that("every type keeps its values, and distinguishes NA from NaN", {
  for (type in all_types) {
    x <- make_random_values(type, 20, 7, special = 0.3)
    expect_base(x[c(3L, NA, 200L, 1L)], x = x, .type = type, .ulps = 0)
    expect_base(x[[2, 3]], x = x, .type = type, .ulps = 0, .result = "host")
    expect_base(`[<-`(x, , 2, x[, 5]), x = x, .type = type, .ulps = 0, .result = "device")
  }
})

test_that("assignment promotes the type as base R does, and float stays float", {
  expect_base(`[<-`(x, 2, 1.5), x = 1:9, .result = "device")
  expect_base(`[<-`(x, 0, 1.5), x = 1:9, .result = "device")
  expect_base(`[<-`(x, 2, NA), x = 1:9, .result = "device")
  expect_base(`[<-`(x, 2, 2i), x = v, .result = "device")
  expect_base(`[<-`(x, 2, factor("k")), x = 1:9, .result = "device")
  for (value in list("text", list(1))) {
    expect_base(`[<-`(x, 2, .(value)), x = 1:9, .result = "host", .moves = TRUE)
  }
  x <- gpuVector(1:4, type = "float")
  x[2] <- 0.5
  expect_s4_class(x, "fgpuVector")
  x[2] <- vclVector(0.1, type = "double")
  expect_s4_class(x, "dvclVector")
})

test_that("one element and empty subscripts return host values", {
  for (call in expression(x[], x[, ], x[7], x[2, 3], x["r2", "c"], x[2, 3, drop = FALSE])) {
    expect_base(.(call), x = m, .ulps = 0, .result = "host")
  }
})

test_that("[[ and [[<- follow base R", {
  for (x in list(c(ab = 1, cd = 2), matrix(1:4 + 0, 2, dimnames = list(c("ab", "cd"), NULL)))) {
    for (i in list(2, 2.9, 0, -1, 7, NA, NA_integer_, TRUE, "cd", "a", 1:2, NULL, list(1))) {
      expect_base(x[[.(i)]], x = x)
      # Base R's result for this subscript is nondeterministic.
      if (identical(i, -1) && is.matrix(x)) {
        expect_error(vclMatrix(x)[[i, 2]], "negative subscript", class = "gpuR_index_error")
      } else {
        expect_base(x[[.(i), 2]], x = x)
      }
      expect_base(x[[.(i), exact = FALSE]], x = x)
      expect_base(`[[<-`(x, .(i), value = 9), x = x)
      expect_base(`[[<-`(x, .(i), 2, 9), x = x)
    }
    expect_base(`[[<-`(x, 1, 1:2), x = x)
  }
})

test_that("vectors grow and shrink", {
  for (x in list(v, m, c(a = 1, b = 2), structure(c(1, 2), unit = "m"), numeric())) {
    for (count in c(0, 2, 407, 500)) expect_base(`length<-`(x, .(count)), x = x, .ulps = 0)
    expect_base(`[<-`(x, 450, 1), x = x, .ulps = 0, .result = "device")
    expect_base(`[<-`(x, c("new", "a", "new"), 1:3 + 0), x = x, .ulps = 0, .result = "device")
  }
  expect_error(`length<-`(vclVector(1:2), -1), class = "gpuR_argument_error")
})

test_that("invalid subscripts raise classed errors, and a failed assignment changes nothing", {
  x <- vclMatrix(m)
  invalid_calls <- expression(
    x[38, ], x[, "z"], x[c(-1, 1)], x[c(-1, NA)], x[1, 2, 3], x[list(1)], x[1i], x[[500]],
    x[, rep(TRUE, 12)], x[cbind(1, 12)], x[vclMatrix(cbind(-1L, 1L))], x[vclVector(37:38), 1]
  )
  for (code in invalid_calls) {
    expect_error(eval(code), class = "gpuR_index_error")
    if (code[[1L]] == "[") expect_error(eval(call("<-", code, 0)), class = "gpuR_index_error")
  }
  expect_error(x[38, ], "subscript out of bounds: 38 is beyond the 37 rows")
  expect_error(x[c(1, NA)] <- 1:2, class = "gpuR_index_error")
  expect_error(x[1e300] <- 1, class = "gpuR_index_error")
  expect_error(x[1e15] <- 1, class = "gpuR_out_of_memory")
  expect_error(x[, 1] <- 1:2, class = "gpuR_shape_error")
  expect_error(x[, 1] <- NULL, class = "gpuR_shape_error")
  expect_identical(x[], m)
  expect_warning(x[1:3] <- c(1, 2), "not a multiple", class = "gpuR_warning")
})

test_that("x[mask] <- number is one kernel, with no count", {
  x <- vclMatrix(m)
  expect_base(`[<-`(x, x > 0, 0), x = m, .ulps = 0)
  expect_equal(measure_counter_delta("launched", `[<-`(x, x > 0, 0)), 1)
  expect_equal(measure_counter_delta("downloaded", `[<-`(x, x > 0, 0)), 0)
})

test_that("assigning a column allocates only its size, and leaves older copies unchanged", {
  host_x <- make_random_values("double", 2000, 600)
  x <- vclMatrix(host_x)
  gc()
  before <- gpuStats(reset = TRUE)$used
  original <- x
  for (j in 1:20) x[, j] <- x[, j + 1] * 2
  expect_lt(gpuStats()$peak - before, 8 * length(host_x) / 4)

  # A long chain, with aliases and lazy consumers along it, and a branch from its middle.
  expect_base(
    {
      snapshots <- list()
      for (step in 1:1500) {
        x[step %% 2000 + 1, step %% 7 + 1] <- step
        if (step %% 290 == 1) snapshots <- c(snapshots, list(x, x * 2))
      }
      snapshots[[5L]][, 2] <- 0
      x[c(1L, 1L, 2L), 1:2] <- x[3:1, 2:1]
      x[2000:1, ] <- x
      lapply(c(snapshots, list(x)), `[`, 1:2000, 1:8)
    },
    x = host_x, .ulps = 0, .moves = TRUE
  )
  expect_identical(original[], host_x)
})

test_that("a loop of element reads switches to a host copy, unless downloads are forbidden", {
  read_all <- function(x) vapply(seq_along(x), function(k) x[k], 0)
  x <- vclVector(v)
  expect_equal(measure_counter_delta("downloaded", x[5]), 8)
  withr::with_options(list(gpuR.download = "error"), expect_identical(read_all(x), v))
  expect_identical(read_all(x), v)
  expect_equal(measure_counter_delta("downloaded", read_all(x)), 0)
})

test_that("indices beyond 2^31 are exact", {
  skip_without_device()
  skip_on_cran()
  skip_if(deviceType() == "cpu" || gpuStats()$limit < 4e10, "it needs a large GPU")
  x <- vclVector(TRUE, length = 2^31 + 9)
  x[c(2^31 + 5, 3, 2^31 + 5)] <- c(NA, FALSE, FALSE)
  expect_identical(x[2^31 + 4:6][], c(TRUE, FALSE, TRUE))
  expect_identical(x[vclVector(c(2^31 + 5, 2^31 + 10, 2))][], c(FALSE, NA, TRUE))
  expect_identical(x[[2^31 + 5]], FALSE)
})

test_that("objects with a gpuR class over unsupported data fall back to base R", {
  x <- vclMatrix(1:8, nrow = 2)
  mode(x) <- "character"
  expect_identical(x[, 2], c("3", "4"))
  loaded <- unserialize(serialize(vclMatrix(m), NULL))
  expect_identical(loaded[2, 3], m[2, 3])
  expect_identical(loaded[2, ][], m[2, ])
})

test_that("tail() returns the end of a vector or matrix", {
  for (x in list(c(a = 1, b = 2, c = 3), 1:200, integer(), matrix(1:200, 50))) {
    for (n in list(1, 2L, 0, -1, -2, -500, 500, Inf, 1.5, NA, 1:3)) {
      expect_identical(
        tryCatch(as_host(tail(as_device(x), n)), error = conditionMessage),
        tryCatch(tail(x, n), error = conditionMessage)
      )
    }
  }
})

test_that("a long host matrix of rows and columns reads and writes as in base R", {
  set.seed(21)
  x <- make_random_values("double", 31, 17)
  pairs <- cbind(sample(31, 2^15, TRUE), sample(17, 2^15, TRUE))
  special_pairs <- lapply(c(NA, 0, -1, 32), function(value) replace(pairs, 7, value))
  for (i in c(list(pairs, pairs + 0.5), special_pairs)) {
    expect_base(x[i], x = x, i = i, .host = "i", .type = "float")
    expect_base(`[<-`(x, i, value = v), x = x, i = i, v = seq_len(2^15), .host = "i")
  }
})

test_that("assigning one value through repeated indices leaves the old array unchanged", {
  set.seed(22)
  x <- make_random_values("double", 400, 300)
  i <- sample(400, 900, TRUE)
  expect_base(list(`[<-`(x, i, value = 0), x), x = x, i = c(i, NA))
  expect_base(list(`[<-`(x, i, c(5, 2, 5), value = 0), x), x = x, i = i)
})

test_that("the row names for a long subscript on the device are selected when they are read", {
  x <- matrix(1:6, 3, dimnames = list(c("a", "b", NA), c("u", "v")))
  on_device <- vclMatrix(x)
  i <- rep_len(c(3L, 1L, NA, 2L, 2L), 2^15)
  for (subscript in list(i, i + 0.5, replace(i, 2, 0L))) {
    expect_identical(on_device[vclVector(subscript), ][], x[subscript, ])
    expect_identical(on_device[vclVector(subscript), 1][], x[subscript, 1])
  }

  device_i <- vclVector(i)
  expect_lt(measure_counter_delta("downloaded", rows <- on_device[device_i, ] + 1L), 1000)
  renamed <- rows
  rownames(renamed)[1] <- "first"
  expect_identical(rownames(renamed)[1:2], c("first", "a"))
  expect_identical(unserialize(serialize(rows, NULL))[], x[i, ] + 1L)
})

test_that("every version survives a run of assignments, whose logs share buffers", {
  assign_repeatedly <- function(x) {
    versions <- list()
    for (j in 1:14) {
      x[seq_len(j %% 3 + 1), j %/% 2 + 1] <- j
      versions[[j]] <- x
    }
    lapply(versions, function(version) version[1:4, 1:9])
  }
  for (value in list(0L, 0i)) expect_base(assign_repeatedly(x), x = matrix(value, 600, 500))
})
