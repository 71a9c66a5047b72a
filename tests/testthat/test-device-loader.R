get_search_step <- function(diagnosis, source) {
  diagnosis$search[grepl(source, diagnosis$search$source, fixed = TRUE), ]
}

get_current_device_name <- function(diagnosis) {
  diagnosis$devices$device[diagnosis$devices$current]
}

test_that("the library neither needs nor exports OpenCL's functions", {
  skip_without_mocks()
  skip_if(!nzchar(Sys.which("readelf")), "No readelf")
  linkage <- run_command("readelf", c("-dW", "--dyn-syms", getLoadedDLLs()$gpuR[["path"]]))
  expect_match(linkage, "R_init_gpuR")
  expect_no_match(linkage, "libOpenCL| cl[A-Z]")
})

test_that("loading the package opens no loader and no driver", {
  machine <- local_machine()
  register_mock(machine, "driver", format_mock_device("Mock GPU"))
  loader <- install_mock_driver(file.path(machine, "loader.so"))
  opened <- run_on_machine(machine, GPUR_OPENCL_LOADER = loader, MACHINE = machine, {
    list_opened <- function() dir(Sys.getenv("MACHINE"), "opened$", recursive = TRUE)
    list(loaded = list_opened(), count = detectGPUs(), used = list_opened())
  })
  expect_identical(opened$loaded, character())
  expect_setequal(opened$used, c("drivers/driver.so.opened", "loader.so.opened"))
})

test_that("with no platform it loads, counts 0 and explains; elsewhere it finds the device", {
  machine <- local_machine()
  vendors <- file.path(machine, "vendors")
  login <- run_on_machine(machine, OCL_ICD_VENDORS = vendors, list(
    counts = c(detectPlatforms(), detectGPUs(), detectCPUs()),
    contexts = listContexts(),
    report = utils::capture.output(gpuDiagnose()),
    skips = list(catch_condition(has_double_skip()), catch_condition(set_device_context("gpu"))),
    errors = list(
      catch_condition(vclMatrix(diag(2))),
      withr::with_options(list(gpuR.fallback = "error"), catch_condition(gpuVector(1:3))),
      catch_condition(currentContext()), catch_condition(setContext(1)),
      catch_condition(gpuInfo()), catch_condition(platformInfo())
    )
  ))
  expect_identical(login$counts, c(0, 0, 0))
  expect_identical(dim(login$contexts), c(0L, 6L))
  expect_match(login$report, "No usable device", all = FALSE)
  for (skip in login$skips) expect_s3_class(skip, "skip")
  for (error in login$errors) {
    expect_s3_class(error, "gpuR_no_device")
    expect_match(conditionMessage(error), "OCL_ICD_VENDORS limits the search.*Install your GPU's")
  }

  register_mock(machine, "driver", format_mock_device("Mock GPU"))
  expect_identical(run_on_machine(machine, OCL_ICD_VENDORS = vendors, detectGPUs()), 1)
})

test_that("the bundled loader is used where the system's is missing or broken", {
  machine <- local_machine()
  register_mock(machine, "driver", format_mock_device("Mock GPU"))
  broken <- write_file(file.path(machine, "broken.so"), "not a library")
  for (loader in c("bundled", file.path(machine, "missing.so"), broken, "libm.so.6")) {
    diagnosis <- run_on_machine(machine, GPUR_OPENCL_LOADER = loader, gpuDiagnose())
    expect_identical(get_mock_device_names(diagnosis), "Mock GPU")
    expect_identical(get_search_step(diagnosis, "bundled loader")$outcome, "found")
  }
})

test_that("real work runs through the bundled loader alone", {
  machine <- local_machine()
  skip_without_device()
  values <- run_on_machine(
    machine, as.matrix(vclMatrix(matrix(1:6, 2))),
    GPUR_OPENCL_LOADER = "bundled", OPENCL_VENDOR_PATH = NA,
    OCL_ICD_VENDORS = Sys.getenv("OCL_ICD_VENDORS"), CONDA_PREFIX = Sys.getenv("CONDA_PREFIX")
  )
  expect_identical(values, matrix(1:6, 2))
})

test_that("platforms that only the system's loader knows come first, and none comes twice", {
  machine <- local_machine()
  library <- register_mock(machine, "driver", format_mock_device("Mock registered"))
  write_icd_file(machine, "duplicate", library)
  expect_identical(get_mock_device_names(run_on_machine(machine, gpuDiagnose())), "Mock registered")

  loader <- install_mock_driver(
    file.path(machine, "loader.so"), format_mock_device("Mock of the loader")
  )
  diagnosis <- run_on_machine(machine, GPUR_OPENCL_LOADER = loader, gpuDiagnose())
  expect_identical(get_mock_device_names(diagnosis), c("Mock of the loader", "Mock registered"))

  install_mock_driver(loader, format_mock_device("Mock without a table"), extensions = "cl_other")
  diagnosis <- run_on_machine(machine, GPUR_OPENCL_LOADER = loader, gpuDiagnose())
  expect_identical(get_mock_device_names(diagnosis), "Mock registered")
  expect_match(get_search_step(diagnosis, "system loader")$detail, "lacks.*cl_khr_icd", all = FALSE)
})

test_that("each faulty driver is skipped and explained, and the working one is used", {
  machine <- local_machine()
  device <- format_mock_device("Mock faulty")
  write_icd_file(machine, "missing", "libno-such-driver.so")
  write_icd_file(machine, "empty", character())
  write_icd_file(machine, "foreign", "libm.so.6")
  register_mock(machine, "failing", device, platform_status = -6L)
  register_mock(machine, "idle", device, platform_status = -1001L)
  register_mock(machine, "deviceless", device, device_status = -5L)
  register_mock(machine, "old", device, version = "OpenCL 1.1 mock")
  working <- register_mock(machine, "working", format_mock_device("Mock working"))
  write_icd_file(machine, "working", paste0(" ", working, " \r"))
  reasons <- c(
    missing = "libno-such-driver.so", empty = "empty", foreign = "not an OpenCL driver",
    failing = "error -6", idle = "none of its hardware", deviceless = "error -5", old = "OpenCL 1.1"
  )

  diagnosis <- run_on_machine(machine, gpuDiagnose())
  report <- paste(capture.output(diagnosis), collapse = "\n")
  expect_identical(get_mock_device_names(diagnosis), "Mock working")
  for (name in names(reasons)) {
    step <- get_search_step(diagnosis, paste0(name, ".icd"))
    expect_identical(step$outcome, "skipped")
    expect_match(step$detail, reasons[[name]])
    expect_match(step$fix, "^[A-Z].+")
    expect_match(report, paste0(step$detail, "\n           Fix: ", step$fix), fixed = TRUE)
  }
})

test_that("the error for no device lists each cause with its fix", {
  machine <- local_machine()
  write_icd_file(machine, "missing", "libno-such-driver.so")
  register_mock(machine, "bare")
  register_mock(machine, "busy", format_mock_device("Mock busy", available = FALSE))
  error <- run_on_machine(
    machine, catch_condition(currentContext()), OCL_ICD_VENDORS = file.path(machine, "vendors")
  )
  expect_s3_class(error, "gpuR_no_device")
  for (cause in c("missing.icd: .*Reinstall", "with no device. Check", "busy is unavailable")) {
    expect_match(conditionMessage(error), cause)
  }
})

test_that("an ICD file that names a loader is skipped, and that loader is never started", {
  machine <- local_machine()
  register_mock(machine, "driver", format_mock_device("Mock GPU"))
  loader <- install_mock_driver(file.path(machine, "loader.so"), platform_status = 1L)
  by_name <- install_mock_driver(file.path(machine, "sdk", "libOpenCL.so"), platform_status = 1L)
  for (named in c(loader, by_name)) {
    write_icd_file(machine, "circular", named)
    diagnosis <- run_on_machine(machine, GPUR_OPENCL_LOADER = loader, gpuDiagnose())
    expect_identical(get_mock_device_names(diagnosis), "Mock GPU")
    expect_match(get_search_step(diagnosis, "circular.icd")$detail, "loader, not a driver")
  }
})

test_that("NVIDIA's driver is found without an ICD file, unless OCL_ICD_VENDORS ends the search", {
  machine <- local_machine()
  pocl <- register_mock(machine, "pocl", format_mock_device("Mock CPU", "cpu"), vendor = "PoCL")
  nvidia <- file.path(machine, "lib", "libnvidia-opencl.so.1")
  install_mock_driver(nvidia, format_mock_device("Mock H100"), vendor = "NVIDIA Corporation")

  diagnosis <- run_on_machine(machine, gpuDiagnose())
  expect_identical(get_mock_device_names(diagnosis), c("Mock CPU", "Mock H100"))
  expect_identical(get_current_device_name(diagnosis), "Mock H100")
  expect_identical(get_search_step(diagnosis, "NVIDIA's driver")$outcome, "found")

  unlink(paste0(nvidia, ".opened"))
  vendors <- file.path(machine, "vendors")
  for (choice in c(vendors, file.path(vendors, "pocl.icd"), "pocl.icd", pocl)) {
    result <- run_on_machine(
      machine, OCL_ICD_VENDORS = choice, OCL_ICD_FILENAMES = nvidia, gpuDiagnose()
    )
    expect_identical(result$devices$device, "Mock CPU")
  }
  expect_false(file.exists(paste0(nvidia, ".opened")))

  write_icd_file(machine, "nvidia", basename(nvidia))
  expect_identical(
    sort(get_mock_device_names(run_on_machine(machine, gpuDiagnose()))), c("Mock CPU", "Mock H100")
  )
})

test_that("an unregistered driver that is corrupt is reported as skipped, not absent", {
  machine <- local_machine()
  write_file(file.path(machine, "lib", "libnvidia-opencl.so.1"), "not a library")
  step <- get_search_step(run_on_machine(machine, gpuDiagnose()), "NVIDIA's driver")
  expect_identical(step$outcome, "skipped")
  expect_match(step$detail, "lib/libnvidia-opencl.so.1: ", fixed = TRUE)
})

test_that("drivers are found through OCL_ICD_FILENAMES, CONDA_PREFIX and ROCM_PATH", {
  machine <- local_machine()
  install <- function(path, name) {
    install_mock_driver(file.path(machine, path), format_mock_device(name))
  }
  listed <- paste(install("a.so", "Mock A"), install("b.so", "Mock B"), sep = ":")
  write_file(file.path(machine, "conda/etc/OpenCL/vendors/c.icd"), install("c.so", "Mock conda"))
  install("rocm/lib/libamdocl64.so", "Mock AMD")
  diagnosis <- run_on_machine(
    machine, gpuDiagnose(), OCL_ICD_FILENAMES = listed,
    CONDA_PREFIX = file.path(machine, "conda"), ROCM_PATH = file.path(machine, "rocm")
  )
  has_real_amd <- "libamdocl64.so" %in% diagnosis$search$library
  expected <- c("Mock A", "Mock B", "Mock conda", if (!has_real_amd) "Mock AMD")
  expect_setequal(get_mock_device_names(diagnosis), expected)
  expect_identical(diagnosis$variables[["OCL_ICD_FILENAMES"]], listed)
})

test_that("the default is the best device, wherever it is listed", {
  machine <- local_machine()
  ranked <- c(
    format_mock_device("large", gib = 16), format_mock_device("small", gib = 8),
    format_mock_device("float only", double = FALSE),
    format_mock_device("integrated", integrated = TRUE),
    format_mock_device("processor", "cpu"), format_mock_device("FPGA", "accelerator"),
    format_mock_device("unavailable", available = FALSE)
  )
  for (best in seq_len(length(ranked) - 1L)) {
    library <- register_mock(machine, "driver", rev(ranked[best:length(ranked)]))
    chosen <- run_on_machine(machine, OCL_ICD_VENDORS = library, currentDevice()$device)
    expect_identical(chosen, sub(",.*", "", ranked[[best]]))
  }
})

test_that("a function that the driver lacks is an error, not a crash", {
  machine <- local_machine()
  library <- register_mock(machine, "driver", format_mock_device("Mock GPU"))
  error <- run_on_machine(machine, OCL_ICD_VENDORS = library, catch_condition(vclVector(1:3)))
  expect_s3_class(error, "gpuR_driver_error")
})
