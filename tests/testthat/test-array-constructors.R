constructors <- list(
  gpuMatrix = gpuMatrix, vclMatrix = vclMatrix, gpuVector = gpuVector, vclVector = vclVector
)

test_that("every family stores every type bitwise, and distinguishes NA from NaN", {
  set.seed(1)
  prefixes <- stats::setNames(c("l", "i", "f", "d", "c", "z"), all_types)
  for (family in names(constructors)) {
    for (type in all_types) {
      for (rows in c(0, 1, 41)) {
        x <- make_random_values(type, rows, 1, special = 0.4)
        if (endsWith(family, "Vector")) dim(x) <- NULL
        device_x <- constructors[[family]](x, type = type)
        expect_s4_class(device_x, paste0(prefixes[[type]], family))
        expect_identical(typeof(device_x), type)
        expect_true(identical(device_x[], x))
      }
    }
  }
})

test_that("large transfers are exact in both precisions", {
  set.seed(2)
  for (type in c("integer", "float", "dcomplex")) {
    x <- make_random_values(type, 1500007, special = 0.01)
    expect_true(identical(vclVector(x, type = type)[], x))
  }
})

test_that("the default type is that of the data, unless the option requests float", {
  get_types <- function() {
    vapply(list(TRUE, 1L, 1, 1i), function(x) typeof(vclMatrix(x, 2, 2)), "")
  }
  expect_identical(get_types(), c("logical", "integer", "double", "dcomplex"))
  withr::local_options(gpuR.default.type = "float")
  expect_identical(get_types(), c("logical", "integer", "float", "fcomplex"))
  options(gpuR.default.type = "half")
  expect_error(vclVector(1), "gpuR.default.type", class = "gpuR_argument_error")
})

test_that("objects convert between types and families as R converts values", {
  skip_without_double()
  x <- c(-2.5, 0, 1, NA, NaN, 3e9, Inf)
  modes <- c(logical = "logical", integer = "integer", double = "double", dcomplex = "complex")
  for (from in names(modes)) {
    for (to in setdiff(names(modes), if (from == "dcomplex") c("integer", "double"))) {
      values <- suppressWarnings(as.vector(x, modes[[from]]))
      expected_warnings <- collect_warnings(expected <- as.vector(values, modes[[to]]))
      converted <- gpuMatrix(vclVector(values), type = to)
      expect_identical(collect_warnings(actual <- converted[]), expected_warnings)
      expect_null(find_mismatch(actual, matrix(expected), 1e-16, 0))
    }
  }
  narrowed <- vclVector(vclVector(x), type = "float")
  expect_true(identical(vclVector(narrowed, type = "double")[], round_to_float(x)))
  expect_identical(measure_counter_delta("uploaded", gpuMatrix(narrowed)), 0)
})

test_that("vectors and scalars fill a matrix as in matrix()", {
  expect_same_matrix <- function(...) expect_identical(vclMatrix(...)[], matrix(...))
  expect_same_matrix(1:6)
  expect_same_matrix(1:6, 2)
  expect_same_matrix(1:6, ncol = 2)
  expect_same_matrix(1:3, 3, 4)
  expect_same_matrix(1:6, 4, 3, byrow = TRUE)
  expect_same_matrix(2.5, 3, 2)
  expect_same_matrix(NA, 2, 2)
  expect_same_matrix(0, 0, 3)
  expect_same_matrix(1:4, 2, dimnames = list(c("a", "b"), NULL))
  expect_same_matrix(volcano, 61, 87)
  expect_identical(vclMatrix(nrow = 2, ncol = 3)[], matrix(0, 2, 3))
  expect_identical(vclVector(length = 3, type = "integer")[], integer(3))
  expect_identical(gpuVector(7L, 3)[], rep(7L, 3))
  expect_identical(vclVector(volcano)[], as.vector(volcano))
  expect_identical(measure_counter_delta("uploaded", vclMatrix(1, 100, 100)), 0)
})

test_that("data frames, tables and time series convert to plain values with their names", {
  expect_identical(vclMatrix(mtcars)[], as.matrix(mtcars))
  mixed <- data.frame(a = c(1L, NA), b = c(TRUE, FALSE), c = c(0.5, 2))
  expect_identical(gpuMatrix(mixed)[], as.matrix(mixed))
  expect_identical(vclVector(precip)[], precip)
  expect_identical(vclMatrix(c(a = 1, b = 2))[], as.matrix(c(a = 1, b = 2)))
  counts <- table(cyl = mtcars$cyl, am = mtcars$am)
  expect_identical(vclMatrix(counts)[], unclass(counts))
  expect_identical(vclVector(table(c("a", "b", "a")))[], c(a = 2L, b = 1L))
  expect_identical(vclVector(Nile)[], as.vector(Nile))
  skip_if_not_installed("tibble")
  expect_identical(vclMatrix(tibble::as_tibble(mixed))[], as.matrix(mixed))
  skip_if_not_installed("Matrix")
  expect_identical(unname(vclMatrix(Matrix::Diagonal(3))[]), diag(3))
})

test_that("invalid input raises a classed error that names its cause", {
  skip_without_device()
  expect_error(vclMatrix(iris), "column 'Species'", class = "gpuR_type_error")
  for (data in list(letters, list(1), NULL, factor(1:2), Sys.Date(), mean)) {
    expect_error(vclMatrix(data), class = "gpuR_type_error")
    expect_error(gpuVector(data), class = "gpuR_type_error")
  }
  expect_error(vclMatrix(1, type = "half"), "must be one of", class = "gpuR_type_error")
  expect_error(vclMatrix(1i, type = "double"), "imaginary", class = "gpuR_type_error")
  expect_error(vclMatrix(1:5, 2, 2), class = "gpuR_shape_error")
  expect_error(vclVector(1:5, 3), class = "gpuR_shape_error")
  expect_error(vclMatrix(1:4, 2, dimnames = list(1:3, NULL)), class = "gpuR_shape_error")
  for (rows in list(-1, "a", 1:2, NaN, 2^31)) {
    expect_error(vclMatrix(0, rows, 1), "nrow", class = "gpuR_argument_error")
  }
  expect_error(vclMatrix(1, ctx = 1), "unused", class = "gpuR_argument_error")
  for (id in c(0, 99)) expect_error(vclMatrix(1, ctx_id = id), class = "gpuR_context_error")
  error <- expect_error(vclMatrix(0, 1e6, 1e6), "8 TB", class = "gpuR_out_of_memory")
  expect_identical(conditionCall(error), quote(vclMatrix(0, 1e6, 1e6)))
  expect_error(vclMatrix(0i, 2e9, 2e9), class = "gpuR_out_of_memory")
})

test_that("lengths beyond 2^31 work", {
  skip_if_not(nzchar(Sys.getenv("GPUR_TEST_LARGE")), "needs 9 GB; set GPUR_TEST_LARGE")
  count <- 2^31 + 1000
  x <- vclVector(1:8, count)
  synchronize(x)
  expect_identical(length(x), count)
  expect_identical(sum(x), 4.5 * count)
  x[count - 1] <- 100L
  expect_identical(x[count - 2:0][], c(6L, 100L, 8L))
  expect_identical(which.max(x), count - 1)
  dim(x) <- c(8, count / 8)
  expect_identical(rowSums(t(t(x)))[][8], count)
  expect_identical(t(x)[count / 8, 7], 100L)
})

test_that("an array of rank 3 or more becomes a matrix only with a new shape", {
  x <- array(1:24 + 0, 2:4)
  for (convert in list(vclMatrix, gpuMatrix, as.gpuMatrix)) {
    expect_error(convert(x), "rank 3 \\(2 x 3 x 4\\)", class = "gpuR_shape_error")
    expect_identical(convert(x, nrow = 6)[], matrix(x, nrow = 6))
    expect_identical(convert(x, ncol = 12)[], matrix(x, ncol = 12))
  }
  expect_error(vclMatrix(Titanic), "rank 4", class = "gpuR_shape_error")
  expect_error(gpuSparse(x), class = "gpuR_shape_error")
  expect_identical(as.vclVector(x)[], as.vector(x))
})
