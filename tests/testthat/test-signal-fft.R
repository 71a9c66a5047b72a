# Each length builds its own kernels, so the tests share a few.
withr::local_seed(1)

make_random_array <- function(type, extents) array(make_random_values(type, prod(extents)), extents)

expect_transform <- function(.code, ...) {
  eval.parent(substitute(
    expect_base(.code, ..., .ulps = 32, .scale = "largest", .result = "device")
  ))
}

test_that("fft() has base R's values for every radix, in both directions", {
  for (n in c(11 * 9 * 7, 14 * 13 * 6, 16 * 15 * 10, 12 * 2)) {
    z <- make_random_values("dcomplex", n)
    expect_transform(fft(z), z = z)
    expect_transform(fft(z, inverse = TRUE), z = z, .family = "gpu")
  }
  expect_transform(fft(z), z = make_random_values("float", 40), .type = "float")
})

test_that("the twiddle factors are accurate to a few ulps", {
  n <- 16 * 15 * 10
  turns <- ((seq_len(n) - 1) * 7) %% n / n
  roots <- fft(vclVector(replace(complex(n), 8, 1)))[]
  expect_lt(max(Mod(roots - cospi(2 * turns) + 1i * sinpi(2 * turns))), 8 * .Machine$double.eps)
})

test_that("a long real series takes several passes, alone or as a column", {
  x <- make_random_values("double", 8192, 3)
  expect_transform(fft(x), x = x[, 1])
  expect_transform(mvfft(x, inverse = TRUE), x = x)
  x[5, 2] <- NA
  expect_identical(colSums(is.na(mvfft(vclMatrix(x))[])), c(0, 8192, 0))
})

test_that("fft() transforms every dimension of an array", {
  for (extents in list(c(45, 4), c(45, 1, 3, 4), c(45, 4, 3, 4), c(45, 3, 4, 3, 4))) {
    x <- make_random_array("double", extents)
    expect_transform(fft(x), x = x)
    expect_transform(fft(x, TRUE), x = x)
  }
})

test_that("a length with a large prime factor is transformed", {
  expect_transform(fft(z), z = make_random_values("dcomplex", 17))
  expect_transform(mvfft(z, inverse = TRUE), z = make_random_values("dcomplex", 19, 3))
  expect_transform(fft(z), z = make_random_values("dcomplex", 24, 17))
})

test_that("types, attributes and degenerate shapes are base R's", {
  x <- matrix(rnorm(180), 45, dimnames = list(NULL, letters[1:4]))
  expect_transform(fft(x), x = structure(x, unit = "V"))
  expect_transform(mvfft(x, NA), x = x)
  expect_transform(fft(x), x = stats::setNames(1:4 > 2, letters[1:4]))
  expect_transform(mvfft(x), x = x[1, , drop = FALSE])
  expect_base(fft(x), x = 2L)
  expect_base(fft(x), x = numeric())
  expect_base(mvfft(x), x = x[, 0])
  expect_error(mvfft(vclVector(1:4)), "series required", class = "gpuR_shape_error")
  expect_identical(fft(x), stats::fft(x))
})

test_that("convolve() has base R's values for each type", {
  x <- rnorm(13)
  for (y in list(rnorm(12), rnorm(9))) {
    for (type in c("open", "filter")) {
      expect_transform(convolve(x, y, type = .(type)), x = x, y = y, .host = "y")
    }
  }
  expect_transform(convolve(x, y, FALSE, "open"), x = x, y = rnorm(12), .host = "x")
  x <- stats::setNames(rnorm(24), letters[1:24])
  expect_transform(convolve(x, y), x = x, y = rnorm(24))
  expect_transform(convolve(x, y, conj = FALSE), x = x, y = make_random_values("dcomplex", 24))
  expect_transform(convolve(x, y, type = "filter"), x = x, y = 2)
  expect_base(convolve(x, y), x = x, y = 1:3)
  expect_base(convolve(x, x, type = "closed"), x = x)
})
