# Simulated machines: directory trees, mock drivers, and fresh R sessions that see only those.

# The package's sources, which R CMD check keeps elsewhere; NA if only the tests are here.
find_source_directory <- function() {
  directories <- normalizePath(test_path("..", "..", c(".", "00_pkg_src/gpuR")), mustWork = FALSE)
  directories[file.exists(file.path(directories, "configure"))][1L]
}

write_file <- function(path, lines = character()) {
  dir.create(dirname(path), recursive = TRUE, showWarnings = FALSE)
  writeLines(lines, path)
  invisible(path)
}

# Returns the command's output, with its exit status as an attribute.
run_command <- function(command, arguments = character(), variables = c(LANGUAGE = "en")) {
  withr::local_envvar(variables)
  output <- suppressWarnings(
    system2(command, shQuote(arguments), stdout = TRUE, stderr = TRUE, timeout = 120)
  )
  structure(paste(output, collapse = "\n"), status = c(attr(output, "status"), 0L)[[1L]])
}

skip_without_mocks <- function() {
  skip_on_cran()
  skip_on_os(c("windows", "mac", "solaris"))
  skip_if(!nzchar(Sys.which("cc")), "No C compiler")
}

# The shared library of a C file in fixtures/.
compile_fixture <- function(name) {
  skip_without_mocks()
  path <- file.path(tempdir(), paste0(name, ".so"))
  if (!file.exists(path)) {
    directories <- c(
      file.path(find_source_directory(), "src", c("khronos", "opencl")), "/usr/local/include"
    )
    output <- run_command("cc", c(
      "-shared", "-fPIC", paste0("-I", directories), test_path("fixtures", paste0(name, ".c")),
      "-o", path, "-ldl"
    ))
    skip_if(grepl("cl_icd.h(: No such file|' file not found)", output), "No OpenCL headers")
    if (attr(output, "status") != 0L) stop(output)
  }
  path
}

compile_mock_driver <- function() compile_fixture("mock_driver")

format_mock_device <- function(name, type = "gpu", integrated = FALSE, double = TRUE,
                               available = TRUE, gib = 1024) {
  bits <- c(cpu = 2L, gpu = 4L, accelerator = 8L, custom = 16L)[[type]]
  paste(name, bits, +integrated, +double, +available, gib, sep = ",")
}

# Installs a mock driver at `path`. The statuses are those of listing its platforms and its devices;
# a `platform_status` of 1 aborts any process that calls it.
install_mock_driver <- function(path, devices = character(), vendor = "Mock",
                                version = "OpenCL 1.2 mock",
                                extensions = "cl_khr_icd", platform_status = 0L,
                                device_status = 0L) {
  platform <- paste(vendor, version, extensions, platform_status, device_status, sep = ",")
  write_file(paste0(path, ".spec"), c(platform, devices))
  file.copy(compile_mock_driver(), path)
  path
}

# A directory, with a space in its name, whose subdirectories `vendors` and `lib` stand for
# /etc/OpenCL/vendors and the library path.
local_machine <- function(frame = parent.frame()) {
  skip_without_mocks()
  machine <- withr::local_tempdir("a machine", .local_envir = frame)
  for (directory in c("vendors", "lib")) dir.create(file.path(machine, directory))
  machine
}

# Installs a mock driver with an ICD file.
register_mock <- function(machine, name, ...) {
  library <- install_mock_driver(file.path(machine, "drivers", paste0(name, ".so")), ...)
  write_icd_file(machine, name, library)
  invisible(library)
}

write_icd_file <- function(machine, name, lines) {
  write_file(file.path(machine, "vendors", paste0(name, ".icd")), lines)
}

# Evaluates `code` in a fresh R session on `machine`. The dots are environment variables. Real GPU
# drivers may still be found, unless OCL_ICD_VENDORS ends the search.
run_on_machine <- function(machine, code, ...) {
  files <- file.path(machine, c("session.R", "result.rds"))
  script <- bquote({
    library(gpuR)
    catch_condition <- function(value) tryCatch(value, condition = identity)
    saveRDS(.(substitute(code)), .(files[[2L]]))
  })
  writeLines(deparse(script), files[[1L]])
  # Some builds of R put their own directories first, from R_LD_LIBRARY_PATH; others ignore that.
  libraries <- paste(file.path(machine, "lib"), Sys.getenv("LD_LIBRARY_PATH"), sep = ":")
  variables <- list(
    OPENCL_VENDOR_PATH = file.path(machine, "vendors"),
    LD_LIBRARY_PATH = libraries, R_LD_LIBRARY_PATH = R.home("lib"),
    R_LIBS = paste(.libPaths(), collapse = ":"), R_DEFAULT_PACKAGES = "methods", R_TESTS = NA,
    OCL_ICD_VENDORS = NA, OCL_ICD_FILENAMES = NA, CONDA_PREFIX = NA, GPUR_OPENCL_LOADER = NA
  )
  variables <- unlist(utils::modifyList(variables, list(...)))
  output <- run_command(file.path(R.home("bin"), "Rscript"), c("--vanilla", files[[1L]]), variables)
  if (attr(output, "status") != 0L) stop("The session failed:\n", output)
  readRDS(files[[2L]])
}

# The names of a diagnosis's mock devices, which by convention begin with "Mock".
get_mock_device_names <- function(diagnosis) {
  grep("^Mock", diagnosis$devices$device, value = TRUE)
}
