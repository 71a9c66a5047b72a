# Small ragged cases of the type probe, and of the padding for old kernel files.
skip_without_device()

test_that("an old kernel with no bounds check stays inside its padded vectors", {
  path <- withr::local_tempfile(fileext = ".cl", lines = c(
    "typedef int integer_t;",
    "kernel void add(global const integer_t* x, global integer_t* y) {",
    "  y[get_global_id(0)] += x[get_global_id(0)];",
    "}"
  ))
  rows <- setup_opencl(c(x = "vclVector", y = "vclVector"), c("IN", "OUT"), list("add", "add"))
  add <- custom_opencl(path, rows, "integer")
  y <- vclVector(1:131)
  for (k in 1:2) add(vclVector(1:3), y)
  expect_identical(y[], 1:131 + c(2L * 1:3, integer(128)))
})

test_that("the example product stays inside its padded matrices", {
  rows <- setup_opencl(rep("vclMatrix", 3), c("IN", "IN", "OUT"), rep("iMatMult", 3), LETTERS[1:3])
  gemm <- custom_opencl(system.file("CL", "basic_gemm.cl", package = "gpuR"), rows, "integer")
  product <- vclMatrix(0L, 3, 2)
  gemm(matrix(1:15, 3), matrix(1:10, 5), product)
  expect_equal(product[], matrix(1:15, 3) %*% matrix(1:10, 5), tolerance = 0)
})
