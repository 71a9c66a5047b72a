test_that("the Summary group and mean agree with base R for every type", {
  set.seed(1)
  for (type in all_types) {
    for (count in c(0, 1, 7, 70001)) {
      for (special in c(0, 0.2, 1)) {
        x <- make_random_values(type, count, special = special)
        if (type %in% complex_types) x[is.na(x)] <- NA
        for (f in c("sum", "mean", "min", "max", "range", "any", "all")) {
          for (na.rm in c(FALSE, TRUE)) {
            expect_base(.(as.name(f))(x, na.rm = na.rm), x = x, .type = type, .scale = 1e-3)
          }
        }
        expect_base(anyNA(x), x = x, .type = type)
      }
    }
  }
})

test_that("several arguments, and finite, are handled as in base R", {
  x <- c(1, Inf, NA, -3, -Inf)
  for (f in c("sum", "prod", "min", "max", "range")) {
    expect_base(.(as.name(f))(x, 2L, y, c(NA, 8), na.rm = TRUE), x = x, y = c(5, 6))
    expect_base(.(as.name(f))(y, 2L, y), y = 1:4)
  }
  expect_base(range(x, 10, Inf, finite = TRUE), x = x)
  expect_base(range(x, finite = TRUE), x = c(NA, Inf))
  expect_base(max(x, "b"), x = c(1, 2))
  expect_base(sum(x, "b"), x = c(1, 2))
  expect_warning(max(vclVector(c(NA, NaN)), na.rm = TRUE), "no non-missing")
  for (x in list(c(NaN, NA, 1), c(NA, NaN, 1), c(1, NaN))) expect_base(max(x), x = x, .ulps = 0)
})

test_that("sums and products have no intermediate overflow or cancellation", {
  max_integer <- .Machine$integer.max
  expect_base(sum(x), x = c(max_integer, max_integer, -max_integer), .ulps = 0)
  expect_base(sum(x), x = c(max_integer, max_integer), .ulps = 0)
  expect_base(sum(x), x = rep(0.1, 10), .ulps = 0)
  expect_base(sum(x), x = c(1e16, 1, -1e16), .ulps = 0)
  expect_base(mean(x), x = rep(0.1, 100003), .ulps = 0)
  expect_base(c(sum(x), mean(x)), x = c(1e308, 1e308, -1e308))
  expect_base(mean(x), x = rep(1e37, 1000), .type = "float")
  expect_base(prod(x), x = rep(c(1e300, 1e-300), each = 8), .ulps = 16)
  set.seed(2)
  for (type in all_types) {
    expect_base(prod(x), x = make_random_values(type, 25), .type = type, .ulps = 25)
  }
})

test_that("a float sum of 1e8 values keeps float accuracy", {
  tenth <- round_to_float(0.1)
  expect_equal(sum(vclVector(0.1, 1e8, type = "float")), tenth * 1e8, tolerance = 2^-22)
})

test_that("trimmed means agree with base R", {
  set.seed(3)
  x <- make_random_values("double", 201)
  for (trim in list(0.1, 0.5, c(0.1, 0.2))) expect_base(mean(x, trim), x = x, .scale = 1)
  x[5] <- NA
  for (na.rm in c(FALSE, TRUE)) expect_base(mean(x, 0.2, na.rm), x = x, .scale = 1)
})

test_that("which.min and which.max return the first index, with its name", {
  set.seed(4)
  for (type in c("logical", "integer", real_types)) {
    for (count in c(0, 1, 300, 70001)) {
      for (special in c(0, 0.3, 1)) {
        x <- make_random_values(type, count, special = special)
        expect_base(c(which.min(x), which.max(x)), x = x, .type = type)
      }
    }
  }
  expect_base(which.max(x), x = c(a = 1, b = 3, c = 3))
})

test_that("norms agree with base R at every scale", {
  set.seed(5)
  for (type in c("integer", real_types)) {
    x <- make_random_values(type, 37, 21)
    expect_base(norm(x), x = x, .type = type)
    for (norm_type in c("O", "1", "I", "f", "E", "M", "Q")) {
      expect_base(norm(x, norm_type), x = x, .type = type, .ulps = 32)
    }
  }
  for (magnitude in c(1e-300, 1e-150, 1e150, 1e300)) {
    expect_base(norm(x, "F"), x = x * magnitude, .ulps = 32)
  }
  for (magnitude in c(1e-30, 1e30)) expect_base(norm(x, "F"), x = x * magnitude, .type = "float")
  for (special in c(NA, Inf)) {
    expect_base(c(norm(x, "F"), norm(x, "I")), x = cbind(1, c(2, special)))
  }
  expect_base(norm(x), x = c(1, 2))
  expect_equal(norm(vclMatrix(c(3i, 4)), "F"), 5)
})

test_that("an error's call contains no data, which printing it would download", {
  x <- vclMatrix(1i, 3, 4, type = "fcomplex")
  get_error_call <- function(code) deparse(conditionCall(tryCatch(code, gpuR_error = identity)))
  expect_identical(
    get_error_call(do.call("+", list(x, 1:13))), "`<cvclMatrix>` + `<integer>`"
  )
  expect_identical(get_error_call(x[9, ]), "x[9, ]")
})
