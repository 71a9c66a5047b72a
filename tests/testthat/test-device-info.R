# Two platforms: a CPU and a GPU without double precision, then a full GPU and an unavailable one.
local_workstation <- function(frame = parent.frame()) {
  machine <- local_machine(frame)
  first <- c(format_mock_device("CPU", "cpu"), format_mock_device("Small GPU", double = FALSE))
  second <- c(
    format_mock_device("Large GPU", gib = 80),
    format_mock_device("Busy", "custom", available = FALSE)
  )
  register_mock(machine, "a", first, vendor = "A", version = "OpenCL 1.2 pocl 0.14")
  register_mock(machine, "b", second, vendor = "B", extensions = "cl_khr_icd cl_b")
  machine
}

test_that("discovery reports each platform and device in the documented form", {
  machine <- local_workstation()
  result <- run_on_machine(machine, OCL_ICD_VENDORS = file.path(machine, "vendors"), list(
    contexts = listContexts(),
    counts = list(detectPlatforms(), detectGPUs(), detectCPUs(), detectGPUs(1), detectCPUs(2L)),
    current = list(currentContext(), currentDevice(), currentPlatform()),
    platform = platformInfo(2), gpu = gpuInfo(), cpu = cpuInfo(1L, 1L)$deviceName,
    doubles = c(deviceHasDouble(), deviceHasDouble(context_idx = 2)),
    errors = list(
      gpuR_context_error = catch_condition(cpuInfo()),
      gpuR_context_error = catch_condition(setContext(4)),
      gpuR_type_error = catch_condition(assert_has_double(1, 2))
    ),
    report = utils::capture.output(gpuDiagnose())
  ))
  platforms <- c("A: OpenCL 1.2 pocl 0.14", "B: OpenCL 1.2 mock")
  expect_identical(result$contexts, data.frame(
    context = 1:4, platform = rep(platforms, each = 2), platform_index = c(0L, 0L, 1L, 1L),
    device = c("CPU", "Small GPU", "Large GPU", "Busy"), device_index = 0L,
    device_type = c("cpu", "gpu", "gpu", "other")
  ))
  expect_identical(result$counts, list(2, 2, 1, 1L, 0L))
  expect_identical(result$current, list(
    3L, list(device = "Large GPU", device_index = 1L, device_type = "gpu"),
    list(platform = platforms[[2L]], platform_index = 2L)
  ))
  expect_identical(result$platform, list(
    platformName = "B", platformVendor = "B", platformVersion = "OpenCL 1.2 mock",
    platformExtensions = c("cl_khr_icd", "cl_b")
  ))
  expect_identical(result$gpu, list(
    deviceName = "Large GPU", deviceVendor = "B", numberOfCores = 7, maxWorkGroupSize = 256,
    maxWorkItemDim = 3, maxWorkItemSizes = c(256, 128, 64), deviceMemory = 80 * 2^30,
    clockFreq = 900, localMem = 32768, maxAllocatableMem = 20 * 2^30, available = "yes",
    deviceExtensions = c("cl_a", "cl_khr_fp64"), double_support = TRUE
  ))
  expect_identical(result$cpu, "CPU")
  expect_identical(result$doubles, c(TRUE, FALSE))
  for (i in seq_along(result$errors)) expect_s3_class(result$errors[[i]], names(result$errors)[[i]])
  expect_match(result$report, "* 3  Large GPU: gpu, 80.0 GiB, double", fixed = TRUE, all = FALSE)
})

test_that("the skip helpers skip only when the machine lacks what they name", {
  machine <- local_workstation()
  result <- run_on_machine(machine, OCL_ICD_VENDORS = file.path(machine, "vendors"), {
    is_skipped <- function(call) inherits(catch_condition(call), "skip")
    list(
      present = c(
        is_skipped(has_gpu_skip()), is_skipped(has_cpu_skip()), is_skipped(has_multiple_gpu_skip()),
        is_skipped(has_double_skip())
      ),
      contexts = c(
        set_device_context("gpu"), set_device_context("cpu"), set_device_context("gpu"),
        currentContext()
      ),
      absent = c(
        is_skipped(has_double_skip()), is_skipped(has_multiple_double_skip()),
        is_skipped(pocl_check()), is_skipped(set_device_context("accelerator"))
      )
    )
  })
  expect_identical(result$present, rep(FALSE, 4))
  expect_identical(result$contexts, c(3L, 3L, 1L, 2L))
  expect_identical(result$absent, rep(TRUE, 4))
})

test_that("the functions agree about this machine's devices", {
  skip_without_device()
  contexts <- listContexts()
  previous <- currentContext()
  withr::defer(setContext(previous))
  expect_equal(detectGPUs(), sum(contexts$device_type == "gpu"))
  for (id in contexts$context[gpuDiagnose()$devices$available]) {
    expect_null(expect_invisible(setContext(id)))
    expect_identical(currentContext(), id)
    expect_identical(currentDevice()$device, contexts$device[[id]])
    expect_identical(currentPlatform()$platform_index, contexts$platform_index[[id]] + 1L)
    expect_identical(deviceType(), contexts$device_type[[id]])
    expect_identical(which(gpuDiagnose()$devices$current), id)
  }
})

test_that("invalid choices of platform, context and device are classed errors", {
  skip_without_device()
  previous <- currentContext()
  for (invalid in list(0, -1, 1.5, NA, NaN, Inf, 2^31, 1:2, integer(), "1", TRUE, list(1), sum)) {
    for (choose in list(setContext, detectGPUs, detectCPUs, platformInfo, gpuInfo, deviceType)) {
      expect_error(choose(invalid), "must be one whole number", class = "gpuR_argument_error")
    }
    expect_error(
      deviceHasDouble(context_idx = invalid), "context_idx", class = "gpuR_argument_error"
    )
    expect_error(set_device_context(invalid), "`type`", class = "gpuR_argument_error")
  }
  expect_error(setContext(999), "no context 999", class = "gpuR_context_error")
  expect_error(platformInfo(999), "no platform 999", class = "gpuR_argument_error")
  expect_error(detectGPUs(999), "no platform 999", class = "gpuR_argument_error")
  expect_error(gpuInfo(2), "one device", class = "gpuR_argument_error")
  expect_identical(currentContext(), previous)
})

test_that("a diagnosis prints its notes", {
  diagnosis <- gpuDiagnose()
  diagnosis$notes <- "A GPU: the tuned product failed its check"
  expect_output(expect_invisible(print(diagnosis)), "Notes\n  A GPU: the tuned product")
})
