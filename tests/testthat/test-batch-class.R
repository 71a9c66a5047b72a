named <- array(
  c(4, 1, 1, 3, 2, 0, 0, 2, 5, 2, 2, 1), c(2, 2, 3),
  list(rows = c("r", "s"), cols = c("u", "v"), groups = c("a", "b", "c"))
)

test_that("arrays, lists, data frames and device values make the same batch", {
  x <- gpuBatch(named)
  expect_identical(as.array(x), named)
  expect_identical(list(length(x), dim(x), names(x)), list(3L, dim(named), c("a", "b", "c")))
  members <- sapply(names(x), function(k) named[, , k], simplify = FALSE)
  expect_identical(as.list(x), members)
  expect_identical(lapply(x, det), lapply(members, det))
  for (convert in list(identity, as.data.frame, vclMatrix)) {
    expect_identical(lapply(gpuBatch(lapply(members, convert)), c), lapply(members, c))
  }
  expect_identical(gpuBatch(vclVector(c(named)), dim = dim(named))[], unname(named))
  expect_identical(gpuBatch(list(1:2, 3:4))[], array(1:4, c(2, 1, 2)))
  expect_identical(typeof(gpuBatch(x, "float") %*% diag(2)), "float")
  expect_identical(solve(gpuBatch(array(2L, c(1, 1, 2))))[], array(0.5, c(1, 1, 2)))
})

test_that("results have base R's dimnames, and the members' names", {
  x <- gpuBatch(named)
  calls <- expression(
    solve(x), solve(x, x), chol(x), chol2inv(x), t(x), x %*% x, crossprod(x), tcrossprod(x),
    backsolve(x, x), x * 2, diag(2) + x
  )
  for (code in calls) {
    result <- eval(code)
    expect_identical(names(result), names(x))
    expect_equal(result[["c"]][], eval(code, list(x = named[, , "c"])), label = deparse(code))
  }
  expect_identical(diag(x)[], apply(unname(named), 3L, diag), ignore_attr = "dimnames")
  expect_equal(det(x)[], apply(named, 3L, det))
  names(x) <- NULL
  expect_identical(dimnames(x), replace(dimnames(named), 3L, list(NULL)))
  expect_null(dimnames(unname(x)))
})

test_that("elementwise operations match those on the array", {
  x <- gpuBatch(named)
  for (code in expression(
    round(sqrt(x) / 3, 2) - x, -x * c(1, 10), !(x > 1 & x < 4), is.na(log(x - 2, 2)), x / named,
    sum(x, 1), range(x), mean(x), anyNA(x), as.numeric(x)
  )) {
    expected_warnings <- collect_warnings(expected <- eval(code, list(x = named)))
    expect_identical(collect_warnings(actual <- eval(code)[]), expected_warnings)
    expect_equal(actual, expected, label = deparse(code))
  }
  expect_identical((x * gpuBatch(1:3, dim = c(1, 1, 3)))[], named * rep(1:3, each = 4))
})

test_that("members, rows and columns are selected and replaced as in an array", {
  x <- gpuBatch(named)
  for (i in list(c(3, 1, 3), -2, c(TRUE, FALSE, TRUE), c("c", "a"), 2)) {
    expect_identical(x[i][], named[, , i, drop = FALSE])
  }
  expect_identical(x[det(x) > 2][], named[, , 1:2])
  expect_identical(dim(x[0]), c(2L, 2L, 0L))
  expect_identical(x[2, , -1][], named[2, , -1, drop = FALSE])
  expect_identical(as.list(c(x[3], x[1:2])), as.list(x)[c(3, 1, 2)])
  expect_s4_class(x[[2]], "dvclMatrix")

  y <- x
  expected <- named
  y[["b"]] <- expected[, , "b"] <- diag(2)
  y[1, 2, ] <- expected[1, 2, ] <- 7:9
  y[-2] <- y[c(3, 1)]
  expect_identical(unname(y[]), unname(expected[, , 3:1]))
  expect_identical(x[], named)
})

test_that("printing downloads only the top left block", {
  x <- gpuBatch(array(1, c(30, 30, 50)), type = "float")
  expect_lt(
    measure_counter_delta("downloaded", expect_output(show(x), "22 more columns, 48 more members")),
    2000
  )
  expect_output(print(gpuBatch(named)), '[["a"]]', fixed = TRUE)
  expect_output(print(gpuBatch(list())), "0 x 0 x 0")
  expect_output(str(x), "float [30 x 30 x 50]", fixed = TRUE)
})

test_that("saved batches open in a new process", {
  path <- withr::local_tempfile(fileext = ".rds")
  saveRDS(gpuBatch(named, "float"), path)
  paths <- c(path, normalizePath(test_path("fixtures", "batch-3.0.0.rds")))
  output <- run_in_subprocess({
    suppressPackageStartupMessages(library(gpuR))
    for (x in lapply(.(paths), readRDS)) cat(typeof(x), names(x), (x %*% x)[["a"]][], "\n")
  })
  expect_identical(output, rep("float a b c 17 7 7 10 ", 2L))
})
