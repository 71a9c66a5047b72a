test_that("no export or method crashes R on arguments of invalid type, size or index", {
  rounds <- as.integer(Sys.getenv("GPUR_FUZZ_ROUNDS", NA))
  fuzzer <- normalizePath(test_path("fixtures", "fuzz.R"))
  result <- run_on_relay({
    source(.(fuzzer))
    setwd(tempdir()) # dput(), dump() and writeBin() treat a string as a file name.
    # Building all the kernels takes minutes, so a short run builds only the first few.
    if (is.na(.(rounds))) inject_fault(8, "fail_builds")
    calls <- run_fuzzer(if (is.na(.(rounds))) 12L else .(rounds))
    inject_fault(0)
    list(calls = calls, afterwards = vclVector(1:3)[])
  })
  calls <- result$calls
  expect_identical(result$afterwards, 1:3)
  exported <- grep("^[.]__", getNamespaceExports("gpuR"), value = TRUE, invert = TRUE)
  untested <- setdiff(c(exported, "+", "[<-", "sqrt", "quantile"), calls$name)
  untested <- setdiff(untested, c("gpuCheck", "gpuTune"))
  expect_identical(untested[!vapply(untested, isGroup, NA)], character())

  failure_classes <- c(
    "gpuR_internal_error", "gpuR_build_error", if (!is.na(rounds)) "gpuR_driver_error"
  )
  # A string that is not an OpenCL program is expected to fail to build.
  is_failure <- calls$class %in% failure_classes &
    !grepl("the source failed to build|OpenCL error -9999", calls$message) |
    grepl("time limit|C stack|infinite recursion", calls$message)
  # A group generic, such as Arith(), is not meant to be called by its own name, and base R's own
  # rcond() does not terminate on an empty matrix.
  is_failure[is_failure] <- !vapply(calls$name[is_failure], isGroup, NA)
  is_failure <- is_failure & !(calls$name == "rcond" & grepl("0, 2|3, 0|0L, 2L", calls$call))
  expect_identical(paste(calls$call, calls$message)[is_failure], character())
})
