test_that("gpuCheck() reports each check and type, and keeps the random number stream", {
  skip_without_device()
  set.seed(5)
  seed <- .Random.seed
  report <- gpuCheck(checks = c("transpose", "scans"), quiet = TRUE)
  expect_identical(.Random.seed, seed)
  expect_identical(report$check, rep(c("transpose", "scans"), 2))
  double_status <- if (deviceHasDouble()) "passed" else "skipped"
  expect_identical(report$status, rep(c("passed", double_status), each = 2))
  expect_output(print(report), "Devices.*passed +float +scans +error.*0 failed")
  expect_message(gpuCheck("float", "transpose"), "Checking transpose in float")
})

test_that("gpuCheck() reports wrong results and errors", {
  report <- run_on_mask(
    gpuCheck("float", c("transpose", "scans"), quiet = TRUE),
    MASK_PREFIX = "#define get_group_id(axis) 0", GPUR_SELF_TEST = "off",
    MASK_BUILD_STATUS = -11, MASK_BUILD_TEXT = "scan_blocks"
  )
  expect_identical(report$status, c("failed", "failed"))
  expect_gt(report$error[1], 0.1)
  expect_match(report$detail[2], "injected build log")
})

test_that("every check has a reference on the host", {
  for (check in gpuR:::list_device_checks()) {
    expect_true(all(vapply(check(gpuR:::make_host_backend()), length, 0L) > 0L))
  }
})

test_that("gpuCheck() names an invalid argument", {
  expect_error(gpuCheck("integer"), "'types' must be some of", class = "gpuR_argument_error")
  expect_error(gpuCheck(checks = NA), "'checks' must be some of", class = "gpuR_argument_error")
})
