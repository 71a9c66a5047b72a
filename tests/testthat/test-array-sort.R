# Values with ties and, by default, with NA, NaN and infinities.
make_tied_values <- function(type, count, special = 0.1) {
  make_random_values(type, count, special = special)[sample.int(count, count, replace = TRUE)]
}
add_names <- function(x) stats::setNames(x, if (length(x) > 0) sprintf("n%d", seq_along(x)))

test_that("sort and order agree with base R for every type, direction and na.last", {
  withr::local_seed(1)
  for (type in all_types) {
    for (count in c(0, 1, 50, 1031, 9000)) {
      x <- make_tied_values(type, count)
      for (decreasing in c(FALSE, TRUE)) {
        for (na.last in c(NA, TRUE, FALSE)) {
          expect_base(
            sort(x, .(decreasing), na.last = .(na.last)),
            x = x, .type = type, .ulps = 0, .result = "device"
          )
          expect_base(
            order(x, decreasing = .(decreasing), na.last = .(na.last)),
            x = x, .type = type, .result = "host"
          )
        }
      }
    }
  }
})

test_that("keys of any range are sorted across several work-groups", {
  withr::local_seed(2)
  count <- 140001
  largest <- .Machine$integer.max
  pools <- list(
    rnorm(count) * 10^sample(-300:300, count, replace = TRUE), as.double(-300:300), 1e9 + runif(99),
    c(-Inf, Inf, NA), c(-5e-324, 0, 5e-324, NaN), c(2, NA), c(0, NA), 7, NA_real_, c(1, 1 + 2^-52),
    c(-largest, largest, 0L, NA), c(0:255, NA), c(-largest, NA), c(largest, NA), NA_integer_
  )
  for (pool in pools) {
    x <- pool[sample.int(length(pool), count, replace = TRUE)]
    expect_base(order(x), x = x)
    expect_base(order(x, decreasing = TRUE, na.last = FALSE), x = x)
    expect_base(order(x, na.last = FALSE), x = x[1:60])
    expect_base(sort(x, TRUE, na.last = TRUE), x = x, .type = "float", .ulps = 0)
  }
})

test_that("zeros of either sign tie, and keep their signs", {
  expect_base(1 / sort(x), x = rep(c(0, -0, 1, -0, -1), 300), .ulps = 0)
})

test_that("sort keeps names, drops dim, and accepts base R's other arguments", {
  withr::local_seed(3)
  x <- make_tied_values("double", 200)
  expect_base(sort(x), x = add_names(x), .moves = TRUE)
  expect_base(sort(x * 2), x = matrix(x, 20, dimnames = list(letters[1:20], NULL)))
  expect_base(sort(x, index.return = TRUE), x = add_names(x), .moves = TRUE)
  expect_base(sort(x, TRUE, na.last = TRUE, index.return = TRUE), x = x)
  for (partial in list(7, c(3, 50), 1:20, 200)) {
    expect_base(sort(x, partial = partial), x = add_names(x), .moves = TRUE)
    expect_base(sort(x, partial = partial, na.last = TRUE), x = x, .moves = TRUE)
  }
  expect_base(sort(x, method = "quick"), x = x)
  expect_base(sort(x, partial = 201), x = x)
  expect_base(sort(x, TRUE, partial = 2), x = x)
  expect_base(sort(x, method = "bubble"), x = x)
  expect_base(sort(x, decreasing = NA), x = x)
  expect_s4_class(sort(gpuVector(x)), "dgpuVector")
})

test_that("order breaks ties by later keys, from the device or the host", {
  withr::local_seed(4)
  a <- make_random_values("integer", 3000, special = 0.1)
  b <- round(make_random_values("double", 3000, special = 0.1))
  z <- round(make_random_values("dcomplex", 3000, special = 0.1))
  words <- sample(c(letters, LETTERS, NA), 3000, replace = TRUE)
  for (na.last in c(NA, TRUE, FALSE)) {
    expect_base(order(a, b, na.last = .(na.last)), a = a, b = b)
    expect_base(order(z, a, na.last = .(na.last), decreasing = TRUE), z = z, a = a)
    expect_base(order(b, a, na.last = .(na.last), decreasing = c(TRUE, FALSE)), a = a, b = b)
    expect_base(order(words, a, factor(b), na.last = .(na.last)), a = a, .moves = TRUE)
  }
  expect_base(order(a, words, method = "radix"), a = a, .moves = TRUE)
  near_ties <- 1 + runif(3000) * 1e-12
  expect_identical(order(vclVector(a, type = "float"), near_ties), base::order(a, near_ties))
  expect_base(order(a, b), a = a, b = b[-1])
  expect_base(order(a, decreasing = NA), a = a)
  expect_base(order(a, as.list(a)), a = a)
})

test_that("order and rank match base R on host values", {
  expect_identical(order(c("b", "a"), decreasing = TRUE), 1:2)
  expect_identical(order(), base::order())
  expect_identical(rank(c(b = 2, a = 2), ties.method = "last"), c(b = 2L, a = 1L))
})

test_that("rank agrees with base R for every ties.method", {
  withr::local_seed(5)
  for (type in c("logical", "float", "double", "dcomplex")) {
    for (count in c(0, 1, 1500)) {
      x <- make_tied_values(type, count)
      for (ties in c("average", "first", "last", "min", "max")) {
        for (na.last in list(TRUE, FALSE, NA, "keep")) {
          expect_base(
            rank(x, .(na.last), .(ties)),
            x = x, .type = type, .ulps = 0, .result = "device"
          )
        }
      }
    }
  }
  x <- add_names(make_tied_values("integer", 200))
  expect_base(rank(x), x = x)
  expect_base(rank(x, na.last = NA), x = x, .moves = TRUE)
  expect_base(rank(x), x = sample(3L, 40000, replace = TRUE))
  expect_base(withr::with_seed(1, rank(x, ties.method = "random")), x = x, .moves = TRUE)
  expect_base(rank(x, ties.method = "best"), x = x)
})

test_that("rank_columns ranks each column independently", {
  withr::local_seed(6)
  for (shape in list(c(0, 3), c(3, 0), c(1, 300), c(7, 300), c(64, 9), c(1025, 5), c(70000, 2))) {
    for (type in c("integer", "float")) {
      x <- array(make_tied_values(type, prod(shape)), shape)
      colnames(x) <- sprintf("c%d", seq_len(ncol(x)))
      expected <- x + 0
      for (j in seq_len(ncol(x))) expected[, j] <- base::rank(x[, j], na.last = "keep")
      expect_identical(as_host(rank_columns(as_device(x, type))), expected)
    }
  }
})

test_that("median and quantile agree with base R", {
  withr::local_seed(7)
  probs <- c(0, 0.001, 0.1, 0.25, 1 / 3, 0.5, 0.7, 1)
  for (type in setdiff(all_types, "fcomplex")) {
    for (count in c(0, 1, 2, 10, 301)) {
      x <- make_tied_values(type, count, special = if (count > 10) 0.1 else 0)
      expect_base(median(x), x = x, .type = type, .result = "host")
      expect_base(median(x, na.rm = TRUE), x = add_names(x), .type = type)
      for (quantile_type in 1:9) {
        expect_base(
          quantile(x, probs, na.rm = TRUE, type = .(quantile_type)),
          x = x, .type = type, .ulps = 0, .moves = TRUE
        )
      }
    }
  }
  x <- make_random_values("double", 1000)
  expect_base(quantile(x), x = x, .result = "host")
  expect_base(quantile(x, 1 / 3, digits = 3), x = matrix(x, 10))
  expect_base(quantile(x, c(a = 0.5), names = FALSE), x = x)
  expect_base(quantile(x, numeric()), x = x)
  for (quantile_type in 1:9) {
    expect_base(quantile(x, c(NA, 0.5), type = .(quantile_type)), x = 1:100)
    expect_base(
      quantile(x, 0:100 / 100, type = .(quantile_type)), x = x[1:100], .ulps = 0, .moves = TRUE
    )
  }
  expect_base(quantile(x, 1.5), x = x)
  expect_base(quantile(x), x = c(x, NA))
  expect_error(quantile(vclVector(x), type = 10), class = "gpuR_argument_error")
})

test_that("sorting a few thousand keys is stable", {
  set.seed(11)
  for (count in c(1025, 2305, 6481)) {
    x <- sample(make_random_values("double", count %/% 3, special = 0.02), count, TRUE)
    expect_base(order(x, decreasing = TRUE), x = x)
    expect_base(order(x, y), x = x, y = rev(x))
  }
})
