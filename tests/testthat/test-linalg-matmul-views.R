test_that("the product updates any view, or one triangle of it, and nothing else", {
  set.seed(1)
  for (type in floating_types) expect_random_gemms(type, if (type == "double") 60 else 25, 420)
})

test_that("triangles of several tiles are covered once, with an odd or even count of them", {
  set.seed(2)
  for (n in c(384, 577, 1100)) {
    for (fill_mode in c("lower", "upper")) {
      expect_gemm("double", c(n, n, 5), fill_mode = fill_mode, alpha = -1, beta = 1)
    }
  }
  expect_gemm("double", c(2000, 450, 3), beta = 1)
})

test_that("a product with k = 0 only scales, and an empty one does nothing", {
  set.seed(3)
  for (beta in c(0, 1, 3)) {
    expect_gemm("double", c(5, 6, 0), beta = beta)
    expect_gemm("dcomplex", c(6, 6, 4), fill_mode = "upper", alpha = 0, beta = beta)
  }
  expect_gemm("double", c(0, 6, 4))
  expect_gemm("double", c(6, 0, 4))
})

# The output of a new process after two products with GPUR_TUNING set to `name`.
run_with_tuning <- function(name) {
  run_in_subprocess(env = c(GPUR_TUNING = name), {
    library(gpuR)
    x <- matrix(as.double(seq_len(150 * 70) %% 7), 150)
    for (iteration in 1:2) cat(identical(as.matrix(vclMatrix(x) %*% t(x)), x %*% t(x)), "\n")
    print(gpuDiagnose())
  })
}

test_that("the portable GPU kernel runs on any device", {
  printed <- run_with_tuning("any GPU")
  expect_identical(printed[1:2], c("TRUE ", "TRUE "))
  expect_false(any(grepl("falling back", printed)))
})

test_that("the portable GPU kernel applies weights along k", {
  printed <- run_in_subprocess(env = c(GPUR_TUNING = "any GPU"), {
    library(gpuR)
    x <- matrix(as.double(seq_len(30001 * 35) %% 7), 30001)
    w <- as.double(seq_len(30001) %% 5)
    cat(identical(crossprod(w * vclMatrix(x))[], crossprod(w * x)))
  })
  expect_identical(printed, "TRUE")
})

test_that("a tuning that the device cannot run falls back once, and gpuDiagnose() reports it", {
  skip_without_double()
  skip_if(grepl("NVIDIA", currentDevice()$device), "this device may run it")
  printed <- run_with_tuning("sm_90")
  expect_identical(sum(printed == "TRUE "), 2L)
  expect_identical(sum(grepl("tuning 'sm_90' failed; falling back", printed)), 1L)
})

test_that("an unknown tuning raises an error that lists the valid names", {
  skip_without_double()
  printed <- suppressWarnings(run_with_tuning("fastest"))
  expect_match(paste(printed, collapse = " "), "GPUR_TUNING is 'fastest'.*'any GPU'")
})
