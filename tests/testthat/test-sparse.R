skip_without_sparse()

test_that("every class of Matrix survives a round trip to the device", {
  withr::local_seed(1)
  general <- make_sparse_with_row_lengths(c(2, 0, 5, 1, 3), 5)
  dimnames(general) <- list(from = letters[1:5], to = LETTERS[1:5])
  unit <- Matrix::diagN2U(Matrix::triu(general, 1) + Matrix::Diagonal(5))
  file <- withr::local_tempfile()
  Matrix::writeMM(Matrix::forceSymmetric(general), file)
  compressed <- list(
    general, general[, 1:3], Matrix::forceSymmetric(general, "L"), Matrix::tril(general), unit,
    general > 0, as(general, "nMatrix"), as(Matrix::forceSymmetric(general), "nMatrix")
  )
  matrices <- c(
    compressed, lapply(compressed, as, "RsparseMatrix"), lapply(compressed, as, "TsparseMatrix"),
    Matrix::Diagonal(4), Matrix::Diagonal(x = c(2, 0, NA)), as(c(2L, 3L, 1L), "pMatrix"),
    Matrix::readMM(file), Matrix::Matrix(1:6, 2), general[0, ], general[, 0],
    Matrix::spMatrix(2, 2, c(1, 1), c(2, 2), c(3, 4)), Matrix::spMatrix(3, 2)
  )
  for (host in matrices) {
    a <- gpuSparse(host)
    downloaded <- as(a, "CsparseMatrix")
    expect_s4_class(downloaded, "dgCMatrix")
    expect_matrix(downloaded, host)
    expect_sparse(a, host)
    expect_matrix(a %*% seq_len(ncol(a)), as.matrix(host) %*% seq_len(ncol(a)))
  }
  for (class in c("dgCMatrix", "CsparseMatrix", "RsparseMatrix", "TsparseMatrix", "Matrix")) {
    expect_identical(as(gpuSparse(general), class), as(general, class))
  }
})

test_that("dense matrices lose only their zeros", {
  host <- matrix(c(0, 1, NA, 0, 0, 0, NaN, -Inf, 0), 3, dimnames = list(NULL, c("a", "b", "c")))
  for (x in list(host, vclMatrix(host), as.data.frame(host))) {
    a <- gpuSparse(x)
    expect_identical(as.matrix(a), host)
    expect_length(a@values, 4L)
  }
  expect_identical(as(gpuSparse(diag(2) > 0), "matrix"), diag(2))
  expect_identical(as.matrix(gpuSparse(matrix(0L, 2, 3))), matrix(0, 2, 3))
  expect_identical(typeof(gpuSparse(gpuSparse(host, "float"))), "float")
  expect_identical(withr::with_options(
    list(gpuR.default.type = "float"), typeof(gpuSparse(host > 0))
  ), "float")
  for (invalid in list(matrix("a"), matrix(1i), list(1), NULL)) {
    expect_error(gpuSparse(invalid), class = "gpuR_type_error")
  }
  expect_error(gpuSparse(host, "integer"), class = "gpuR_type_error")
  expect_error(gpuSparse(1:3), class = "gpuR_shape_error")
})

test_that("products are exact for rows of any lengths", {
  withr::local_seed(2)
  patterns <- list(
    power_law = pmin(floor(1 / stats::runif(3000)^1.3), 20000),
    one_dense_row = c(rep(0, 9000), 20000, rep(0, 9000)),
    every_length = c(0:70, 250:260, 510:515, 2040:2050),
    long = rep(9001, 3)
  )
  for (lengths in patterns) {
    host <- make_sparse_with_row_lengths(lengths, 20000)
    for (type in real_types) {
      a <- gpuSparse(host, type)
      for (cols in c(1, 3, 11)) {
        x <- make_integer_matrix(ncol(a), cols)
        y <- make_integer_matrix(nrow(a), cols)
        expect_matrix(a %*% x, host %*% x)
        expect_matrix(crossprod(a, y), Matrix::crossprod(host, y))
        expect_matrix(t(y) %*% a, t(y) %*% host)
      }
      expect_identical(typeof(a %*% x), type)
    }
  }
})

test_that("products follow base R's rules for shapes and names", {
  withr::local_seed(3)
  named <- make_integer_matrix(3, 4)
  dimnames(named) <- list(r = letters[1:3], c = LETTERS[1:4])
  others <- list(1:3, c(1, 2, 3, 4), 2, t(named), named, matrix(0, 4, 0), matrix(TRUE, 1, 3))
  get_result <- function(code) tryCatch(as_host(code), error = function(error) "error")
  for (dense in list(named, matrix(1:3 + 0, 1), matrix(1:4 + 0), matrix(0, 0, 3))) {
    a <- gpuSparse(dense)
    for (f in list(`%*%`, crossprod, tcrossprod)) {
      for (other in others) {
        expect_identical(get_result(f(a, other)), get_result(f(dense, other)))
        expect_identical(get_result(f(as_device(other), a)), get_result(f(other, dense)))
      }
    }
  }
  a <- gpuSparse(named)
  expect_error(a %*% 1:3, "3 x 4 and a vector of length 3", class = "gpuR_shape_error")
  expect_error(a %*% rep(1i, 4), class = "gpuR_type_error")
  expect_error(letters[1:3] %*% a, class = "gpuR_type_error")
  expect_matrix(a %*% Matrix::Matrix(t(named), sparse = FALSE), named %*% t(named))
  expect_identical(typeof(gpuSparse(named, "float") %*% vclVector(1, 4)), "double")
  expect_matrix(gpuSparse(diag(c(1, 0, 2))) %*% c(NA, Inf, 1), cbind(c(NA, 0, 2)))
})

test_that("real matrices give Matrix's results, the same each time, with no transfers", {
  withr::local_seed(4)
  for (host in list(
    load_matrix_dataset("KNex")$mm, load_matrix_dataset("USCounties"),
    load_matrix_dataset("wrld_1deg")
  )) {
    a <- gpuSparse(host)
    x <- vclVector(stats::rnorm(ncol(a)))
    y <- a %*% x
    expect_matrix(y, host %*% x[], 1e-14)
    expect_matrix(crossprod(a, y), Matrix::crossprod(host, y[]), 1e-14)
    expect_matrix(colMeans(a), Matrix::colMeans(host), 1e-14)
    expect_identical(crossprod(gpuSparse(host), y)[], crossprod(a, y)[])
    for (counter in c("uploaded", "downloaded")) {
      expect_identical(measure_counter_delta(counter, crossprod(t(t(a)) * 2, a %*% x)), 0)
    }
    expect_lte(measure_counter_delta("launched", crossprod(a, a %*% x)), 4)
  }
})

test_that("operations that preserve zeros stay sparse", {
  withr::local_seed(5)
  host <- make_sparse_with_row_lengths(c(2, 0, 4, 1, 3, 2), 4) / 4
  rownames(host) <- letters[1:6]
  dense <- as.matrix(host)
  v <- c(1, 2, -4, 8, 0.5, 2)
  weights <- make_integer_matrix(6, 4)
  calls <- expression(
    -x, x * 2, 3L * x, x / 4, x^2, x > 0, x * v, v * x, x / vclVector(v)[], x * c(1, -1),
    x * weights, t(t(x) * 1:4), abs(x), round(x), round(x, 1), x + x, x * (x - 2 * x), is.na(x),
    sweep(x, 1, v, "/"), sweep(x, 2, 1:4, "*")
  )
  for (a in list(gpuSparse(host), gpuSparse(as(host, "RsparseMatrix")))) {
    for (call in calls) expect_sparse(eval(call, list(x = a)), eval(call, list(x = dense)))
    expect_sparse(expect_silent(vclVector(v) * a), dense * v)
    expect_sparse(log1p(a), log1p(dense), 1e-15)
    expect_sparse(a - gpuSparse(host), 0 * dense)
  }
  expect_identical(typeof(gpuSparse(host, "float") * 2), "float")
  expect_true(all.equal(gpuSparse(host / 3, "float"), a / 3))
  expect_false(isTRUE(all.equal(a, host * 1.01)))
  expect_error(a * 1:5, class = "gpuR_shape_error")
  expect_error(a * t(weights), class = "gpuR_shape_error")
  expect_error(a * "2", class = "gpuR_type_error")
})

test_that("a matrix converts to a dense one", {
  a <- gpuSparse(diag(c(1, 2, 3)))
  expect_identical(vclVector(a)[], c(diag(c(1, 2, 3))))
  expect_identical(lapply(list(a), as.matrix)[[1L]], diag(c(1, 2, 3)))
  wide <- matrix(c(0, 1, 2, 0, 0, 3), 2, dimnames = list(c("a", "b"), NULL))
  expect_identical(vclMatrix(gpuSparse(wide))[], wide)
  expect_identical(vclMatrix(t(gpuSparse(wide)))[], t(wide))
})

test_that("sums, means and the diagonal are base R's", {
  dense <- matrix(c(1, 0, NA, 0, 0, 0, 2, -3, 4, 0, 0, 5), 3, dimnames = list(1:3, 1:4))
  for (x in list(dense, t(dense), matrix(0, 2, 2), matrix(0, 0, 2), matrix(1:4 + 0, 2))) {
    a <- gpuSparse(x)
    for (f in list(rowSums, colSums, rowMeans, colMeans, sum, mean)) {
      for (na.rm in c(FALSE, TRUE)) expect_equal(as_host(f(a, na.rm = na.rm)), f(x, na.rm = na.rm))
    }
    expect_identical(as_host(diag(a)), diag(x))
    expect_identical(range(a, 3, na.rm = TRUE), range(x, 3, na.rm = TRUE))
    expect_identical(anyNA(a), anyNA(x))
    expect_identical(list(dim(a), length(a), dimnames(a)), list(dim(x), length(x), dimnames(x)))
  }
  colnames(a) <- c("a", "b")
  expect_named(colSums(a), c("a", "b"))
  expect_error(rownames(a) <- "a", class = "gpuR_shape_error")
})

test_that("printing a large matrix downloads only its top left block", {
  a <- gpuSparse(Matrix::sparseMatrix(c(1, 2, 1e5), c(2, 1, 9e4), x = c(1.5, 2, 3)))
  expect_lt(measure_counter_delta("downloaded", output <- capture.output(print(a))), 200)
  expect_identical(output[1L], "Source: gpuR sparse matrix [100000 x 90000], 3 stored")
  expect_match(output[4L], "^\\[1,\\] +\\. +1.5 +\\.")
  expect_match(output[12L], "99992 more rows and 89992 more columns")
  expect_output(print(gpuSparse(matrix(0, 0, 0))), "0 stored")
})

test_that("modified slots are rejected or used, and never read out of bounds", {
  host <- Matrix::sparseMatrix(c(1, 3, 2), c(1, 1, 3), x = c(1, 2, 3))
  a <- gpuSparse(host)
  expect_matrix(a %*% 1:3, host %*% 1:3)
  changes <- list(
    indices = c(0L, 3L, 1L), indices = c(2L, 0L, 1L), indices = c(0L, NA, 1L), indices = 1:2,
    indices = c(0, 2, 1), indices = "a", starts = c(0L, 2L, 1L, 3L), starts = c(1L, 2L, 2L, 3L),
    starts = c(0L, 2L, 2L, 9L), starts = c(0L, NA, 2L, 3L), starts = 0L, values = c(1, 2),
    values = 1:3 * 1i, Dim = c(2L, 3L), Dim = c(3L, -1L), Dim = 3L, by_rows = NA,
    Dimnames = list("a", NULL), Dimnames = list()
  )
  for (k in seq_along(changes)) {
    damaged <- a
    attr(damaged, names(changes)[k]) <- changes[[k]]
    for (f in list(colSums, diag, as.matrix, function(x) gpuCG(list(a, x), 1:3))) {
      expect_error(f(damaged), class = "gpuR_error")
    }
    expect_error(damaged %*% 1:3, "damaged", class = "gpuR_argument_error")
  }
  changed <- a
  changed@values[2] <- 7
  changed@indices[3] <- 0L
  expect_matrix(changed %*% 1:3, cbind(c(10, 0, 7)))
  expect_matrix(a %*% 1:3, host %*% 1:3)
  attr(host, "i") <- c(0L, 5L, 1L)
  expect_error(gpuSparse(host), "damaged", class = "gpuR_argument_error")
})

test_that("saved matrices open in a new process, in either order of attaching Matrix", {
  skip_on_cran()
  dense <- matrix(c(1, 0, NA, 0, 0.5, 2), 2, dimnames = list(c("a", "b"), NULL))
  a <- gpuSparse(dense)
  synchronize(a %*% 1:3)
  files <- c(withr::local_tempfile(), normalizePath(test_path("fixtures", "sparse-3.0.0.rds")))
  saveRDS(list(double = a, float = t(gpuSparse(t(dense), "float"))), files[1L])
  for (packages in list(c("gpuR", "Matrix"), c("Matrix", "gpuR"))) {
    output <- run_in_subprocess({
      for (name in .(packages)) {
        suppressWarnings(library(name, character.only = TRUE, warn.conflicts = FALSE))
      }
      for (saved in lapply(.(files), readRDS)) {
        for (type in names(saved)) {
          x <- saved[[type]]
          stopifnot(
            identical(as.matrix(as(x, "CsparseMatrix")), .(dense)), typeof(x %*% 1:3) == type,
            identical(as.matrix(t(x)), t(.(dense))), identical(diag(x)[], c(1, 0)),
            all.equal(crossprod(x, 1:2)[], crossprod(.(dense), 1:2)),
            all.equal(rowSums(x)[], rowSums(.(dense)))
          )
        }
      }
      cat("all passed")
    })
    expect_identical(output, "all passed")
  }
})
