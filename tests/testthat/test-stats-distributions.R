withr::local_seed(3)

# `name` with its flags set, as a function of three operands.
bind_flags <- function(name, ...) {
  flags <- list(...)
  function(x, location, scale) do.call(name, c(list(x, location, scale), flags))
}

# Expects agreement on `x` in the standard form, and on `edges` with every special location and
# scale.
expect_distribution <- function(f, x, edges, type, min_scale = 0) {
  special <- expand.grid(x = edges, m = c(0, 1, Inf, -Inf, NA), s = c(0, 2, -1, Inf, NaN))
  expect_function(f,
    x = c(x, special$x), m = c(rep(0, length(x)), special$m),
    s = c(rep(1, length(x)), special$s),
    .type = type, .ulps = 12, .scale = min_scale
  )
}

test_that("densities and probabilities are accurate far into the tails", {
  x <- c(rnorm(200), runif(300, -40, 40), c(-1, 1) * 10^rep(1:18, each = 2))
  edges <- c(0, 1, -3, Inf, -Inf, NA)
  for (type in real_types) {
    for (use_log in c(FALSE, TRUE)) {
      expect_distribution(bind_flags("dnorm", log = use_log), x, edges, type)
      for (name in c("pnorm", "plogis")) {
        for (lower in c(TRUE, FALSE)) {
          expect_distribution(bind_flags(name, lower, use_log), x, edges, type)
        }
      }
    }
  }
})

test_that("quantiles are accurate far into the tails", {
  for (type in real_types) {
    p <- c(0.5, runif(300), 10^-runif(200, 0, if (is_single(type)) 37 else 307), 1 - 2^-(1:52))
    edges <- c(0, 0.25, 0.75, 1, 2, NA)
    for (name in c("qnorm", "qlogis")) {
      for (lower in c(TRUE, FALSE)) {
        # R's own error near the median is absolute.
        expect_distribution(bind_flags(name, lower), p, c(edges, -1), type, min_scale = 0.5)
        expect_distribution(
          bind_flags(name, lower, TRUE), log(p), log(edges), type, min_scale = 0.5
        )
      }
    }
  }
})

test_that("qnorm inverts pnorm where the probability itself underflows", {
  skip_without_double()
  z <- -10^seq(0, 18, by = 0.125)
  for (type in real_types) {
    ones <- as_device(rep(1, length(z)), type)
    zeros <- as_device(rep(0, length(z)), type)
    log_p <- as_device(stats::pnorm(z, log.p = TRUE), type)
    recovered <- qnorm(log_p, zeros, ones, log.p = TRUE)
    expect_lt(max(abs(recovered[] / z - 1)), 8 * get_epsilon(type))
  }
})

test_that("any operand may be the one on the device", {
  x <- matrix(rnorm(200), 20, dimnames = list(letters[1:20], NULL))
  expect_base(pnorm(1, x, lower.tail = NA), x = x, .result = "device")
  expect_base(dnorm(x, sd = s), x = x, s = 1:20, .host = "x", .ulps = 32, .result = "device")
  expect_base(plogis(x), x = x + 1i)
  expect_base(plogis(x, "a"), x = x)
})

test_that("host values return the results of stats", {
  for (name in distribution_names) {
    original <- getExportedValue("stats", name)
    expect_identical(formals(name), formals(original))
    arguments <- list(c(a = 1), 0.5, 1)[seq_len(1L + length(get_distribution_forms(name)[[1L]]))]
    if (grepl("binom", name)) arguments[2:3] <- list(3, 0.5)
    expect_identical(do.call(name, arguments), do.call(original, arguments))
  }
  expect_identical(pgamma(1, 2, scale = 3), stats::pgamma(1, 2, scale = 3))
  expect_identical(dnbinom(1, 2, mu = 3), stats::dnbinom(1, 2, mu = 3))
  expect_identical(pt(1, 2, 3, FALSE), stats::pt(1, 2, 3, FALSE))
  expect_error(dgamma(1, 2, rate = 3, scale = 3), "not both")
  expect_error(pt(1), '"df" is missing')
})

test_that("the masks choose a form by the arguments, and fuse", {
  x <- matrix(runif(200), 20, dimnames = list(letters[1:20], NULL))
  k <- stats::rpois(200, 3)
  for (family in c("vcl", "gpu")) {
    expect_base(
      pgamma(x, 2) + dgamma(x, k + 1L, 3) + pgamma(x, 2, scale = 3, lower.tail = FALSE) -
        dnbinom(k, 2, mu = x, log = TRUE) + qexp(x, k >= 0L),
      x = x, k = k, .family = family, .ulps = 64, .result = "device"
    )
  }
  expect_base(pt(x, 1:2), x = x[0, ])
})

test_that("arguments that the device does not support get the result of stats", {
  x <- c(a = 0.2, b = 0.7)
  expect_base(pt(x, 3, ncp = 1), x = x, .ulps = 0)
  expect_base(qchisq(0.5, 3, x, FALSE), x = x, .ulps = 0)
  expect_base(dbeta(x, 1, 2, ncp = 0), x = x, .ulps = 0)
  expect_base(dgamma(x, 2, rate = 2, scale = 0.5), x = x, .ulps = 0)
  expect_base(dgamma(x, 2, rate = 2, scale = 2), x = x)
  expect_base(pnbinom(x, 2, prob = 0.5, mu = 1), x = x)
  expect_base(pnbinom(x, 2), x = x)
  expect_error(gpuFunction(function(x) pt(x, 3, 1)), "'ncp'", class = "gpuR_translation_error")
})

test_that("with_gpu() routes them, whichever operand is long", {
  values <- list(x = runif(1200), k = stats::rpois(1200, 3))
  expect_same_evaluation(values = values, launches = TRUE, expression(
    dbinom(2, 10, x), dbinom(2.5, 10, x), dexp(x, -1), factorial(k), choose(9, k)
  ))
  expect_same_evaluation(values = values, launches = FALSE, expression(
    pt(x, 3, ncp = 1), pt(1, 3), dgamma(x, 2, 2, 2)
  ))
})

test_that("a float result has no intermediate overflow or underflow", {
  expect_float <- function(f, x, m, s) {
    expect_base(f(x, m, s), x = x, m = m, s = s, .type = "float")
  }
  expect_float(bind_flags("dnorm"), c(13, 15, -17, 18) * 2^-120, rep(0, 4), rep(2^-120, 4))
  expect_float(bind_flags("plogis"), c(-88.5, -89), c(0, 0), c(1, 1))
  for (name in c("dnorm", "pnorm", "plogis")) {
    f <- if (name == "dnorm") bind_flags(name, TRUE) else bind_flags(name)
    expect_float(f, c(-3, 2) * 2^126, c(3, -3) * 2^126, c(2, 2) * 2^126)
  }
  for (name in c("qnorm", "qlogis")) expect_float(bind_flags(name), 0.125, 3 * 2^126, 3.5 * 2^126)
})
