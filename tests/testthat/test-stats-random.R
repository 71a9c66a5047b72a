run_with_seed <- function(code) as_host(withr::with_seed(1, code))

test_that("the generator matches the known-answer vectors of Philox4x32-10", {
  # From the tests of Random123: the counter, the key and the output.
  test_vectors <- list(
    c(0, 0, 0, 0, 0, 0, 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8),
    c(rep(0xffffffff, 6), 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd),
    c(
      0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0,
      0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1
    )
  )
  draw_uniform <- function(type, count, seed) {
    as_host(cpp_draw_random(vclVector(0, type = type), count, FALSE, 0, 1, seed))
  }
  for (test_vector in test_vectors) {
    words <- test_vector[7:10]
    top_bits <- words[c(1, 3)] * 2^20 + words[c(2, 4)] %/% 2^12
    expect_identical(draw_uniform("double", 2, test_vector[1:6]), (top_bits + 0.5) / 2^52)
    expect_identical(draw_uniform("float", 4, test_vector[1:6]), (words %/% 2^9 + 0.5) / 2^23)
  }
  # A later block is the first block of a later counter, through a carry.
  expect_identical(
    draw_uniform("double", 20002, c(2^32 - 1, 1:5))[20001:20002],
    draw_uniform("double", 2, c(9999, 2, 2:5))
  )
})

test_that("set.seed reproduces a draw of any length or shape", {
  for (type in real_types) {
    for (generator in c(gpuRunif, gpuRnorm)) {
      long <- run_with_seed(generator(30001, type = type))
      for (count in c(0, 1, 3, 9002)) {
        expect_identical(run_with_seed(generator(count, type = type)), long[seq_len(count)])
      }
      expect_identical(run_with_seed(generator(dim = c(5, 7), type = type)), matrix(long[1:35], 5))
      expect_false(any(as_host(generator(9, type = type)) == as_host(generator(9, type = type))))
    }
  }
})

test_that("the values follow their distributions, and are independent", {
  withr::local_seed(2)
  count <- 4e5
  is_uniform <- function(bins, bin_count) {
    stats::chisq.test(tabulate(bins + 1, bin_count))$p.value > 1e-4
  }
  for (type in real_types) {
    normal <- as_host(gpuRnorm(count, type = type))
    for (u in list(as_host(gpuRunif(count, type = type)), stats::pnorm(normal))) {
      expect_true(all(u > 0 & u < 1))
      expect_true(is_uniform(floor(u * 1000), 1000))
      expect_true(is_uniform(floor(u * 2^16) %% 256, 256))
      for (lag in 1:4) {
        windows <- matrix(floor(u[seq_len(count - count %% (lag + 1))] * 16), lag + 1)
        expect_true(is_uniform(windows[1, ] * 16 + windows[lag + 1, ], 256))
      }
    }
    expect_gt(stats::binom.test(sum(abs(normal) > 3.5), count, 2 * pnorm(-3.5))$p.value, 1e-4)
  }
})

test_that("parameters shift and scale the values, and are recycled", {
  skip_without_device()
  u <- run_with_seed(gpuRunif(7))
  z <- run_with_seed(gpuRnorm(7))
  expect_identical(run_with_seed(gpuRunif(7, -2, 3)), -2 + 5 * u)
  expect_identical(run_with_seed(gpuRnorm(7, 10, 0.5)), 10 + 0.5 * z)
  low <- rep_len(1:2, 7)
  expect_identical(run_with_seed(gpuRunif(7, 1:2, 5:7)), low + (rep_len(5:7, 7) - low) * u)
  expect_identical(
    run_with_seed(gpuRunif(7, vclVector(1:2), 5:7)), low + (rep_len(5:7, 7) - low) * u
  )
  expect_identical(run_with_seed(gpuRnorm(7, vclVector(1:9), 1:2)), 1:7 + low * z)
  expect_identical(run_with_seed(gpuRnorm(letters[1:7])), z)
  expect_s4_class(gpuRnorm(2, vclVector(c(1, 2)), type = "float"), "fvclVector")
  withr::local_options(gpuR.default.type = "float")
  expect_s4_class(gpuRunif(dim = c(2, 2), ctx_id = currentContext()), "fvclMatrix")
})

test_that("invalid parameters produce NaN, and invalid arguments raise an error", {
  skip_without_device()
  expect_warning(x <- gpuRunif(4, c(0, 2, NA, -Inf), 1), "NAs produced")
  expect_identical(is.na(as_host(x)), c(FALSE, TRUE, TRUE, TRUE))
  expect_warning(x <- gpuRnorm(3, sd = vclVector(c(0, -1, Inf))), "NAs produced")
  expect_identical(as_host(x), c(0, NaN, NaN))
  expect_warning(gpuRnorm(1, numeric()), "NAs produced")
  expect_error(gpuRunif(), class = "gpuR_argument_error")
  expect_error(gpuRunif(-1), class = "gpuR_argument_error")
  expect_error(gpuRunif(dim = c(2, NA)), class = "gpuR_argument_error")
  expect_error(gpuRunif(5, dim = c(2, 2)), class = "gpuR_shape_error")
  expect_error(gpuRunif(2, type = "integer"), class = "gpuR_type_error")
  expect_error(gpuRnorm(2, "a"), "'mean' must be numeric", class = "gpuR_type_error")
  expect_error(gpuRnorm(2, ctx_id = 999), class = "gpuR_context_error")
  expect_error(gpuRnorm(2^50), class = "gpuR_out_of_memory")
})

test_that("gpuRandom() applies a quantile function to the uniform values", {
  u <- run_with_seed(gpuRunif(300))
  expect_draw <- function(code, expected) {
    expect_equal(run_with_seed(code), expected, tolerance = 1e-12)
  }
  expect_draw(gpuRandom(300, "gamma", 1:3, scale = 2), stats::qgamma(u, 1:3, scale = 2))
  expect_draw(gpuRandom(20, "pois", vclVector(1:30)), stats::qpois(u[1:20], 1:20))
  expect_draw(gpuRandom(dim = c(20, 15), distribution = "exp"), matrix(stats::qexp(u), 20))
  expect_draw(gpuRandom(0, "binom", 3, 0.5), numeric())
  # R's qf() would take one of these degrees of freedom as infinite.
  expect_draw(stats::pf(as_host(gpuRandom(300, "f", 1e6, 1e6)), 1e6, 1e6) > 0.9, u > 0.9)
  expect_s4_class(gpuRandom(2, "exp", vclVector(c(1, 2)), type = "float"), "fvclVector")
  expect_warning(x <- as_host(gpuRandom(2, "exp", -1)), "NaNs produced")
  expect_identical(x, c(NaN, NaN))
})

test_that("gpuRandom() matches parameters as R does, and rejects others", {
  expect_identical(match_random_parameters("gamma", list(2)), list(shape = 2, rate = 1))
  expect_identical(match_random_parameters("nbinom", list(mu = 1, 2)), list(size = 2, mu = 1))
  expect_identical(match_random_parameters("weibull", list(sh = 2)), list(shape = 2, scale = 1))
  invalid_calls <- expression(
    gpuRandom(2), gpuRandom(2, "cauchy"), gpuRandom(2, c("t", "f"), 1), gpuRandom(2, "t"),
    gpuRandom(2, "t", 1, ncp = 1), gpuRandom(2, "pois", 1, 2), gpuRandom(2, "exp", log.p = TRUE),
    gpuRandom(2, "gamma", 1, rate = 1, scale = 1), gpuRandom(-1, "exp")
  )
  for (call in invalid_calls) expect_error(eval(call), class = "gpuR_argument_error", label = call)
  expect_error(gpuRandom(2, "t", "a"), "'df' must be numeric", class = "gpuR_type_error")
})
