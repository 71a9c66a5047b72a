# Runs the test files that match the argument against the installed gpuR, several at a time.
# tools/setup.sh sets their number, TESTTHAT_CPUS.
filter <- commandArgs(trailingOnly = TRUE)[1L]
Sys.setenv(NOT_CRAN = "true", TESTTHAT_PARALLEL = "true")

results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  filter = if (!is.na(filter)) filter, package = "gpuR", load_package = "installed",
  reporter = "check", stop_on_failure = FALSE
))

# A warning that no test expected is a failure too.
failed <- results$failed > 0L | results$error | results$warning > 0L
skipped <- results$skipped & !failed
writeLines(sprintf("FAILED %s: %s", results$file[failed], results$test[failed]))
passed <- !failed & !skipped
cat(sprintf("%d passed, %d failed, %d skipped\n", sum(passed), sum(failed), sum(skipped)))
quit(status = any(failed))
