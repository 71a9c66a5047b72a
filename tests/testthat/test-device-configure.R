# A machine with a copy of the build scripts, and no usable OpenCL header or loader of its own.
local_build_machine <- function(frame = parent.frame()) {
  machine <- local_machine(frame)
  skip_if(is.na(find_source_directory()), "No sources")
  scripts <- c("configure", "configure.win", "cleanup", "src/Makevars.in", "src/runtime/opencl.h")
  for (script in scripts) {
    write_file(
      file.path(machine, "gpuR", script), readLines(file.path(find_source_directory(), script))
    )
  }
  write_file(file.path(machine, "hidden/CL/opencl.hpp"), "#error no header here")
  write_file(file.path(machine, "Makevars"), c("CPPFLAGS = -I../hidden", "CXX17FLAGS = -O0"))
  write_file(file.path(machine, "lib", "libOpenCL.so.1"), "not a library")
  machine
}

# Minimal stubs of the headers. `#define ORIGIN` identifies each copy.
add_headers <- function(include, origin = "default") {
  write_file(file.path(include, "CL/cl_icd.h"))
  write_file(file.path(include, "CL/opencl.hpp"), c(
    paste("#define ORIGIN", origin),
    "namespace cl { struct Platform { void* operator()() const { return nullptr; } }; }"
  ))
  include
}

run_configure <- function(machine, ..., script = "configure") {
  hints <- c(
    "OPENCL_INC", "OPENCL_LIB", "OPENCL_LIB64", "CUDA_HOME", "CUDA_PATH", "ROCM_PATH",
    "CONDA_PREFIX", "PKG_CONFIG_PATH", "OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"
  )
  withr::local_envvar(stats::setNames(rep(NA, length(hints)), hints))
  withr::local_dir(file.path(machine, "gpuR"))
  run_command("sh", script, c(
    R_HOME = R.home(), R_MAKEVARS_USER = file.path(machine, "Makevars"), GPUR_SYSROOT = machine,
    PKG_CONFIG_LIBDIR = file.path(machine, "pkgconfig"),
    LD_LIBRARY_PATH = paste(file.path(machine, "lib"), Sys.getenv("LD_LIBRARY_PATH"), sep = ":"),
    R_LD_LIBRARY_PATH = R.home("lib"), ...
  ))
}

# Runs the preprocessor with the flags that make takes from Makevars, and returns its output.
run_preprocessor <- function(machine, makevars = "Makevars") {
  withr::local_dir(file.path(machine, "gpuR", "src"))
  write_file("seen.cc", c(
    "#include <CL/opencl.hpp>", '#include "runtime/configured.h"',
    "seen: ORIGIN GPUR_CONFIGURED_LOADER"
  ))
  write_file("seen.mk", "seen: ; @c++ -E -P $(PKG_CPPFLAGS) seen.cc | grep seen:")
  arguments <- c("-s", "-f", makevars, "-f", "seen.mk", "seen")
  as.vector(run_command("make", arguments, c(MAKEFLAGS = "")))
}

format_expected_output <- function(origin, loader = "") {
  sprintf('seen: %s R"PATH(%s)PATH"', origin, loader)
}

test_that("any one SDK variable is enough, whatever characters its path has", {
  machine <- local_build_machine()
  for (variable in c("CUDA_PATH", "CUDA_HOME", "ROCM_PATH", "CONDA_PREFIX")) {
    sdk <- file.path(machine, paste(variable, "it's $(touch run) `touch run` #1 & \"co\""))
    add_headers(file.path(sdk, "include"), variable)
    directory <- if (startsWith(variable, "CUDA")) "lib64" else "lib"
    loader <- install_mock_driver(file.path(sdk, directory, "libOpenCL.so.1"), platform_status = 1L)
    output <- run_configure(machine, stats::setNames(sdk, variable))
    expect_match(output, paste0("found in ", sdk, "/include/CL (", variable, ")"), fixed = TRUE)
    expect_identical(run_preprocessor(machine), format_expected_output(variable, loader))
  }
  expect_identical(dir(machine, "^run$", recursive = TRUE), character())
})

test_that("OPENCL_INC may name CL or its parent, and overrides other hints", {
  machine <- local_build_machine()
  include <- add_headers(file.path(machine, "my sdk", "inc"), "chosen")
  add_headers(file.path(machine, "cuda", "include"), "cuda")
  loader <- install_mock_driver(file.path(machine, "my sdk", "x64", "libOpenCL.so"))
  run_configure(machine, OPENCL_INC = include, OPENCL_LIB = dirname(loader))
  expect_identical(run_preprocessor(machine), format_expected_output("chosen", loader))
  run_configure(
    machine, OPENCL_INC = file.path(include, "CL/"), OPENCL_LIB64 = dirname(loader),
    CUDA_HOME = file.path(machine, "cuda")
  )
  expect_identical(run_preprocessor(machine), format_expected_output("chosen", loader))
})

test_that("a failing candidate is never reported as found, and the search continues", {
  machine <- local_build_machine()
  write_file(file.path(machine, "old/CL/opencl.hpp"), "this does not compile")
  write_file(file.path(machine, "old/libOpenCL.so"), "not a library")
  add_headers(file.path(machine, "usr/local/cuda/include"), "system")
  vendors <- file.path(machine, "etc/OpenCL/vendors")
  write_file(file.path(vendors, "gone.icd"), "libno-such-driver.so")
  write_file(file.path(vendors, "loop.icd"), "/usr/lib/libOpenCL.so")
  write_file(file.path(vendors, "good.icd"), install_mock_driver(file.path(machine, "good.so")))

  old <- file.path(machine, "old")
  output <- run_configure(machine, OPENCL_INC = old, OPENCL_LIB = old, CUDA_HOME = old)
  expect_identical(run_preprocessor(machine), format_expected_output("system"))
  expect_length(grep("found", strsplit(output, "\n")[[1L]]), 1L)
  reports <- c(
    "OPENCL_INC: .* did not work", "CUDA_HOME: no CL/opencl.hpp", "libOpenCL.so does not work",
    "the bundled loader serves", "gone.icd[^\n]*does not open", "loop.icd[^\n]*not a driver",
    "good.icd[^\n]*which opens"
  )
  for (report in reports) expect_match(output, report)
})

test_that("a loader that cannot be linked, having no libOpenCL.so, is recorded and not linked", {
  machine <- local_build_machine()
  add_headers(file.path(machine, "gpuR/src/khronos"), "tarball")
  unlink(file.path(machine, "lib", "libOpenCL.so.1"))
  install_mock_driver(file.path(machine, "lib", "libOpenCL.so.1"))
  run_configure(machine)
  expect_identical(run_preprocessor(machine), format_expected_output("tarball", "libOpenCL.so.1"))
  expect_no_match(readLines(file.path(machine, "gpuR/src/Makevars")), "-lOpenCL|CL/")
})

test_that("pkg-config is queried", {
  machine <- local_build_machine()
  skip_if(!nzchar(Sys.which("pkg-config")), "No pkg-config")
  include <- add_headers(withr::local_tempdir(), "pkgconfig")
  write_file(file.path(machine, "pkgconfig", "OpenCL.pc"), c(
    paste0("includedir=", include), "Name: OpenCL", "Description: mock", "Version: 3.0"
  ))
  run_configure(machine)
  expect_identical(run_preprocessor(machine), format_expected_output("pkgconfig"))
})

test_that("with no headers it stops, and prints this system's command", {
  machine <- local_build_machine()
  commands <- c(
    "ID=linuxmint\nID_LIKE=ubuntu" = "apt-get install opencl-c-headers opencl-clhpp-headers",
    'ID="rocky"\nID_LIKE="rhel centos fedora"' = "dnf install opencl-headers",
    "ID=other" = "conda install"
  )
  for (release in names(commands)) {
    write_file(file.path(machine, "etc/os-release"), release)
    output <- run_configure(machine)
    expect_identical(attr(output, "status"), 1L)
    expect_match(output, commands[[release]])
    expect_no_match(output, "headers: found")
  }
  expect_false(file.exists(file.path(machine, "gpuR/src/Makevars")))
})

test_that("a broken compiler is named as the cause", {
  machine <- local_build_machine()
  write_file(file.path(machine, "Makevars"), "CXX17 = no-such-compiler")
  output <- run_configure(machine)
  expect_identical(attr(output, "status"), 1L)
  expect_match(output, "compiler, 'no-such-compiler', does not work")
})

test_that("configure.win needs no library, and cleanup removes all that a build makes", {
  machine <- local_build_machine()
  sdk <- dirname(add_headers(file.path(machine, "Program Files", "include"), "windows"))
  package <- file.path(machine, "gpuR")
  before <- dir(package, recursive = TRUE)
  run_configure(machine, CUDA_PATH = gsub("/", "\\", sdk, fixed = TRUE), script = "configure.win")
  expect_identical(run_preprocessor(machine, "Makevars.win"), format_expected_output("windows"))
  expect_no_match(readLines(file.path(package, "src/Makevars.win")), "-lOpenCL")

  write_file(file.path(package, "src/runtime/loader.o"))
  run_configure(machine, script = "cleanup")
  expect_setequal(dir(package, recursive = TRUE), c(before, "src/seen.cc", "src/seen.mk"))
})
