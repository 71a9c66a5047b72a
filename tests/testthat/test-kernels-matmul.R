skip_without_device()

test_that("the tiled kernel stays in bounds on ragged operands of each layout", {
  set.seed(1)
  expect_gemm("double", c(19, 18, 21), c("columns", "columns", "columns"), beta = 2)
  expect_gemm("float", c(17, 5, 9), c("rows", "rows", "rows"), alpha = -1)
  expect_gemm("dcomplex", c(3, 17, 9), c("neither", "rows", "neither"), conjugated = TRUE)
})

test_that("the triangle, split-K and mirror kernels stay in bounds", {
  set.seed(2)
  expect_gemm("double", c(35, 35, 3), fill_mode = "lower", beta = 1, mirrored = "symmetric")
  expect_gemm("fcomplex", c(5, 5, 7), fill_mode = "upper", mirrored = "hermitian")
  expect_gemm("double", c(3, 2, 0), beta = 2)
})

test_that("the GEMV kernel stays in bounds on row-major and column-major matrices", {
  set.seed(3)
  expect_gemm("double", c(37, 1, 70), c("columns", "rows", "rows"), beta = 1)
  expect_gemm("double", c(5, 1, 300), c("rows", "columns", "columns"))
  expect_gemm("float", c(1, 1, 13001))
})
