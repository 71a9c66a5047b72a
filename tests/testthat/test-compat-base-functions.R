# A gpuR object is a real R matrix, also to code that is unaware of gpuR.

set.seed(1)
A <- make_random_values("double", 100, 4)
v <- make_random_values("double", 100)

test_that("functions with no gpuR method return base R's results", {
  calls <- expression(
    c(is.matrix(X), is.numeric(X), is.numeric(y), dim(X), length(X)), v[y > 0],
    if (y[1:2][-1] > 0) 1 else 2, coef(lm(y ~ X)),
    coef(nls(y ~ a * v, start = list(a = 2), control = list(scaleOffset = 1))),
    coef(glm.fit(X, as.numeric(y > 0), family = binomial())), kmeans(X, A[1:2, ])$cluster,
    data.frame(a = y, X), as.data.frame(X), t.test(y)$p.value, table(y > 0), split(y, 1:2),
    summary(X), summary(y), unique(X), stats::fft(y), stats::pgamma(abs(X), 2),
    array(X, c(10, 10, 4)), matrix(y, 10), format(X), paste(y), cut(y, 3), weighted.mean(y, abs(y)),
    optim(y[1:2], function(p) sum((p - 1)^2))$value, as.list(y), as.array(X), as(X, "matrix"),
    toeplitz(y[1:3]), diffinv(y, xi = 2), kernapply(y, kernel("daniell", 2)),
    barplot(y, plot = FALSE), hclust(dist(X), "average")[1:5],
    capture.output(marginSums(X, 2), symnum(X > 0)), data.frame(y[1:2], y[1:2] > 0, b = 1:4),
    rle(y > 0), embed(y, 2), all.equal(X, A), all.equal(A, X), all.equal(y, v + 1)
  )
  for (call in calls) expect_base(.(call), X = A, y = v, .moves = TRUE, .ulps = 1e4, .scale = 1)
})

test_that("functions that set their own class drop gpuR's class and slots", {
  colnames(A) <- letters[1:4]
  calls <- expression(
    ts(y), ts(X, end = c(2000, 3), deltat = 1 / 4), as.ts(X), acf(X, plot = FALSE)$snames, I(y),
    na.contiguous(X), varimax(X), promax(X), formatC(y, format = "e"), xtfrm(y > 0),
    stack(list(a = y, b = 1:2)), base::all.equal(y, v)
  )
  X <- vclMatrix(A)
  y <- vclVector(v)
  for (call in calls) {
    expect_true(identical(eval(call), eval(call, list(X = A, y = v))), deparse(call))
  }
  expect_silent(lm(v ~ I(y^2)))
  expect_identical(ts(v, end = 9, deltat = 0.5), stats::ts(v, end = 9, deltat = 0.5))
  expect_identical(stack(list(a = 1:2, b = 3)), utils:::stack.default(list(a = 1:2, b = 3)))
})

test_that("values are downloaded once", {
  X <- vclMatrix(A)
  expect_identical(
    measure_counter_delta("downloaded", sum(base::besselJ(abs(A), 1)) + sum(as.double(format(X)))),
    3200
  )
  expect_identical(measure_counter_delta("downloaded", list(format(X), X[1, 2], X[])), 0)
})

test_that("shape and type come from the data, whatever class base R has copied", {
  X <- vclMatrix(round_to_float(abs(A)), type = "float")
  stale <- stats::pgamma(X, 2)
  expect_s4_class(stale, "fvclMatrix")
  expect_identical((stale + 1)[], pgamma(X[], 2) + 1)
  expect_identical(typeof(stale + 1), "double")
  expect_identical(typeof(unserialize(serialize(X, NULL)) + 1), "float")
  y <- vclVector(v)
  expect_identical((base::t.default(y) * 2)[], t(v) * 2)
  expect_equal((stats::fft(y) + 1)[], stats::fft(v) + 1)
  expect_true(all.equal(marginSums(X, 2), marginSums(X[], 2), tolerance = 1e-6))
  storage.mode(y) <- "character"
  expect_identical(y == "a", rep(FALSE, 100))
  attr(X, "address") <- attr(X, ".context_index") <- NULL
  expect_identical((X + X)[], 2 * round_to_float(abs(A)))
})

test_that("a write by R's own C code reaches the device, and no other object", {
  X <- vclMatrix(A)
  Y <- X
  lazy_result <- X + 1
  Y <- .Primitive("[[<-")(unclass(Y), 1, value = 99)
  expect_identical((vclMatrix(Y) * 1)[1], 99)
  expect_identical(X[], A)
  expect_identical(lazy_result[], A + 1)

  # numericDeriv() keeps its pointer, and writes through it between evaluations.
  env <- list2env(list(p = vclVector(c(1, 2))))
  gradient <- attr(numericDeriv(quote(sum(p * p)), "p", env), "gradient")
  expect_equal(as.vector(gradient), c(2, 4), tolerance = 1e-6)
})

test_that("attribute setters keep the data on the device", {
  set_attributes <- function(x) {
    colnames(x) <- letters[1:4]
    rownames(x) <- seq_len(100)
    attr(x, "note") <- 1
    flat <- unname(x)
    dim(flat) <- NULL
    names(flat) <- seq_along(flat)
    row <- flat
    dim(row) <- c(1, 400)
    dimnames(row) <- list("a", NULL)
    list(x + 1, t(x), flat * 2, t(flat), row, drop(row))
  }
  result <- expect_base(set_attributes(x), x = A, .ulps = 0)
  expect_s4_class(result[[3]], "dvclVector")
  expect_s4_class(result[[5]], "dvclMatrix")
  expect_s4_class(result[[6]], "dvclVector")
  expect_base(`dim<-`(x, c(3, 3)), x = A)
  expect_base(`dim<-`(x, c(10, 10, 4)), x = A, .result = "device")
})

test_that("a saved object loads intact, contains host values, and is uploaded once", {
  file <- withr::local_tempfile()
  for (type in all_types) {
    x <- make_random_values(type, 30, 2, special = 0.2)
    colnames(x) <- c("a", "b")
    saveRDS(gpuMatrix(x, type = type), file, version = if (type == "float") 2 else 3)
    loaded <- readRDS(file)
    expect_identical(typeof(loaded), type)
    expect_true(identical(loaded[], x))
    expect_gt(measure_counter_delta("uploaded", t(loaded)), 0)
    gc()
    expect_identical(measure_counter_delta("uploaded", t(loaded)), 0)
    expect_s4_class(t(loaded), "gpuMatrix")
  }
  saveRDS(vclVector(c(1.5, 2)), file)
  printed <- run_in_subprocess(cat(.subset(readRDS(.(file)), 1:2), "gpuR" %in% loadedNamespaces()))
  expect_identical(printed, "1.5 2 FALSE")
})

test_that("an operand of another class receives host values and determines the result", {
  expect_base(as.Date("2020-01-01") + x, x = c(1, 2), .moves = TRUE)
  expect_base(x * ts(1:2), x = c(1, 2), .moves = TRUE)
  expect_base(x + data.frame(a = 1:2), x = c(1, 2), .moves = TRUE)
  expect_base(x + array(1, c(2, 1, 1)), x = c(1, 2), .moves = TRUE)
  expect_base(x == "1", x = c(1, 2))
  expect_base(x + NULL, x = c(1, 2))
  skip_if_not_installed("Matrix")
  S <- Matrix::Diagonal(4, 2)
  expect_equal(S + vclMatrix(A[1:4, ]), S + A[1:4, ])
  expect_equal(vclMatrix(A[1:4, ]) * S, A[1:4, ] * S)
  expect_equal(Matrix::Matrix(vclMatrix(A)), Matrix::Matrix(A))
})

test_that("attaching gpuR, before or after Matrix, changes no result on other objects", {
  skip_if_not_installed("Matrix")
  run_with_packages <- function(packages) {
    run_in_subprocess({
      for (name in .(packages)) suppressMessages(library(name, character.only = TRUE))
      a <- matrix(c(4, 1, 0, 1, 3, 1, 0, 1, 2), 3)
      for (x in list(a, Matrix(a), Matrix(a, sparse = TRUE))) {
        print(list(norm(x), det(x), diag(x), t(x), colSums(x), which(x > 1), solve(x, 1:3)))
        print(list(chol(x), qr.coef(qr(x), 1:3), apply(x, 1, sd), suppressWarnings(rcond(x))))
      }
    })
  }
  expected <- run_with_packages("Matrix")
  expect_identical(expected[2], "[1] 5")
  expect_identical(run_with_packages(c("Matrix", "gpuR")), expected)
  expect_identical(run_with_packages(c("gpuR", "Matrix")), expected)
})

test_that("mixed families return vcl, and float is promoted only by a device double", {
  single <- gpuVector(c(1, 2), type = "float")
  expect_s4_class(single + 0.1, "fgpuVector")
  expect_s4_class(c(0.1, 2) * single, "fgpuVector")
  expect_s4_class(single + vclVector(1:2), "fvclVector")
  expect_s4_class(single + gpuVector(c(1, 2)), "dgpuVector")
  expect_s4_class(single + 1i, "cgpuVector")
})

test_that("options(gpuR.download) reports or forbids only implicit downloads", {
  skip_without_double()
  withr::local_options(gpuR.download = "error")
  y <- vclVector(v)
  expect_error(stats::fft(y), "800 bytes", class = "gpuR_download_error")
  expect_error(y == "a", class = "gpuR_download_error")
  expect_identical(list(y[], as.vector(y), as.numeric(y)), list(v, v, v))
  expect_identical(as.matrix(y), as.matrix(v))
  expect_output(print(y))
  options(gpuR.download = "warn")
  expect_warning(stats::fft(y), class = "gpuR_download_warning")
  expect_silent(stats::fft(y))
})

test_that("print and str download only what they show", {
  X <- vclMatrix(volcano, type = "float")
  synchronize(X)
  expect_identical(measure_counter_delta("downloaded", output <- capture.output(X)), 100)
  expect_identical(output[1], "Source: gpuR Matrix [87 x 61]")
  expect_identical(output[3:8], capture.output(volcano[1:5, 1:5]))
  expect_identical(output[9], "... with 82 more rows and 56 more columns")
  expect_identical(measure_counter_delta("downloaded", output <- capture.output(str(X))), 20)
  expect_identical(output, " fvclMatrix flt [1:87, 1:61] 100 101 102 103 104 ...")
  expect_output(print(gpuVector(precip), n = 2), "Mobile Juneau.*68 more elements")
  expect_output(print(vclMatrix(0, 0, 3)), "[0 x 3]", fixed = TRUE)
})

test_that("a matrix becomes a host vector in one allocation", {
  skip_if_not(capabilities("profmem"))
  host_x <- matrix(as.double(1:2e5), ncol = 2, dimnames = list(NULL, c("a", "b")))
  x <- vclMatrix(host_x)
  for (convert in c(as.vector, as.numeric)) {
    expect_identical(convert(x), convert(host_x))
    log <- withr::local_tempfile()
    utils::Rprofmem(log, threshold = 8 * length(x))
    convert(x)
    utils::Rprofmem(NULL)
    expect_length(grep("^[0-9]", readLines(log)), 1L)
  }
})

test_that("multi-chunk downloads are complete", {
  for (count in c(2^16 + 1, 2^18 + 3, 3.2e6)) {
    x <- as.double(seq_len(count))
    for (type in real_types) expect_identical(vclVector(x, type = type)[], x)
  }
})
