make_named_matrix <- function(type = "double", rows = 9L, cols = 6L) {
  x <- withr::with_seed(1, make_random_values(type, rows, cols))
  dimnames(x) <- list(row = letters[seq_len(rows)], column = LETTERS[seq_len(cols)])
  x
}

# Most functions need kernels of their own, so those in `long` run only with GPUR_LONG_TESTS.
list_cases <- function(..., long) c(list(...), if (are_long_tests_enabled()) long)

test_that("elementwise operations and reductions are translated along either margin", {
  x <- make_named_matrix()
  settings <- list(power = 2)
  center <- function(v, location = mean(v)) v - location
  functions <- list_cases(
    function(r) max(r) + log(sum(exp(r - max(r)))),
    function(r) {
      deviation <- center(r)
      deviation / sqrt(sum(deviation^settings$power))
    },
    function(r) c(low = min(r, 0), range = range(r)),
    long = list(
      function(r) pmax(0, r) * seq_along(r), function(r) c(sum(r), n = length(r)), function(r) 1L,
      function(r) ifelse(r > 0, pt(r, 3, lower.tail = FALSE), 0)
    )
  )
  for (f in functions) for (m in 1:2) expect_vectorized(apply(x, .(m), f), x = x)
  expect_vectorized(apply(x, 1, function(r) r - max(r)), x = x, .type = "float", .family = "gpu")
  expect_vectorized(apply(x, 1, function(r, w) sum(r * w), w = w), x = x, w = 1:6 / 2)
  expect_vectorized(apply(x, 2, function(r) sum(ifelse(r > 0, r, 0L) %/% 2L)), x = matrix(-3:8, 3))
})

test_that("logsumexp takes two reductions, and transfers nothing", {
  x <- vclMatrix(make_named_matrix())
  withr::local_options(gpuR.download = "error")
  count_launches <- function(f) measure_counter_delta("launched", synchronize(apply(x, 1, f)))
  expect_lte(count_launches(function(r) max(r) + log(sum(exp(r - max(r))))), 3)
})

test_that("scans, sorts and rearrangements keep base R's names", {
  x <- make_named_matrix()
  same_order <- x
  same_order[] <- seq_along(x) / 2
  functions <- list_cases(
    cumsum, rev, mad, function(r) order(r, decreasing = TRUE)[1:3], function(r) sort(r)[c(5, 2)],
    long = list(
      order, IQR, function(r) diff(r, 2), function(r) r[-1L][c("C", "D")],
      function(r) tail(sort(r), 2), function(r) r[order(r)[1:2]], function(r) sort(r)[[2L]],
      function(r) c(top = which.max(r), r[1L]), function(r) mean(r, trim = 0.2),
      function(r) mad(r, low = TRUE), function(r) mad(r, na.rm = TRUE),
      function(r) r[-which.max(r)]
    )
  )
  for (f in functions) {
    expect_vectorized(apply(x, 1, f), x = x)
    expect_vectorized(apply(x, 2, f), x = same_order)
  }
  expect_vectorized(apply(x, 2, function(d) labels[order(d)[1:3]]), x = x, labels = 9:1 / 2)
  expect_base(apply(x, 2, function(d) order(d)[1:3]), x = x, .moves = TRUE, .result = "host")
})

test_that("masks and missing values follow base R", {
  x <- make_named_matrix()
  x[c(2, 12, 13, 30)] <- c(NA, NaN, NA, NA)
  x[, 6L] <- NA
  weights <- c(0, 1:8)
  impute <- function(r) {
    r[is.na(r)] <- mean(r, na.rm = TRUE)
    r[1:2] <- r[2:1]
    r
  }
  functions <- list_cases(
    function(r) length(which(is.na(r))) / 9, function(r) mean(r[r > 0]), impute,
    long = list(
      function(r) sum(log(r[which(r > 0)])), function(r) which(r > 0)[1L], function(r) sort(r)[2:3],
      function(r) median(r[r < 1]), function(r) mad(r, na.rm = TRUE), function(r) any(r[r > 0] > 1),
      function(r) weighted.mean(r, weights, na.rm = TRUE), function(r) order(r, na.last = FALSE),
      function(r) IQR(r[!is.na(r)]), function(r) c(which.max(r), 0L)[1L], cummax,
      function(r) c(cov(weights, r), cor(r, weights), cor(r, weights, method = "spearman"))
    )
  )
  for (f in functions) expect_vectorized(apply(x, 2, f), x = x)
})

test_that("each branch sees only its own slices", {
  x <- cbind(a = c(-1, -2), b = c(3, 4), c = c(NA, 1), d = c(5, 7))
  classify <- function(r) {
    if (anyNA(r)) {
      return(c(NA, NA))
    }
    if (r[1L] > 0 && sum(r) < 10) log(r) else c(first = 1L, second = 2L)
  }
  expect_vectorized(apply(x, 2, classify), x = x)
  expect_vectorized(apply(x, 1:2, function(v) if (isTRUE(v > 0)) sqrt(v) else 0), x = x)
  expect_vectorized(x = x, apply(x, 2, function(r) {
    total <- numeric(2)
    for (k in 1:2) total[k] <- switch(k, sum(r), max(r))
    total
  }))
})

test_that("any margins of an array are translated", {
  x <- array(sin(1:60), 3:5, list(i = letters[1:3], j = NULL, k = LETTERS[1:5]))
  for (margin in list(1, 2, 3, 1:2, c(3, 1), 2:3, c("k", "j"))) {
    for (f in list(sum, range, function(s) s[1:2] - max(s), cumsum)) {
      expect_vectorized(apply(x, .(margin), f), x = x)
    }
  }
  expect_vectorized(apply(x, 3, function(s) t(s)[, "b"] * nrow(s)), x = x)
  expect_vectorized(apply(x, 2, function(s) which.max(s)), x = x)
  expect_base(apply(x, 3, var), x = x, .moves = TRUE, .result = "host")
})

test_that("warnings and errors are base R's", {
  x <- matrix(c(1, 4, -1, 9, NA, 2), 2)
  expect_vectorized(apply(x, 2, function(r) sum(sqrt(r))), x = x)
  expect_vectorized(apply(x, 2, cumsum), x = matrix(c(1L, NA, .Machine$integer.max, 1L), 2))
  functions <- list(
    function(r) if (r[1L] > 0) 1 else 2, function(r) r[[3L]], function(r) r + 1:3,
    function(r) stopifnot(r > 0), function(r) r[r > 0], function(r, k) r * k, function(r) NULL,
    function(r) sort(r, partial = 1), function(r) undefined_variable, function(r) factor(r),
    function(r) cor(r, 1:3), function(r) ("sum")(r)
  )
  for (f in functions) expect_base(apply(x, 2, f), x = x, .moves = TRUE)
})

test_that("a function with a side effect runs once for each slice, and the profile says why", {
  skip_without_double()
  x <- vclMatrix(make_named_matrix())
  call_count <- 0
  count_call <- function(v) call_count <<- call_count + 1
  reason <- get_profiled_reason(apply(x, 2, function(r) sum(r) + count_call(r)))
  expect_identical(call_count, 6)
  expect_match(reason, "cannot translate `call_count <<- call_count + 1`", fixed = TRUE)
  reason <- get_profiled_reason(apply(x, 2, function(r) r + runif(1)))
  expect_match(reason, "`runif(1)`", fixed = TRUE)
  profile <- gpuProfile({
    apply(x, 2, function(r) order(r - max(r))[1:2])
    sapply(1:6, function(j) sum(x[, j]) + max(x[, j]))
  })
  expect_identical(paste(profile$name, profile$location), c("apply device", "sapply device"))

  makeActiveBinding("counter", function() count_call(), environment())
  expect_identical(unname(apply(x, 2, function(r) counter)), 7:12 + 0)
  rank_randomly <- function(r) rank(c(1, 1), ties.method = "random")
  shuffle <- function(x) withr::with_seed(1, apply(x, 2, rank_randomly))
  expect_identical(shuffle(x), shuffle(x[]))
  expect_output(apply(x[, 1:2], 2, function(r) print(length(r))), "^\\[1\\] 9\n\\[1\\] 9$")
})

test_that("a redefined function or method is not taken for base R's", {
  x <- make_named_matrix()
  local({
    sum <- function(v) max(v)
    expect_vectorized(apply(x, 1, function(r) sum(r)), x = x)
  })
  rev.numeric <- function(x) 0
  expect_base(apply(x, 1, function(r) rev(r)), x = x, .moves = TRUE, .result = "host")
})

test_that("sapply() and vapply() over row and column numbers are translated", {
  skip_without_double()
  x <- make_named_matrix()
  calls <- expression(
    sapply(1:6, function(j) sum(x[, j]^2)), sapply(c(u = 3, v = 1), function(i) cumsum(x[i, ])),
    sapply(c(u = 1, 2), function(j) which.max(x[, j])), sapply(1:5, function(j) x[2:3, j + 1] * j),
    sapply(1:6, function(j) if (j > 2) quantile(x[, j], 0.5) else x[j, j]),
    sapply(1:6, function(j, m) sort(m[, j]), m = x),
    vapply(c(u = 1L, v = 2L), function(j) sum(x[, j] > 0), 0),
    vapply(1:6, function(j) range(x[x[, j] > 0, j]), c(low = 0, high = 0))
  )
  for (call in calls) expect_vectorized(.(call), x = x)
  on_device <- vclMatrix(x)
  count_launches <- function(indices) {
    measure_counter_delta("launched", sapply(indices, function(j) max(on_device[, j])))
  }
  expect_lte(count_launches(1:6), 2)
  expect_base(vapply(1:2, function(j) sum(x[, j]), 0L), x = x, .moves = TRUE)
  expect_base(sapply(6:7, function(j) sum(x[, j])), x = x, .moves = TRUE)
  reason <- get_profiled_reason(sapply(1:2, function(j) toString(on_device[, j])), "sapply")
  expect_match(reason, "`toString(on_device[, j])`", fixed = TRUE)
})

test_that("the masks have base R's call stack", {
  expect_error(sapply(1:2), "FUN")
  expect_identical(formals(sapply), formals(base::sapply))
  get_depths <- function(map) map(1:2, function(i) sys.nframe())
  expect_identical(get_depths(sapply), get_depths(base::sapply))
})

test_that("with_gpu() translates closures on ordinary arrays", {
  skip_without_double()
  x <- withr::with_seed(2, matrix(sample(c(-1, 0, 1, NA), 1200, TRUE), 40))
  values <- list(x = x, cube = array(x, c(10, 12, 10)))
  expect_same_evaluation(launches = TRUE, values = values, expression(
    apply(x, 2, function(v) mean(v, na.rm = TRUE)), apply(x, 1, function(v) sum(is.na(v))),
    apply(x, 2, "mad", na.rm = TRUE), apply(cube, c(3, 1), function(v) order(v)[1:2]),
    sapply(seq_len(ncol(x)), function(j) sum(is.na(x[, j]))),
    vapply(1:40, function(i) range(x[i, ], na.rm = TRUE), numeric(2))
  ))
  expect_same_evaluation(values = values, expression(
    apply(x, 2, function(v) sum(sqrt(v))), apply(x, 2, function(v) v[1L] + runif(1)),
    sapply(1:30, function(j) x[1L, j] + runif(1)), apply(x, 2, function(v) stop("no result"))
  ))
  # A promise is forced once, so its warning must survive a translation that fails.
  add_value <- function(w, f) with_gpu(apply(x, 2, function(v) f(v + w)), min_size = 0)
  for (f in list(sum, toString)) {
    warnings <- collect_warnings(add_value(as.numeric("one"), f))
    expect_identical(warnings, "NAs introduced by coercion")
  }
  reason <- get_profiled_reason(with_gpu(apply(x, 2, function(v) toString(v)), min_size = 0))
  expect_match(reason, "`toString(v)`", fixed = TRUE)
})

test_that("the closures in rrBLUP::A.mat() run on the device", {
  skip_without_double()
  skip_if_not_installed("rrBLUP")
  x <- withr::with_seed(3, matrix(sample(c(-1, 0, 1, NA), 1200, TRUE, c(3, 3, 3, 1)), 20))
  # Not rrBLUP::A.mat, which R CMD check would count as a dependency.
  code <- as.call(list(call("::", quote(rrBLUP), quote(A.mat)), quote(x)))
  profile <- eval(bquote(gpuProfile(with_gpu(.(code), min_size = 0))))
  expect_equal(attr(profile, "value"), eval(code))
  expect_identical(profile$location[profile$name == "apply"], rep("device", 3))
})
