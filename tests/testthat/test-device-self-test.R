test_that("a device that fails its self-test is not used, and the diagnosis says why", {
  result <- run_on_mask(
    {
      get_error <- function(code) tryCatch(code, error = identity)
      on_host <- vclVector(1:3) / 2
      options(gpuR.fallback = "error")
      list(
        on_host = capture.output(on_host),
        explicit = get_error(vclVector(1:3, ctx_id = 1L)[]), selected = get_error(setContext(1L)),
        default = get_error(vclVector(1:3)), diagnosis = gpuDiagnose(),
        check = gpuCheck("float", "transpose")
      )
    },
    MASK_PREFIX = "#undef mul_hi\n#define mul_hi(a, b) 0"
  )
  reason <- "failed its self-test: it computes wrong results with 64-bit integers[.]"
  for (error in result[c("explicit", "selected", "default")]) {
    expect_s3_class(error, "gpuR_error")
    expect_match(conditionMessage(error), reason)
  }
  expect_s3_class(result$default, "gpuR_no_device")
  expect_identical(tail(result$on_host, 2L), c("[1] 0.5 1.0 1.5", "<double on the host>"))
  expect_match(result$diagnosis$notes, reason)
  expect_false(result$diagnosis$devices$available)
  expect_identical(result$check$status, "failed")
})

test_that("the self-test runs once for each driver version", {
  log_file <- withr::local_tempfile()
  variables <- c(MASK_LAUNCH_LOG = log_file, R_USER_CACHE_DIR = withr::local_tempdir())
  for (session in 1:2) expect_identical(run_on_mask(currentContext(), variables), 1L)
  expect_identical(readLines(log_file), "run_self_test 3 64")
  # A build failure is reported with its log, but is not cached.
  variables <- c(variables, MASK_NO_FP64 = 1)
  notes <- run_on_mask(gpuDiagnose()$notes, variables, MASK_BUILD_STATUS = -11)
  expect_match(notes, "failed its self-test.*injected build log")
  expect_identical(run_on_mask(currentContext(), variables), 1L)
  expect_length(readLines(log_file), 2L)
})

test_that("a portable product kernel must pass its self-test too", {
  skip_without_double()
  message <- run_on_mask(
    tryCatch(
      (vclMatrix(diag(9)) %*% matrix(1, 9, 9))[],
      gpuR_build_error = conditionMessage
    ),
    MASK_PREFIX = "#undef fma\n#define fma(a, b, c) (c)", GPUR_SELF_TEST = "off",
    GPUR_TUNING = "any device"
  )
  expect_match(message, "failed its self-test")
})

test_that("a vendor's driver is preferred to a generic one with more memory", {
  for (generic in c("OpenCLOn12", "rusticl")) {
    machine <- local_machine()
    register_mock(machine, "a", format_mock_device("Mock generic", gib = 64), vendor = generic)
    register_mock(machine, "b", format_mock_device("Mock native", integrated = TRUE, gib = 8))
    vendors <- file.path(machine, "vendors")
    name <- run_on_machine(machine, currentDevice()$device, OCL_ICD_VENDORS = vendors)
    expect_identical(name, "Mock native")
  }
})
