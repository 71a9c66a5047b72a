nan_message <- "NaNs produced"
overflow_message <- "NAs produced by integer overflow"

expect_warnings <- function(code, expected) expect_identical(collect_warnings(code), expected)

test_that("integer overflow warns once, at the first read", {
  skip_without_double()
  x <- vclVector(c(60000L, 100L))
  expect_warnings(product <- x * vclVector(c(40000L, 5L)), character())
  expect_warnings(total <- sum(product, na.rm = TRUE), overflow_message)
  expect_identical(total, 500L)
  expect_warnings(expect_identical(product[], c(NA, 500L)), character())
  largest <- .Machine$integer.max
  for (operator in c("+", "-", "*")) {
    expect_base(match.fun(operator)(x, y), x = c(largest, -largest, 1L), y = c(2L, 2L, NA))
    expect_base(match.fun(operator)(x, y), x = c(NA, largest, -largest), y = c(2L, NA, 0L))
  }
})

test_that("each operation warns separately, in the order of the calls", {
  skip_without_double()
  x <- vclVector(c(-1, 4))
  first <- vclVector(.Machine$integer.max) + 1L
  expect_warnings((sqrt(x) + log(x) + first)[], c(overflow_message, nan_message, nan_message))
  expect_warnings(log(sqrt(x))[], nan_message)
})

test_that("a missing operand propagates without a warning", {
  x <- c(NA, NaN, 0.5)
  expect_base(sqrt(x) + asin(x) + log(x, x) + qnorm(0.5, x), x = x)
  expect_base(sin(z), z = complex(real = c(NA, NaN, 1), imaginary = c(1, Inf, 1)))
})

test_that("every consumer of a value reports its warning", {
  x <- matrix(c(4, -1, 1, 9), 2)
  expect_base(sqrt(x) %*% x, x = x)
  expect_base(colSums(sqrt(x), na.rm = TRUE), x = x)
  expect_base(cumsum(sqrt(x)), x = x)
  expect_base(which(sqrt(x) > 1), x = x)
  expect_base(t(sqrt(x))[2, ], x = x)
  expect_base(replace(x, 1:4, sqrt(x)), x = x)
  expect_base(paste(sqrt(x)), x = x, .moves = TRUE)
  expect_warnings(expect_error(svd(sqrt(vclMatrix(x))), class = "gpuR_error"), nan_message)
})

test_that("a single invalid element warns, at any index", {
  for (index in c(1L, 8193L, 20011L)) {
    x <- replace(rep(4, 20011L), index, -1)
    expect_base(sqrt(x), x = x)
    expect_base(sum(sqrt(x), na.rm = TRUE), x = x)
  }
})

test_that("suppression at the call applies to a later read", {
  x <- vclVector(c(-1, 4))
  expect_warnings(suppressWarnings(sqrt(x))[], character())
  expect_warnings(base::suppressWarnings(sqrt(x))[], character())
  expect_warnings(suppressWarnings(sqrt(x), classes = "other")[], nan_message)
  expect_identical(suppressWarnings(collect_warnings(sqrt(x)[])), nan_message)
  expect_warnings((suppressWarnings(sqrt(x)) + log(x))[], nan_message)
})

test_that("an exiting handler leaves the value intact", {
  skip_without_double()
  x <- vclVector(c(-1, 4))
  for (read in list(sum, paste)) {
    result <- sqrt(x) + log(x)
    expect_identical(tryCatch(read(result), warning = conditionMessage), nan_message)
    expect_warnings(expect_identical(result[2L], 2 + log(4)), character())
  }
})

test_that("options(warn) applies at the call when negative, and at the read when 2", {
  skip_without_double()
  output <- eval_in_subprocess({
    x <- vclVector(c(-1, 4))
    options(warn = -1)
    silent <- sqrt(x)
    options(warn = 2)
    result <- sqrt(x)
    list(silent[], tryCatch(sum(result), error = conditionMessage), result[])
  })
  expect_identical(output[-2L], list(c(NaN, 2), c(NaN, 2)))
  expect_match(output[[2L]], nan_message)
})

test_that("no warning is lost when more kernels run than there are flags", {
  x <- vclVector(c(1L, 2L))
  messages <- collect_warnings({
    for (count in 1:8500) x <- x + if (count == 10L) c(.Machine$integer.max, 1L) else 1L
    x[]
  })
  expect_identical(messages, overflow_message)
})

test_that("a translated function warns only for the code that R evaluates", {
  x <- c(-4, 4, NA)
  expect_translated(function(x) sqrt(x), x = x)
  expect_translated(function(x) ifelse(x > 0, sqrt(x), 0), x = x)
  expect_translated(function(x) x > 0 && sqrt(x) > 1, x = x)
  n <- c(1L, .Machine$integer.max)
  expect_translated(function(n) n < 5L && n + 1L > 0L, n = n)
  expect_translated(function(n) n > 5L && n + 1L > 0L, n = n)
  expect_translated(function(x, n) as.integer(x) + n * 2L, x = c(1, 3e9), n = n)
  expect_translated(function(z) as.numeric(z), z = c(1 + 0i, 1i))
  expect_warnings(gpuFunction(function(x) log(x) + sqrt(x))(vclVector(x))[], nan_message)
  expect_warnings(suppressWarnings(gpuFunction(function(x) log(x))(vclVector(x)))[], character())
})

test_that("a conversion to integer warns about values out of range", {
  expect_warnings(
    vclVector(vclVector(c(1, 3e9)), type = "integer")[],
    "NAs introduced by coercion to integer range"
  )
  expect_warnings(vclVector(vclVector(c(1, NaN)), type = "integer")[], character())
})

test_that("batches and sparse matrices warn", {
  batch <- gpuBatch(array(c(-1L, 60000L), c(2, 2, 2)))
  expect_warnings(as.array(sqrt(batch)), nan_message)
  expect_warnings(as.array(batch * batch), overflow_message)
  skip_if_not_installed("Matrix")
  expect_warnings(sum(sqrt(gpuSparse(diag(c(-1, 4))))), nan_message)
})

test_that("a streamed operation warns once for all its chunks", {
  local_free_memory(2^19)
  x <- gpuMatrix(matrix(c(-1, 4), 20012, 14))
  expect_warnings(sum(sqrt(x), na.rm = TRUE), nan_message)
  expect_warnings(sqrt(x)[], nan_message)
  expect_warnings(any(x), "coercing argument of type 'double' to logical")
})

test_that("a distributed operation warns once for all its workers", {
  skip_on_cran()
  x <- gpuDistribute(matrix(c(-1, 4), 6, 2), local_cluster())
  expect_warnings(sum(sqrt(x), na.rm = TRUE), nan_message)
  expect_warnings(suppressWarnings(sqrt(x))[], character())
  expect_warnings(all(x), "coercing argument of type 'double' to logical")
})

test_that("expect_base() fails on a missing warning, an extra one and an internal error", {
  warn_if <- function(condition) if (condition) invisible(warning("w")) else "w"
  expect_failure(expect_base(warn_if(isS4(x)), x = 1), "set of warnings")
  expect_failure(expect_base(warn_if(!isS4(x)), x = 1), "set of warnings")
  for (cause in c("internal_error", "build_error", "driver_error", "out_of_memory")) {
    expect_failure(
      expect_base(if (is(x, "gpuArray")) gpuR:::abort(cause, "e") else stop("e"), x = 1), cause
    )
  }
})
