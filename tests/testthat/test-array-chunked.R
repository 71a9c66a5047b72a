# Arrays of four times the memory limit. The limit is small, so that there are many ragged chunks.

free_bytes <- 2^19
shapes <- list(tall = c(20011, 14), wide = c(13, 21001), square = c(521, 517))
make_data <- function(shape, type = "double", special = 0) {
  withr::with_seed(1, make_random_values(type, shape[1], shape[2], special))
}

test_that("a gpuMatrix may exceed the limit, and keeps its values, type and names", {
  local_free_memory(free_bytes)
  for (type in all_types) {
    x <- make_data(c(1031, 517), type, 0.01)
    dimnames(x) <- list(NULL, paste0("c", seq_len(ncol(x))))
    large_x <- gpuMatrix(x, type = type)
    expect_identical(typeof(large_x), type)
    expect_identical(large_x[], x)
    expect_identical(large_x[1031, 500], x[1031, 500])
    expect_identical(large_x[3:9, 2:4][], x[3:9, 2:4])
    expect_identical(large_x[c(9, NA, 2), c(5, 1)][], x[c(9, NA, 2), c(5, 1)])
  }
  expect_output(print(large_x * 2), "1026 more rows and 512 more columns")
})

test_that("modifying the source data does not change an out-of-core array", {
  local_free_memory(free_bytes)
  x <- make_data(shapes$tall)
  first <- x[1]
  large_x <- gpuMatrix(x)
  x[1] <- 0
  expect_identical(large_x[1], first)

  loaded <- unserialize(serialize(large_x, NULL))
  lazy_result <- loaded + 0
  options(gpuR.memory.limit = NULL)
  inplace(`+`, loaded, 1)
  expect_identical(c(lazy_result[1], loaded[1]), c(first, first + 1))
  rm(loaded, lazy_result, large_x)
  gpuRelease()
  gpuStats(reset = TRUE)
})

test_that("chunked elementwise results are bitwise identical to base R's", {
  local_free_memory(free_bytes)
  for (shape in shapes) {
    x <- make_data(shape, special = 0.01)
    expect_chunked(x * 2 + y, x = x, y = -x, .ulps = 0)
    expect_chunked(x - y, x = x, y = x / 3, .host = "y", .ulps = 0)
    expect_chunked(t(x), x = x, .ulps = 0)
    expect_chunked(t(x - y) - t(y), x = x, y = x / 3, .ulps = 0)
    expect_chunked(x - v, x = x, v = seq_len(nrow(x)) / 3, .ulps = 0)
    expect_chunked(sweep(x, 2, v), x = x, v = seq_len(ncol(x)) / 3, .ulps = 0)
    expect_chunked(x - v, x = x, v = c(1, 2, 3, 4, 5), .ulps = 0)
  }
  expect_chunked(ifelse(x > 0, x, -1), x = x, .ulps = 0)
  expect_chunked(ifelse(x > 100, 1.5, 1L), x = pmin(x, 9), .ulps = 0)
  expect_chunked(x - v, x = x, v = seq_len(length(x) %/% 2 + 1) / 3, .ulps = 0)
  expect_chunked(x[-1, ], x = x, .ulps = 0)
  expect_chunked(rev(x), x = c(x), .ulps = 0)
  expect_chunked(x - y, x = make_data(shapes$tall), y = make_data(shapes$tall) / 3, .type = "float")
  z <- make_data(shapes$tall, "dcomplex")
  expect_chunked(crossprod(Re(x) + Re(y) + Re(z)), x = z, y = -z, z = z + 1i)
  halve <- function(x) if (x > 1) x / 2 else x
  x <- make_data(shapes$tall)
  expect_identical(gpuFunction(halve)(gpuMatrix(x))[], ifelse(x > 1, x / 2, x))
})

test_that("a chain uploads its operand once, and a long chain stores intermediates on the host", {
  local_free_memory(free_bytes)
  x <- make_data(shapes$tall)
  large_x <- gpuMatrix(x)
  expect_identical(measure_counter_delta("uploaded", sum((large_x - 1) * large_x)), 8 * length(x))
  expect_lt(measure_counter_delta("downloaded", sum((large_x - 1) * large_x)), length(x) / 10)
  for (i in 1:30) {
    large_x <- large_x - i
    x <- x - i
  }
  expect_identical(large_x[], x)
})

test_that("full reductions match base R", {
  local_free_memory(free_bytes)
  x <- make_data(shapes$tall)
  with_missing <- replace(x, c(1:40000, 2e5), NA)
  for (x in list(with_missing, make_data(c(1031, 517), "integer", 1e-3))) {
    for (na.rm in c(FALSE, TRUE)) {
      expect_chunked(sum(x, na.rm = .(na.rm)), x = x, .scale = 1e3)
      expect_chunked(mean(x, na.rm = .(na.rm)), x = x, .scale = 1)
      expect_chunked(list(range(x, na.rm = .(na.rm)), min(x, na.rm = .(na.rm))), x = x)
      expect_chunked(sd(x, na.rm = .(na.rm)), x = x)
    }
    expect_chunked(list(which.min(x), which.max(x), anyNA(x)), x = x)
  }
  expect_chunked(list(any(x > 8), all(x > -10), all(x > 0)), x = with_missing)
  expect_chunked(max(x, na.rm = TRUE), x = with_missing + NA)
  x <- make_data(shapes$tall) + 1e6
  expect_chunked(list(norm(x, "F"), var(v), sum(x), mean(x), range(x)), x = x, v = c(x))
})

test_that("rows and columns of any length are reduced", {
  local_free_memory(free_bytes)
  for (shape in shapes[c("tall", "wide")]) {
    x <- make_data(shape, special = 2e-5)
    dimnames(x) <- lapply(shape, function(count) paste0("n", seq_len(count)))
    expect_chunked(list(colSums(x), rowSums(x), colMeans(x, TRUE), rowMeans(x, TRUE)), x = x)
    expect_chunked(list(apply(x, 1, max), apply(x, 2, min, na.rm = TRUE)), x = x)
    x <- make_data(shape)
    expect_chunked(list(apply(x, 1, sd), apply(x, 2, var)), x = x)
    expect_chunked(list(max.col(x, "first"), max.col(x, "last")), x = round(x))
    expect_chunked(scale(x), x = x + 10, .ulps = 256)
  }
  integers <- make_data(c(70001, 8), "integer", 1e-5)
  integers[, 2] <- NA
  expect_chunked(list(colSums(x), apply(x, 2, sum), apply(x, 2, max, na.rm = TRUE)), x = integers)
})

test_that("products stream either operand, and their results may exceed device memory", {
  local_free_memory(free_bytes)
  for (shape in shapes) {
    x <- make_data(shape)
    tall <- if (shape[1] > shape[2]) x else t(x)
    small <- make_data(c(ncol(tall), 17))
    expect_chunked(list(x %*% v, u %*% x), x = x, u = x[, 1], v = x[1, ])
    expect_chunked(list(x %*% s, crossprod(s, t(x))), x = tall, s = small)
    expect_chunked(tcrossprod(t(s), x), x = tall, s = small, .host = "x")
    expect_chunked(crossprod(x, y + 1), x = tall, y = -tall)
    expect_chunked(x %*% y, x = t(tall), y = tall + 1)
    for (call in expression(crossprod(x), t(x) %*% x, tcrossprod(t(x)))) {
      result <- expect_chunked(.(call), x = tall)[]
      expect_identical(result, t(result))
    }
  }
  expect_chunked(list(tcrossprod(x), x %*% t(x + 1)), x = make_data(c(521, 7)))
  expect_chunked(u %o% v, u = x[, 1], v = x[1, ])
  expect_chunked(crossprod(x), x = make_data(c(40009, 14)), .type = "float")
  expect_chunked(
    crossprod(x, y), x = make_data(c(40009, 14), "integer"), y = make_data(c(40009, 2))
  )
  expect_chunked(crossprod(x), x = make_data(shapes$tall, special = 2e-5))
})

test_that("crossprod() uploads its operand once, and is bitwise reproducible", {
  local_free_memory(free_bytes)
  large_x <- gpuMatrix(make_data(shapes$tall))
  first <- crossprod(large_x)[]
  uploaded_bytes <- measure_counter_delta("uploaded", second <- t(large_x) %*% large_x)
  expect_identical(uploaded_bytes, 8 * length(large_x))
  expect_identical(second[], first)
  expect_identical(crossprod(-large_x)[], first)
})

test_that("covariances stream, tall or wide", {
  local_free_memory(free_bytes)
  x <- make_data(shapes$tall)
  colnames(x) <- letters[1:14]
  expect_chunked(list(cov(x), cor(x), cov(x, y)), x = x + 1e6, y = x[, 1])
  with_missing <- replace(x, c(7, 30000, 30001), NA)
  for (use in c("everything", "complete.obs", "pairwise.complete.obs")) {
    expect_chunked(cor(x, use = .(use)), x = with_missing)
  }
  expect_error(cov(gpuMatrix(with_missing), use = "all.obs"), class = "gpuR_argument_error")
  expect_equal(cov(gpuMatrix(x), vclVector(x[, 2]))[], cov(x, x[, 2]))
  wide <- make_data(c(9, 301))
  wide[2, 200] <- NA
  wide[, 5] <- 1
  expect_chunked(list(cov(x), cor(x, use = "complete.obs")), x = wide)
  expect_chunked(cor(x, y), x = wide, y = wide[, 1:200])
})

test_that("operands that fit only one at a time are streamed too", {
  local_free_memory(free_bytes)
  x <- make_data(c(211, 199))
  expect_chunked(x * y + z, x = x, y = x + 1, z = -x, .ulps = 0)
  expect_chunked(list(sum(x * y), colSums(x - y), crossprod(x, y)), x = x, y = x + 1)
  expect_chunked(cov(x, y), x = matrix(x[1:41000], ncol = 10), y = matrix(x[41000:1], ncol = 10))
  loaded <- lapply(list(x, x + 1), function(x) unserialize(serialize(gpuMatrix(x), NULL)))
  expect_equal(tcrossprod(loaded[[1]], loaded[[2]])[], tcrossprod(x, x + 1))
})

test_that("large chunks are transferred concurrently with kernels, on separate queues", {
  local_free_memory(2^24)
  x <- matrix(rep_len(make_data(c(10007, 1)), 26003 * 130), ncol = 130)
  expect_chunked(x + 1, x = x, .ulps = 0)
  expect_chunked(list(crossprod(x), x %*% s, cov(x)), x = x, s = x[1:130, 1:3], .ulps = 256)
})

test_that("a gpuMatrix may exceed the largest buffer", {
  skip_without_double()
  skip_if_not(grepl("pocl", currentPlatform()$platform, ignore.case = TRUE), "needs PoCL")
  printed <- run_in_subprocess(env = c(POCL_MEMORY_LIMIT = "1"), {
    library(gpuR)
    x <- rep_len(c(1, 2), 2^25 + 4)
    large_x <- gpuMatrix(x, ncol = 4)
    status <- tryCatch(vclVector(x), gpuR_out_of_memory = function(error) "rejected")
    cat(status, sum(large_x * 2) == 2 * sum(x), sum(diag(crossprod(large_x))) == 2.5 * length(x))
  })
  expect_identical(printed, "rejected TRUE TRUE")
})

test_that("operations that cannot stream raise an out-of-memory error and leave operands intact", {
  local_free_memory(free_bytes)
  x <- make_data(shapes$square[c(1, 1)])
  large_x <- gpuMatrix(x)
  calls <- expression(
    qr(large_x), solve(large_x), chol(large_x), svd(large_x), sort(large_x), cumsum(large_x),
    median(large_x), dist(large_x), cbind(large_x, vclVector(1)), vclMatrix(large_x), vclMatrix(x),
    large_x + vclVector(1), large_x %*% vclMatrix(x[, 1:3]) %*% t(x[, 1:3]), which(large_x > 0),
    cor(large_x, method = "spearman")
  )
  for (call in calls) {
    expect_error(eval(call), "does not fit", class = "gpuR_out_of_memory", label = call)
  }
  expect_identical(large_x[], x)
  expect_s4_class(large_x %*% vclVector(x[, 1]), "vclMatrix")
})

test_that("assignment and binding work on arrays that do not fit on the device once or twice", {
  local_free_memory(free_bytes)
  for (shape in list(shapes$tall, c(2801, 14))) {
    x <- make_data(shape)
    modify <- function(x) {
      x[2, 3] <- NA
      x[, 2:13] <- x[, 14]
      x[c(5, NA, 5), -1] <- 7L
      x
    }
    large_x <- gpuMatrix(x)
    expect_identical(modify(large_x)[], modify(x))
    expect_identical(cbind(1L, large_x)[], cbind(1L, x))
    expect_identical(rbind(large_x, 1:14, large_x)[], rbind(x, 1:14, x))
    expect_identical(large_x[], x)
  }
})

test_that("a write by reference updates an out-of-core array and its views, but not its source", {
  local_free_memory(free_bytes)
  x <- make_data(shapes$tall)
  for (large_x in list(gpuMatrix(x), unserialize(serialize(gpuMatrix(x), NULL)))) {
    before <- large_x + 0
    view <- block(large_x, 1L, 2L, 1L, 2L)
    inplace(`*`, large_x, 2)
    view[2, 2] <- 5
    expect_identical(large_x[], replace(2 * x, cbind(2, 2), 5))
    expect_identical(view[], large_x[1:2, 1:2][])
    expect_identical(before[], make_data(shapes$tall))
  }
  expect_identical(x, make_data(shapes$tall))
})

test_that("models are fitted to a matrix that is larger than the device", {
  local_free_memory(free_bytes)
  x <- cbind(1, make_data(c(4001, 39)))
  x[, 7] <- x[, 2] + x[, 3]
  colnames(x) <- paste0("x", 1:40)
  y <- withr::with_seed(2, rpois(nrow(x), exp(x[, 2] / max(x[, 2]))))
  weights <- rep_len(c(1, 0, 2), nrow(x))
  fit <- gpuLm(gpuMatrix(x), y, weights)
  fields <- c("coefficients", "residuals", "rank", "df.residual")
  expect_equal(fit[fields], lm.wfit(x, y, weights)[fields])
  expect_equal(summary(fit)$sigma, summary(lm(y ~ x, weights = weights))$sigma)
  fields <- c(fields, "deviance", "aic", "iter")
  fit <- gpuGlm(x[, -7], y, poisson, offset = weights)
  expect_equal(fit[fields], glm.fit(x[, -7], y, family = poisson(), offset = weights)[fields])
})

test_that("assignment into a copy preserves the original when both do not fit on the device", {
  local_free_memory(free_bytes)
  x <- make_data(c(2801, 14))
  for (constructor in c(gpuMatrix, vclMatrix)) {
    old <- constructor(x)
    new <- replace(replace(old, 3:9, 0), 5, 1)
    expect_identical(old[], x)
    expect_identical(new[], replace(replace(x, 3:9, 0), 5, 1))
    rm(old, new)
  }
})

test_that("retained fits may exceed device memory in total", {
  local_free_memory(6 * free_bytes)
  x <- make_data(c(2801, 14))
  fits <- lapply(1:12, function(k) gpuLm(x[, 1] * k ~ x[, -1]))
  expect_equal(hatvalues(fits[[1]]), hatvalues(lm(x[, 1] ~ x[, -1])))
})

test_that("repeated reads of a spilled array use its host data and no device memory", {
  local_free_memory(free_bytes)
  x <- make_data(c(2801, 14))
  old <- vclMatrix(x)
  new <- replace(old, 5, 1)
  filler <- vclVector(numeric((gpuStats()$limit - gpuStats()$used) %/% 8 - 128))
  expect_identical(old[], x)
  large_x <- gpuMatrix(x)
  for (k in 1:200) large_x[k]
  expect_null(gpuR:::cpp_get_host_copy(large_x))
})

test_that("moments of huge and tiny floats stream", {
  local_free_memory(free_bytes)
  x <- round_to_float(make_data(c(90001, 3)) * rep(c(1e20, 1e-25, 1), each = 90001))
  large_x <- gpuMatrix(x, type = "float")
  tolerance <- 64 * get_epsilon("float")
  expect_equal(sd(large_x) / sd(x), 1, tolerance = tolerance)
  expect_equal(apply(large_x, 2, sd)[] / apply(x, 2, sd), rep(1, 3), tolerance = tolerance)
  expect_equal(cor(large_x)[], cor(x), tolerance = tolerance)
  expect_equal(cor(large_x, use = "pairwise")[], cor(x), tolerance = tolerance)
})
