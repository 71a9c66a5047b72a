library(testthat)
library(gpuR)

# GPUR_TEST_FILTER, a regular expression, chooses some of the files. Unset, it matches all.
test_check("gpuR", filter = Sys.getenv("GPUR_TEST_FILTER"))
