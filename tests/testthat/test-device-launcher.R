skip_without_device()

test_that("launches from a thread keep their order among transfers, releases, pauses and forks", {
  printed <- run_in_subprocess(env = c(GPUR_LAUNCH_THREAD = "on"), {
    library(gpuR)
    x <- vclVector(c(0, 1))
    expected <- c(0, 1)
    for (i in 1:6000) {
      step <- if (i %% 301 == 0) c(1, 2) else i
      x <- x + step
      gpuR:::cpp_evaluate_async(x)
      expected <- expected + step
      if (i %% 1101 == 0) stopifnot(identical(x[], expected))
      if (i %% 500 == 0) gc(full = FALSE)
      if (i %% 1999 == 0) gpuRelease()
      if (i %% 2500 == 0) Sys.sleep(0.01)
      if (i == 5900 && .Platform$OS.type == "unix") parallel::mccollect(parallel::mcparallel(gc()))
    }
    cat(identical(x[], expected))
    for (i in 1:300) gpuR:::cpp_evaluate_async(x * i)
  })
  expect_identical(printed, "TRUE")
})

test_that("a launch that fails on the launch thread is always reported", {
  outcome <- run_on_relay(GPUR_LAUNCH_THREAD = "on", {
    run <- function() {
      x <- vclVector(c(0, 1))
      for (i in 1:1000) gpuR:::cpp_evaluate_async(x <- x + 1)
      x[]
    }
    for (warmup in 1:2) {
      run()
      gc()
    }
    inject_fault(2000)
    capture_outcome(run, c(1000, 1001))
  })
  expect_true(outcome %in% c("lost", "gpuR_driver_error"))
})
