skip_without_double()

# Each child returns its result, and how many programs it built from source.
prelude <- quote({
  run_kernel <- function() paste(c((vclVector(c(1, 2)) * 2)[], gpuStats()$compiled), collapse = " ")
  list_cache_files <- function() dir(Sys.getenv("R_USER_CACHE_DIR"), "program$", TRUE, TRUE, TRUE)
})

test_that("programs are cached on disk, and a corrupt one is rebuilt", {
  results <- run_on_relay(RELAY_NAME = "Relay", GPUR_SELF_TEST = "off", {
    .(prelude)
    results <- c(eval_in_fork(run_kernel()), eval_in_fork(run_kernel()))
    file <- list_cache_files()
    bytes <- readBin(file, "raw", file.size(file))
    flipped <- replace(bytes, length(bytes) - 100, !bytes[length(bytes) - 100])
    for (corrupt in list(flipped, utils::head(bytes, -200), raw())) {
      writeBin(corrupt, file)
      results <- c(results, eval_in_fork(run_kernel()))
    }
    c(results, eval_in_fork(run_kernel()))
  })
  expect_identical(results, paste("2 4", c(1, 0, 1, 1, 1, 0)))
})

test_that("a cache that cannot be written costs only time", {
  results <- run_on_relay(RELAY_NAME = "Relay", GPUR_SELF_TEST = "off", {
    .(prelude)
    eval_in_fork(run_kernel())
    file <- list_cache_files()
    Sys.chmod(c(file, dirname(file)), "0500")
    read_only <- eval_in_fork(run_kernel())
    # Root ignores permissions, so a directory or a file blocks the path instead.
    Sys.chmod(dirname(file), "0700")
    unlink(file)
    dir.create(file.path(file, "inside"), recursive = TRUE)
    blocked_entry <- c(eval_in_fork(run_kernel()), length(dir(dirname(file))))
    unlink(dirname(file), recursive = TRUE)
    file.create(dirname(file))
    c(read_only, blocked_entry, eval_in_fork(run_kernel()))
  })
  expect_identical(results, c("2 4 0", "2 4 1", "1", "2 4 1"))
})

test_that("two processes share the cache, while it is deleted concurrently", {
  results <- run_on_relay(RELAY_NAME = "Relay", GPUR_SELF_TEST = "off", {
    .(prelude)
    workers <- replicate(2, simplify = FALSE, parallel::mcparallel({
      for (k in 1:6) {
        gpuR:::cpp_build_kernel(paste("kernel void idle() {} //", k), "idle")
        if (k == 3) unlink(gpuR:::get_cache_directory(), recursive = TRUE)
      }
      substr(run_kernel(), 1, 3)
    }))
    worker_results <- unlist(parallel::mccollect(workers), use.names = FALSE)
    c(
      worker_results, any(grepl("draft", list_cache_files())),
      substr(eval_in_fork(run_kernel()), 1, 3), eval_in_fork(run_kernel())
    )
  })
  expect_identical(results, c("2 4", "2 4", "FALSE", "2 4", "2 4 0"))
})

test_that("under R CMD check, neither gpuR nor the driver writes to the home directory", {
  home <- withr::local_tempdir()
  checking <- c(
    "_R_CHECK_PACKAGE_NAME_" = "gpuR", HOME = home, XDG_CACHE_HOME = NA, R_USER_CACHE_DIR = NA,
    POCL_CACHE_DIR = NA, CUDA_CACHE_PATH = NA
  )
  printed <- run_in_subprocess(env = checking, cat((gpuR::vclVector(1:2) * 2L)[]))
  expect_identical(printed, "2 4")
  expect_identical(dir(home, all.files = TRUE, recursive = TRUE), character())
})
