# A matrix that only dim(), dimnames() and `[` can read. Its state records the reads.
new_external <- function(values) {
  state <- list2env(list(values = values, read_count = 0, max_length = 0, is_deleted = FALSE))
  structure(list(state = state), class = "gpuRTestExternal")
}
.S3method("dim", "gpuRTestExternal", function(x) dim(x$state$values))
.S3method("dimnames", "gpuRTestExternal", function(x) dimnames(x$state$values))
.S3method("as.matrix", "gpuRTestExternal", function(x, ...) x$state$values)
.S3method("[", "gpuRTestExternal", function(x, i, j) {
  state <- x$state
  if (state$is_deleted) stop("no such file")
  state$read_count <- state$read_count + length(i) * length(j)
  state$max_length <- max(state$max_length, length(i) * length(j))
  state$values[i, j]
})

make_genotypes <- function(row_count = 210, column_count = 333) {
  values <- matrix(rbinom(row_count * column_count, 2, 0.4), row_count)
  replace(values, sample(length(values), 500), NA)
}

standardize_genotypes <- function(x) {
  z <- scale(x)
  z[is.na(z)] <- 0
  z
}

expect_external <- function(f, x, values) {
  expect_equal(as_host(f(x)), f(values), tolerance = 1e-12, label = deparse1(body(f)))
}

test_that("small integers of each real type take one byte, and other values their type", {
  skip_without_double()
  genotypes <- make_genotypes()
  dimnames(genotypes) <- list(NULL, paste0("snp", seq_len(ncol(genotypes))))
  set_last <- function(value) replace(genotypes, length(genotypes), value)
  expect_storage <- function(values, element_bytes, type = NULL, construct = gpuMatrix) {
    gpuRelease()
    used <- gpuStats()$used
    x <- construct(new_external(values), type = type)
    expect_true(identical(x[], values, num.eq = FALSE))
    expect_equal(gpuStats()$used - used, element_bytes * length(values), tolerance = 0.2)
  }
  expect_storage(set_last(-127L), 1)
  expect_storage(genotypes > 0, 1, construct = vclMatrix)
  expect_storage(set_last(127), 1, "float")
  for (value in list(128L, -128L)) expect_storage(set_last(value), 4)
  for (value in c(0.5, -0, NaN, Inf)) expect_storage(set_last(value), 4, "float")
  expect_storage(genotypes * 1i, 8, "fcomplex")
})

test_that("products, reductions, scale() and subscripts do not widen one-byte storage", {
  skip_without_double()
  values <- make_genotypes()
  source <- new_external(values)
  gpuRelease()
  used <- gpuStats()$used
  x <- gpuMatrix(source)
  expect_identical(source$state$read_count, length(values) + 1)
  source$state$is_deleted <- TRUE
  z <- standardize_genotypes(x)
  synchronize(z)
  expected <- standardize_genotypes(values)
  vector <- seq_len(ncol(values)) / 8
  expect_external(function(z) tcrossprod(z), z, expected)
  expect_external(function(z) z[c(7, NA, 2), c(300, 1)], z, expected)
  expect_external(function(x) colSums(x, na.rm = TRUE), x, values)
  if (are_long_tests_enabled()) {
    for (f in list(
      function(z) z %*% t(z), function(z) z %*% vector, function(z) rowSums(z^2),
      function(z) z[5, 6], function(z) is.na(z)[c(1, 1e6)], function(z) z[]
    )) {
      expect_external(f, z, expected)
    }
    expect_external(function(x) t(x[, -3]), x, values)
  }
  gpuRelease()
  expect_lt(gpuStats()$used - used, 1.5 * length(values))

  x[2, 3] <- 1000L
  expect_identical(x[], replace(values, cbind(2, 3), 1000L))
  expect_external(function(z) z[], z, expected)
})

test_that("a matrix that exceeds the device is read from its source in each pass", {
  skip_without_double()
  values <- make_genotypes(20, 20000)
  source <- new_external(values)
  local_free_memory(5e5)
  x <- gpuMatrix(source)
  expect_identical(source$state$read_count, 1)
  if (are_long_tests_enabled()) {
    expect_external(function(x) tcrossprod(standardize_genotypes(x)), x, values)
    expect_external(function(x) colSums(t(x), na.rm = TRUE), x, values)
    expect_external(function(x) x[seq(1, 4e5, 997)], x, values)
  }
  expect_external(function(x) rowSums(x, na.rm = TRUE), x, values)
  expect_external(function(x) x[c(3, NA, 1), c(19999, 4, 4)], x, values)
  expect_external(function(x) x[7, 12345], x, values)
  expect_lte(source$state$max_length, length(values) / 4)
  expect_error(vclMatrix(new_external(values + 0.5)), class = "gpuR_out_of_memory")

  source$state$is_deleted <- TRUE
  expect_error(rowSums(x), "no such file", class = "gpuR_file_error")
  expect_error(serialize(x, NULL), class = "gpuR_file_error")
  source$state$is_deleted <- FALSE
  saved <- serialize(x, NULL)
  source$state$is_deleted <- TRUE
  expect_identical(unserialize(saved)[], values)
})

test_that("blocks that are not whole columns are assembled in order", {
  values <- matrix(c(1:59, NA), 6)
  for (offset in c(0L, 100L)) {
    read_block <- gpuR:::make_block_reader(new_external(values + offset), "integer", FALSE)
    x <- gpuR:::cpp_load_matrix(read_block, c(6, 10), c(4, 3), gpuVector(0L), TRUE)
    expect_identical(gpuR:::to_host(x), c(values + offset))
  }
})

test_that("an external matrix takes the constructors' other arguments, and is validated", {
  values <- matrix(c(1.5, 2:6), 2)
  expect_identical(gpuMatrix(new_external(values), type = "integer")[], matrix(1:6, 2))
  expect_identical(vclMatrix(new_external(values), nrow = 3)[], matrix(values, 3))
  expect_identical(gpuArray(new_external(values[1, , drop = FALSE]))[], values[1, , drop = FALSE])
  expect_identical(gpuMatrix(new_external(values[0, ]))[], values[0, ])
  expect_error(gpuMatrix(new_external(matrix("a"))), class = "gpuR_type_error")

  .S3method("dim", "gpuRTestInvalid", function(x) c(2L, 3L))
  .S3method("dimnames", "gpuRTestInvalid", function(x) NULL)
  .S3method("[", "gpuRTestInvalid", function(x, i, j) if (length(i) == 1L) 1L else x$block)
  new_invalid <- function(block) structure(list(block = block), class = "gpuRTestInvalid")
  expect_error(gpuMatrix(new_invalid(t(values))), "3 x 2", class = "gpuR_file_error")
  expect_error(gpuMatrix(new_invalid(values)), "Pass 'type'", class = "gpuR_type_error")
})
