test_that("the mask reports its limits, and its compiler has no fp64", {
  result <- run_on_mask(
    list(
      device = gpuR:::cpp_list_devices()[[1L]],
      sum = sum(vclVector(c(1, 2), type = "float")),
      build = tryCatch(gpuKernel("kernel void f(global int* x) { double y = *x; }"), error = class)
    ),
    laptop_mask,
    MASK_NO_FP64 = 1
  )
  expect_false(result$device$has_double)
  expect_identical(result$device$max_work_group, 256)
  expect_identical(result$sum, 3)
  expect_true("gpuR_build_error" %in% result$build)
})
