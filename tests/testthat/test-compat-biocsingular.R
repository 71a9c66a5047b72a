test_that("GpuParam() checks its arguments", {
  expect_error(GpuParam(tol = 2), class = "gpuR_argument_error")
  expect_error(GpuParam(type = "integer"), class = "gpuR_type_error")
})

test_that("runSVD() and runPCA() use the device, and agree with ExactParam()", {
  skip_without_double()
  skip_if(!nzchar(system.file(package = "BiocSingular")), "BiocSingular is not installed")
  # Bioconductor's classes and generics would stay in this process, which runs other test files.
  outcomes <- callr::r(function() {
    set.seed(1)
    sparse <- Matrix::rsparsematrix(60, 20, 0.3, dimnames = list(paste0("r", 1:60), letters[1:20]))
    parameter <- unserialize(serialize(gpuR::GpuParam(), NULL))
    run_both <- function(f, ...) {
      launch_count <- gpuR::gpuStats()$launched
      actual <- f(..., BSPARAM = parameter)
      list(
        actual = actual, has_launched = gpuR::gpuStats()$launched > launch_count,
        expected = f(..., BSPARAM = BiocSingular::ExactParam())
      )
    }
    list(
      run_both(BiocSingular::runSVD, as.matrix(sparse), k = 3, nu = 0, nv = 2, scale = TRUE),
      run_both(BiocSingular::runPCA, sparse, rank = 3, scale = TRUE),
      run_both(BiocSingular::runPCA, BiocSingular::DelayedArray(sparse), rank = 2),
      run_both(BiocSingular::runPCA, BiocSingular::DelayedArray(as.matrix(sparse)), rank = 2)
    )
  })
  for (outcome in outcomes) {
    expect_true(outcome$has_launched)
    expect_equal(lapply(outcome$actual, abs), lapply(outcome$expected, abs))
  }
})
