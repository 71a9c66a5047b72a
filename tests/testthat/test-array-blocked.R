# The rules that combine blocks of rows, over the simplest kind of blocked object: a list.

new_listed_blocks <- function(x, counts, type = NULL) {
  blocks <- Map(gpuR:::get_row_block, list(x), cumsum(counts) - counts, counts)
  structure(
    list(blocks = lapply(blocks, as_device, type), counts = counts, full = x),
    class = c("listedBlocks", "gpuBlocks")
  )
}

map_listed_blocks <- function(.operands, .f, ...) {
  counts <- Find(gpuR:::is_blocked, .operands)$counts
  lapply(seq_along(counts), function(k) {
    blocks <- lapply(.operands, function(x) {
      offset <- sum(counts[seq_len(k - 1L)])
      if (gpuR:::is_blocked(x)) x$blocks[[k]] else gpuR:::get_row_block(x, offset, counts[k])
    })
    gpuR:::call_with_args(gpuR:::strip_closure(.f), c(blocks, list(...)))
  })
}

local({
  register <- function(generic, f) registerS3method(generic, "listedBlocks", f, asNamespace("gpuR"))
  register("dim", function(x) dim(x$full))
  register("dimnames", function(x) dimnames(x$full))
  register("fold_blocks", function(.operands, .f, .combine, ...) {
    Reduce(.combine, map_listed_blocks(.operands, .f, ...))
  })
  register("derive_blocks", function(.operands, .f, ...) {
    do.call(rbind, as_host(map_listed_blocks(.operands, .f, ...)))
  })
})

expect_same <- function(actual, expected, ulps = 64, scale = "largest") {
  actual <- suppressWarnings(as_host(actual))
  expect_null(find_mismatch(actual, suppressWarnings(expected), ulps * 2^-52, scale))
}

counts <- c(1, 17, 2, 20)
samples <- withr::with_seed(1, {
  plain <- matrix(rnorm(240), 40, dimnames = list(NULL, letters[1:6]))
  with_na <- plain
  with_na[c(1, 5, 30), 1] <- NA
  with_na[1:20, 2] <- NaN
  with_na[, 3] <- 0.1
  non_finite <- with_na
  non_finite[3:4, 4] <- c(Inf, -Inf)
  non_finite[1, 5] <- Inf
  non_finite[, 6] <- NA
  list(
    plain = plain, with_na = with_na, non_finite = non_finite,
    integer = make_random_values("integer", 40, 6, 0.02)
  )
})

test_that("sums, means and extremes are base R's", {
  for (x in samples) {
    blocked <- new_listed_blocks(x, counts)
    expect_identical(gpuR:::has_blocked_na(blocked), anyNA(x))
    for (na.rm in c(FALSE, TRUE)) {
      expect_same(gpuR:::compute_blocked_mean(blocked, na.rm), mean(x, na.rm = na.rm), scale = 1)
      for (name in c("sum", "range")) {
        expected <- do.call(name, list(x, 2L, na.rm = na.rm))
        expect_same(gpuR:::compute_blocked_summary(name, list(blocked, 2L), na.rm), expected)
      }
      expect_same(gpuR:::reduce_blocked_columns("sum", blocked, na.rm), colSums(x, na.rm))
      expect_same(gpuR:::reduce_blocked_columns("mean", blocked, na.rm), colMeans(x, na.rm))
      for (name in c("max", "sd")) {
        expect_same(
          gpuR:::reduce_blocked_columns(name, blocked, na.rm), apply(x, 2, name, na.rm = na.rm)
        )
      }
    }
  }
  max_integer <- .Machine$integer.max
  large <- new_listed_blocks(matrix(c(c(1L, 1L, -1L, -1L) * max_integer, 1L)), c(2, 3))
  expect_identical(gpuR:::compute_blocked_summary("sum", list(large)), 1L)
  flags <- new_listed_blocks(matrix(c(NA, FALSE, TRUE)), c(1, 2))
  expect_true(gpuR:::compute_blocked_summary("any", list(flags)))
  expect_false(gpuR:::compute_blocked_summary("all", list(flags)))
})

test_that("covariances and scaling are base R's", {
  for (x in samples) {
    blocked <- new_listed_blocks(x, counts)
    y <- x[, 2:1]
    for (use in c("everything", "na.or.complete", "pairwise.complete.obs")) {
      expect_same(gpuR:::compute_blocked_covariance(blocked, NULL, use), cov(x, use = use))
      expect_same(gpuR:::compute_blocked_covariance(blocked, NULL, use, TRUE), cor(x, use = use))
      expect_same(gpuR:::compute_blocked_covariance(y, blocked, use, TRUE), cor(y, x, use = use))
    }
    for (center in list(TRUE, FALSE, 1:6)) {
      expect_same(gpuR:::scale_blocked(blocked, center), scale(x, center))
    }
  }
  with_na <- new_listed_blocks(samples$with_na, counts)
  expect_warning(gpuR:::compute_blocked_covariance(with_na, correlate = TRUE), "deviation is zero")
  expect_error(
    gpuR:::compute_blocked_covariance(with_na, use = "all.obs"), class = "gpuR_argument_error"
  )
})

test_that("moments keep their digits at an offset of 1e9", {
  x <- samples$plain + 1e9
  blocked <- new_listed_blocks(x, counts)
  # Subtracting the offset is exact, and keeps base R's result accurate.
  expect_same(gpuR:::compute_blocked_covariance(blocked), cov(x - 1e9))
  expect_same(
    gpuR:::compute_blocked_covariance(blocked, use = "pairwise.complete.obs"), cov(x - 1e9)
  )
  expect_same(gpuR:::reduce_blocked_columns("var", blocked), apply(x - 1e9, 2, var))
})

test_that("least squares is as stable as a QR", {
  x <- outer(seq(0, 1, length.out = 40), 0:8, "^")
  y <- drop(x %*% (1:9))
  fit <- gpuR:::solve_blocked_least_squares(new_listed_blocks(x, counts), y, 1e-10)
  expect_lt(max(abs(fit - 1:9)), 100 * kappa(x) * 2^-52)
  plain <- new_listed_blocks(samples$plain, counts)
  expect_same(gpuR:::solve_blocked_least_squares(plain, x, 1e-7), qr.solve(samples$plain, x))
  expect_same(gpuR:::compute_blocked_crossprod(plain, y), crossprod(samples$plain, y))
  expect_error(
    gpuR:::solve_blocked_least_squares(new_listed_blocks(cbind(x, x), counts), y, 1e-7),
    class = "gpuR_numerical_error"
  )
})

test_that("the R factor of a tall or wide matrix has its singular values", {
  for (type in c("double", "dcomplex")) {
    for (cols in c(3, 30, 50)) {
      x <- make_random_values(type, 40, cols)
      expect_same(svd(gpuR:::compute_tsqr(new_listed_blocks(x, counts))$r)$d, svd(x)$d)
    }
  }
})

test_that("least squares accepts complex blocks", {
  x <- make_random_values("dcomplex", 40, 4)
  y <- make_random_values("dcomplex", 40, 2)
  actual <- gpuR:::solve_blocked_least_squares(new_listed_blocks(x, counts), y, 1e-7)
  expect_same(actual, qr.solve(x, y))
})

test_that("a gpuR matrix is one block, and is not downloaded", {
  x <- as_device(samples$plain)
  expect_identical(
    measure_counter_delta("downloaded", product <- gpuR:::compute_blocked_crossprod(x)), 0
  )
  expect_same(product, crossprod(samples$plain))
})
