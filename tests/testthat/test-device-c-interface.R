# Builds a small package against the installed gpuR, and calls it.
skip_on_cran()
skip_if(nzchar(Sys.getenv("GPUR_NO_COMPILER")), "no compiler")
skip_on_os(c("windows", "mac"))
skip_if(!nzchar(system.file(package = "RcppEigen")), "RcppEigen is not installed")
skip_without_double()

directory <- withr::local_tempdir()
r <- file.path(R.home("bin"), "R")
variables <- c(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep), R_TESTS = NA)
write_file(file.path(directory, "trial.c"), "#include <CL/cl.h>")
linked <- withr::with_dir(directory, {
  run_command(r, c("CMD", "SHLIB", "trial.c", "-l:libOpenCL.so.1"), variables)
})
skip_if(attr(linked, "status") != 0L, "R's compiler finds no OpenCL headers and library")

file.copy(test_path("fixtures", "gpuRclient"), directory, recursive = TRUE)
library_directory <- file.path(directory, "library")
dir.create(library_directory)
install <- c(
  "CMD", "INSTALL", "--no-test-load", "-l", library_directory, file.path(directory, "gpuRclient")
)
log <- run_command(r, install, variables)
if (attr(log, "status") != 0L) stop(log)
# Through a variable, so that R CMD check does not treat it as a dependency.
client_name <- "gpuRclient"
loadNamespace(client_name, lib.loc = library_directory)
call_client <- function(name, ...) .Call(name, ..., PACKAGE = "gpuRclient")

test_that("a package sees an object's type and shape", {
  for (type in all_types) {
    x <- as_device(make_random_values(type, 3, 2), type)
    expect_identical(call_client("describe_array", x), c(match(type, all_types) - 1, 1, 3, 2))
  }
  expect_identical(call_client("describe_array", 1:5), c(1, 0, 5, 1))
})

test_that("a package's kernel runs in order with gpuR's, and changes no operand", {
  a <- matrix(1:600, 20)
  x <- vclMatrix(a)
  expect_identical((call_client("add_integers", t(x) * 2L, t(a)) + 1L)[], 3L * t(a) + 1L)
  expect_identical(call_client("add_integers", x, x)[], 2L * a)
  expect_identical(x[], a)
  expect_identical(measure_counter_delta("downloaded", call_client("add_integers", x, x)), 0)
})

test_that("a package allocates new objects, whose memory is freed", {
  expect_s4_class(call_client("make_sevens", 1L, 2, 3), "ivclMatrix")
  expect_identical(call_client("make_sevens", 1L, 2, 3)[], matrix(7L, 2, 3))
  expect_identical(call_client("make_sevens", 1L, 4, -1)[], rep(7L, 4))
  expect_identical(call_client("make_sevens", 1L, 0, 3)[], matrix(0L, 0, 3))
  expect_identical(call_client("make_sevens", 0L, 2, -1)[], c(TRUE, TRUE))
  gc()
  before <- gpuStats()$used
  call_client("make_sevens", 1L, 1e5, -1)
  expect_error(call_client("add_integers", 1:1e5, "a"), class = "gpuR_type_error")
  gc()
  expect_lte(gpuStats()$used, before)
})

test_that("failures are returned as a status, and are raised with their class", {
  expect_error(call_client("make_sevens", 9L, 1, 1), "no element type 9", class = "gpuR_type_error")
  expect_error(call_client("make_sevens", 1L, -1, 1), class = "gpuR_shape_error")
  expect_error(call_client("make_sevens", 1L, 2^31, 1), class = "gpuR_shape_error")
  expect_error(call_client("make_sevens", 1L, 2^50, -1), class = "gpuR_out_of_memory")
  for (invalid in list("a", NULL, factor(1), list(1))) {
    expect_match(call_client("copy_or_get_message", invalid), "plain vector or matrix")
    expect_error(call_client("copy_or_raise", invalid), class = "gpuR_type_error")
  }
  expect_identical(call_client("count_open_scopes"), 0L)
})

test_that("a longjmp in R code that gpuR calls waits for the caller's destructors", {
  package <- asNamespace("gpuR")
  suppressMessages(trace("run_minor_gc", quote(stop("jumped")), print = FALSE, where = package))
  withr::defer(suppressMessages(untrace("run_minor_gc", where = package)))
  x <- vclVector(1:1e5)
  gpuRelease()
  withr::local_options(gpuR.memory.limit = gpuStats()$used + 1000)
  expect_error(call_client("copy_or_raise", x), "jumped")
  expect_identical(call_client("count_open_scopes"), 0L)
})

test_that("Eigen matrices of every scalar type convert to and from gpuR objects", {
  for (type in all_types) {
    type_code <- match(type, all_types) - 1L
    for (shape in list(c(5, 3), c(0, 2))) {
      x <- as_device(make_random_values(type, shape[1L], shape[2L]), type)
      if (length(x) > 0L) x[2L] <- NA
      expected <- t(x[])
      if (type == "logical") storage.mode(expected) <- "integer"
      actual <- call_client("transpose_with_eigen", x, type_code)
      expect_identical(typeof(actual), if (type == "logical") "integer" else type)
      expect_identical(actual[], expected)
    }
  }
  expect_identical(call_client("transpose_with_eigen", 1:3, 1L)[], matrix(1:3, 1))
  column <- call_client("double_first_column", vclMatrix(volcano) + 1)
  expect_s4_class(column, "dvclVector")
  expect_identical(column[], 2 * (volcano[, 1L] + 1))
})

test_that("a failed conversion to Eigen throws, and releases its array", {
  x <- vclVector(1:1e5)
  gc()
  used_before <- gpuStats()$used
  expect_match(call_client("transpose_with_eigen", x + 1L, 3L), "type double, not integer")
  expect_error(call_client("transpose_with_eigen", "a", 3L), class = "gpuR_type_error")
  gc()
  expect_lte(gpuStats()$used, used_before)
})
