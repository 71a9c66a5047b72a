# R's own routines are the oracle for their device equivalents, in every field, type and attribute.

equivalents <- list(
  lm.fit = offload_lm_fit, lm.wfit = offload_lm_wfit, .lm.fit = offload_bare_lm_fit,
  glm.fit = offload_glm_fit, lsfit = offload_lsfit, qr.default = offload_qr
)

# Above this row count, the response and the family's functions are on the device too.
large_row_count <- max_host_component_length + 8

make_design <- function(row_count, is_named = TRUE) {
  x <- cbind(1, matrix(stats::rnorm(row_count * 3), row_count))
  if (is_named) {
    dimnames(x) <- list(seq_len(row_count), c("(Intercept)", "a", "", "c"))
    attr(x, "assign") <- 0:3
  }
  x
}

# The types and attributes of a result. As for identical(), the attributes are unordered.
describe_structure <- function(value) {
  attributes <- as.list(attributes(value))
  list(
    typeof(value), attributes[sort(names(attributes))],
    if (is.list(value)) lapply(value, describe_structure)
  )
}

# The reflectors of aliased columns are computed from rounding errors.
clear_aliased_reflectors <- function(fit) {
  if (is.list(fit$qr)) {
    fit$qr <- clear_aliased_reflectors(fit$qr)
  } else if (fit$rank < min(dim(fit$qr))) {
    fit$qr[row(fit$qr) > fit$rank & col(fit$qr) > fit$rank] <- 0
    fit$qraux[seq_along(fit$qraux) > fit$rank] <- 0
  }
  fit
}

# Unlike gpuMatrix(), this keeps all attributes.
upload_matrix <- function(x) to_device_like(x, gpuVector(0, type = "double"))

call_equivalent <- function(name, x, ...) equivalents[[name]](upload_matrix(x), ...)

expect_same_routine <- function(name, x, ..., tolerance = 1e-9) {
  label <- deparse1(sys.call())
  expected_warnings <- list()
  expected <- withCallingHandlers(match.fun(name)(x, ...), warning = function(condition) {
    expected_warnings <<- c(expected_warnings, list(condition))
    invokeRestart("muffleWarning")
  })
  actual <- testthat::expect_no_warning(call_equivalent(name, x, ...))
  actual_warnings <- as.list(attr(actual, "offload_warnings"))
  testthat::expect_identical(actual_warnings, expected_warnings, label = label)
  attr(actual, "offload_warnings") <- NULL
  actual <- to_host_recursive(actual)
  has_same_structure <- identical(describe_structure(actual), describe_structure(expected))
  testthat::expect_true(has_same_structure, label = label)
  fits <- lapply(list(actual, expected), clear_aliased_reflectors)
  difference <- all.equal(fits[[1L]], fits[[2L]], tolerance = tolerance, check.attributes = FALSE)
  testthat::expect_identical(difference, TRUE, label = label)
}

test_that("the equivalents have the parameters of R's functions", {
  for (name in names(equivalents)) {
    expect_identical(names(formals(equivalents[[name]])), names(formals(name)))
  }
})

test_that("the least-squares routines return R's results", {
  withr::local_seed(1)
  for (row_count in c(20, large_row_count)) {
    x <- make_design(row_count)
    y <- stats::setNames(stats::rnorm(row_count), rownames(x))
    responses <- cbind(u = y, v = stats::rnorm(row_count))
    offset <- stats::runif(row_count)
    weights <- rep_len(c(2, 0, 1, 0.5), row_count)
    aliased <- cbind(x[, 1:2], twice = 2 * x[, 2L], x[, 3:4])
    variants <- list(rep_len(1:3, row_count), responses, responses[, 1L, drop = FALSE], y)
    for (response in if (row_count == large_row_count) variants[1:2] else variants) {
      expect_same_routine("lm.fit", x, response, offset)
      expect_same_routine("lm.wfit", aliased, response, weights, offset)
      expect_same_routine(".lm.fit", aliased, response)
      expect_same_routine("lsfit", x[, -1L], response, weights)
    }
    expect_same_routine("lm.fit", unname(aliased), y > 0, tol = 1e-5)
    expect_same_routine("lm.fit", x, stats::ts(y))
    expect_same_routine("lm.wfit", x, y, rep_len(1:2, row_count))
    expect_same_routine("lsfit", unname(x), y, intercept = FALSE, yname = "response")
    expect_same_routine("lsfit", x[, 2L, drop = FALSE], y, weights, intercept = FALSE)
  }
})

test_that("wide, square and zero designs return R's results", {
  withr::local_seed(2)
  for (x in list(make_design(3), make_design(4), make_design(1), matrix(0, 5, 2))) {
    y <- stats::rnorm(nrow(x))
    expect_same_routine("lm.fit", x, y)
    expect_same_routine(".lm.fit", x, cbind(y, 1))
    expect_same_routine("qr.default", x)
  }
  expect_same_routine("lm.wfit", make_design(3), 1:3, c(0, 1, 0))
  expect_same_routine("glm.fit", make_design(3), c(1, 4, 2), family = poisson())
})

test_that("offload_qr() returns a plain decomposition", {
  withr::local_seed(3)
  x <- make_design(20)
  expect_same_routine("qr.default", x, LAPACK = TRUE)
  x[, 2L] <- 3
  expect_same_routine("qr.default", x, tol = 1e-9)
})

test_that("offload_glm_fit() returns R's results and warnings", {
  withr::local_seed(4)
  for (row_count in c(40, large_row_count)) {
    x <- make_design(row_count)
    counts <- stats::setNames(stats::rpois(row_count, exp(1 + x[, 2L] / 4)), rownames(x))
    is_success <- counts > 2L
    weights <- rep_len(c(2L, 0L, 1L), row_count)
    aliased <- unname(cbind(x[, 1:2], 2 * x[, 2L], x[, 3:4]))
    expect_same_routine("glm.fit", x, counts, weights, offset = x[, 3L] / 9, family = poisson())
    expect_same_routine("glm.fit", aliased, counts, family = poisson(), intercept = FALSE)
    expect_same_routine("glm.fit", x, is_success, family = binomial(), start = numeric(4))
    expect_same_routine("glm.fit", x, factor(is_success), family = binomial())
    expect_same_routine("glm.fit", x, cbind(counts, 2L), family = binomial())
    expect_same_routine("glm.fit", x[, 2L, drop = FALSE], counts, family = poisson(), start = 0)
    # Non-integer successes, no convergence and fitted probabilities of 0 or 1, in that order.
    expect_same_routine(
      "glm.fit", x, x[, 2L] > 0, weights / 3,
      family = binomial(), control = list(maxit = 9), tolerance = 1e-7
    )
  }
})

test_that("a user's family receives host values", {
  withr::local_seed(5)
  x <- make_design(large_row_count)
  counts <- stats::rpois(nrow(x), 3)
  family <- poisson()
  family$variance <- function(mu) if (isS4(mu)) stop("'mu' is a gpuR object") else mu^1.5
  expect_same_routine("glm.fit", x, counts, family = family, mustart = counts + 1)
  expect_same_routine("glm.fit", x[1:9, ], counts[1:9] + 0.5, family = poisson())
  skip_if_not_installed("MASS")
  expect_same_routine("glm.fit", x, counts, family = MASS::negative.binomial(2))
})

test_that("large components stay on the device, and the design is not transferred", {
  withr::local_seed(6)
  x <- upload_matrix(make_design(large_row_count))
  y <- cpp_remove_class(gpuVector(as.double(stats::rpois(nrow(x), 3)), type = "double"))
  calls <- expression(
    offload_lm_fit(x, y), offload_bare_lm_fit(x, y), offload_qr(x),
    offload_glm_fit(x, y, family = poisson())
  )
  for (call in calls) {
    for (counter in c("downloaded", "uploaded")) {
      expect_lt(measure_counter_delta(counter, eval(call)), 8 * nrow(x), label = deparse1(call))
    }
  }
})

test_that("a call that R rejects or that is not covered has no result", {
  x <- make_design(6)
  y <- as.double(1:6)
  expect_null(call_equivalent("glm.fit", x, y, control = list(trace = TRUE)))
  expect_null(call_equivalent("lm.fit", x[, 0L], y))
  expect_null(call_equivalent("qr.default", replace(x, 1L, NA), LAPACK = TRUE))
  expect_error(call_equivalent("qr.default", replace(x, 1L, NA)), "NA/NaN/Inf")
  expect_error(call_equivalent("lm.fit", x, replace(y, 1L, Inf)), "NA/NaN/Inf")
  expect_error(call_equivalent("lm.fit", x, y[-1L]), "incompatible dimensions")
  expect_error(call_equivalent(".lm.fit", x, letters[1:6]), "numeric")
  expect_error(call_equivalent("lm.wfit", x, y, -y), "negative weights")
  expect_error(call_equivalent("lsfit", x, replace(y, 1L, NA)), "missing values")
  expect_error(call_equivalent("glm.fit", x, y, family = binomial()), "y values")
})
