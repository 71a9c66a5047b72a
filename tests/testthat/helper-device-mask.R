# Fresh R sessions whose driver is the real one behind fixtures/mask_driver.c.

# A GPU with 32 KB of local memory and 256 work-items in a work-group.
laptop_mask <- c(MASK_GPU = "1", MASK_LOCAL = "32768", MASK_GROUP = "256")

# The value of `code` in such a session, which has attached gpuR. `.(x)` in the code stands for the
# caller's x. The dots are variables, such as `laptop_mask` or `MASK_NO_FP64 = 1`.
run_on_mask <- function(code, ...) {
  code <- do.call(bquote, list(substitute(code), parent.frame()))
  mask <- compile_fixture("mask_driver")
  skip_unless_only_pocl()
  directory <- withr::local_tempdir()
  result <- file.path(directory, "result.rds")
  # This process may itself run on a mask, whose settings must not be inherited.
  inherited <- grep("^MASK_", names(Sys.getenv()), value = TRUE)
  variables <- c(
    ...,
    MASK_DRIVER = Sys.getenv("MASK_DRIVER", get_driver_library()),
    OCL_ICD_VENDORS = write_file(file.path(directory, "mask.icd"), mask),
    OCL_ICD_FILENAMES = NA, R_USER_CACHE_DIR = directory, "_R_CHECK_PACKAGE_NAME_" = NA,
    stats::setNames(rep(NA, length(inherited)), inherited)
  )
  script <- call("{", quote(library(gpuR)), call("saveRDS", code, result))
  printed <- suppressWarnings(
    do.call(run_in_subprocess, list(script, variables[!duplicated(names(variables))]))
  )
  if (!is.null(attr(printed, "status"))) {
    stop("The session failed:\n", paste(utils::tail(printed, 40L), collapse = "\n"))
  }
  readRDS(result)
}
