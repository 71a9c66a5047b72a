skip_without_double()

# Evaluates `code` in a new session on this device, with its cache under `cache_directory`.
run_with_cache <- function(cache_directory, code) {
  files <- tempfile(c("session", "result"))
  writeLines(deparse(bquote({
    library(gpuR)
    setContext(.(currentContext()))
    set.seed(1)
    x <- matrix(rnorm(500^2), 500)
    square <- function() (vclMatrix(x, type = "float") %*% x)[]
    saveRDS(.(substitute(code)), .(files[2]))
  })), files[1])
  output <- run_command(file.path(R.home("bin"), "Rscript"), c("--vanilla", files[1]), c(
    R_USER_CACHE_DIR = cache_directory, R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep),
    "_R_CHECK_PACKAGE_NAME_" = NA, R_TESTS = NA, GPUR_TUNING = NA, GPUR_INT8 = NA
  ))
  if (attr(output, "status") != 0L) stop("The session failed:\n", output)
  structure(readRDS(files[2]), output = output)
}

test_that("gpuTune() reports its trials, and later sessions use its results unless corrupt", {
  skip_on_cran()
  cache_directory <- withr::local_tempdir()
  first <- run_with_cache(cache_directory, {
    before <- square()
    list(before = before, trials = gpuTune("float"), after = square(), exact = x %*% x)
  })
  trials <- first$trials
  expect_named(trials, c("type", "candidate", "order", "gflops", "failure", "kept"))
  expect_identical(trials$failure, rep(NA_character_, nrow(trials)))
  expect_true(all(trials$gflops > 0))
  expect_setequal(trials$type[trials$kept], c("float", "int8"))
  for (name in trials$candidate) expect_match(attr(first, "output"), name, fixed = TRUE)
  expect_equal(first$after, first$exact, tolerance = 1e-5)

  file <- list.files(file.path(cache_directory, "R", "gpuR", "tuning"), full.names = TRUE)
  expect_length(file, 1)
  contents <- readBin(file, "raw", 1e5)
  later <- run_with_cache(cache_directory, list(square(), gpuR:::cpp_load_tuning_results()))
  expect_identical(later[[1]], first$after)
  expect_length(later[[2]], sum(trials$kept))

  flipped <- replace(contents, length(contents) - 40, as.raw(0))
  for (corrupt in list(raw(), utils::head(contents, -30), flipped)) {
    writeBin(corrupt, file)
    later <- run_with_cache(cache_directory, list(square(), gpuR:::cpp_load_tuning_results()))
    expect_identical(later[[1]], first$before)
    expect_length(later[[2]], 0)
  }

  writeBin(contents, file)
  run_with_cache(cache_directory, gpuTune(reset = TRUE))
  expect_length(run_with_cache(cache_directory, gpuR:::cpp_load_tuning_results()), 0)
})

test_that("the rates select the int8 path, and an expensive accuracy check runs on ranges of k", {
  skip_if(deviceType() != "cpu", "The synthetic rates are for a CPU")
  withr::local_envvar(R_USER_CACHE_DIR = withr::local_tempdir(), GPUR_INT8 = NA)
  before <- gpuR:::cpp_load_tuning_results()
  withr::defer(gpuR:::cpp_set_tuning_results(as.character(names(before)), before))
  count_int8_ranges <- function(x, rate, bandwidth) {
    gpuR:::cpp_set_tuning_results(c("int8, plain", "int8 bandwidth"), c(rate, bandwidth))
    start <- unlist(get_int8_statistics()[c("checked", "computed")])
    expect_identical(as_host(crossprod(vclMatrix(x))), crossprod(x))
    unlist(get_int8_statistics()[c("checked", "computed")]) - start
  }
  set.seed(1)
  x <- matrix(as.double(sample(0:2, 40000 * 64, TRUE)), 40000)
  expect_identical(count_int8_ranges(x, 1, 1000), c(checked = 0, computed = 0))
  expect_identical(count_int8_ranges(x, 1e4, 1000), c(checked = 1, computed = 1))
  counts <- count_int8_ranges(x, 1e4, 8)
  expect_gt(counts[["computed"]], 1)
  expect_identical(counts[["checked"]], counts[["computed"]])
  x[40000, 3] <- Inf
  expect_identical(count_int8_ranges(x, 1e4, 8), counts - c(0, 1))
  x[1, 3] <- Inf
  expect_identical(count_int8_ranges(x, 1e4, 8), c(checked = 1, computed = 0))
})

test_that("an int8 configuration that fails to build falls back, and gpuDiagnose() reports it", {
  skip_if(deviceType() != "cpu", "The synthetic rates are for a CPU")
  results <- run_on_relay(GPUR_INT8 = NA, {
    x <- matrix(as.double(seq_len(40000 * 64) %% 3), 40000)
    native <- crossprod(vclMatrix(x))[]
    gpuR:::cpp_set_tuning_results(c("int8, plain", "int8 bandwidth"), c(1e4, 1000))
    inject_fault(0, "fail_builds", status = -11L)
    list(native, crossprod(vclMatrix(x))[], utils::capture.output(print(gpuDiagnose())))
  })
  expect_identical(results[[2]], results[[1]])
  expect_identical(sum(grepl("configuration 'plain' failed; falling back", results[[3]])), 1L)
})

test_that("a GPU is tuned once, for large products only, and only if the result can be saved", {
  cache_directory <- withr::local_tempdir()
  estimate_in_children <- function(child_count, ...) {
    run_on_mask(..., laptop_mask, MASK_NO_FP64 = 1, GPUR_TUNING = NA, GPUR_AUTOTUNE = NA, code = {
      parallel::mclapply(seq_len(.(child_count)), mc.cores = 2, function(child) {
        cycles <- vapply(c(500, 2000, 500), gpuR:::cpp_estimate_gemm_cycles, 0)
        report <- utils::capture.output(print(gpuDiagnose()))
        list(small = cycles[-2], large = cycles[2], is_reported = any(grepl("not tuned", report)))
      })
    })
  }
  untuned <- estimate_in_children(1, GPUR_AUTOTUNE = "off")[[1]]
  unwritable <- file.path(write_file(file.path(cache_directory, "file")), "cache")
  expect_identical(
    estimate_in_children(1, R_USER_CACHE_DIR = unwritable)[[1]],
    utils::modifyList(untuned, list(is_reported = TRUE))
  )

  # A killed process left this lock.
  lock <- file.path(cache_directory, "R", "gpuR", "tuning", "lock")
  dir.create(lock, recursive = TRUE)
  Sys.setFileTime(lock, Sys.time() - 60)
  concurrent <- estimate_in_children(2, R_USER_CACHE_DIR = cache_directory)
  expect_identical(concurrent[[2]], concurrent[[1]])
  expect_identical(concurrent[[1]]$small, untuned$small)
  expect_false(concurrent[[1]]$large == untuned$large)
  expect_false(dir.exists(lock))
  expect_identical(estimate_in_children(1, R_USER_CACHE_DIR = cache_directory), concurrent[1])
})

test_that("an interrupted tuning changes nothing", {
  before <- gpuR:::cpp_load_tuning_results()
  first_report <- tryCatch(gpuR:::cpp_tune_gemm("float", message), message = conditionMessage)
  expect_match(first_report, "^float")
  expect_identical(gpuR:::cpp_load_tuning_results(), before)
})

test_that("gpuTune() names an invalid argument", {
  for (types in list("integer", character(), NA, 1)) {
    expect_error(gpuTune(types), "'types' must be some of", class = "gpuR_argument_error")
  }
  expect_error(gpuTune(quiet = NA), "'quiet'", class = "gpuR_argument_error")
})
