# Runs one test file under Oclgrind. Only Oclgrind itself may write to the standard error.
sink(stdout(), type = "message")
Sys.setenv(NOT_CRAN = "true")
file <- commandArgs(trailingOnly = TRUE)
# Only these kernels keep to what the check for uninitialised values can follow.
if (grepl("kernels-(batch|sparse)", basename(file))) {
  Sys.setenv(OCLGRIND_UNINITIALIZED = "1", GPUR_NO_POOL = "1")
}
stopifnot(startsWith(gpuR::currentDevice()$device, "Oclgrind"))
testthat::test_file(
  file,
  package = "gpuR", load_package = "installed", reporter = "check", stop_on_failure = TRUE
)
