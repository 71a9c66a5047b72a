# The int8 kernels of AMD's and Intel's GPUs, with their intrinsics emulated.
skip_without_device()

# For each of `configs` on the masked device: whether the int8 path passed its self-test and
# computed a ragged product exactly. `fault` is source text for the int8 kernel alone.
check_emulated_configs <- function(configs, ..., fault = "") {
  intrinsics <- paste(readLines(test_path("fixtures", "int8_intrinsics.cl")), collapse = "\n")
  run_on_mask(
    ...,
    MASK_GPU = 1, MASK_PREFIX = intrinsics,
    MASK_ANCHOR = "  __local uint4 stages[",
    # PoCL would take minutes over the barriers of the unrolled loops.
    MASK_INSERTION = paste0(
      "__local LaneOperands lane_operands[MMA_ITEMS];\n", "#undef UNROLL\n#define UNROLL\n", fault
    ),
    code = {
      set.seed(1)
      x <- matrix(sample(-99:99, 128 * 70, TRUE), 128)
      y <- matrix(sample(-99:99, 70 * 131, TRUE), 70)
      sapply(.(configs), function(config) { # nolint: object_usage_linter.
        Sys.setenv(GPUR_INT8 = config)
        before <- gpuR:::cpp_get_int8_statistics()[2]
        tryCatch(
          identical((vclMatrix(x, type = "float") %*% y)[], x %*% y) &&
            gpuR:::cpp_get_int8_statistics()[2] > before,
          gpuR_error = conditionMessage
        )
      })
    }
  )
}

intel_extensions <- "cl_intel_subgroup_matrix_multiply_accumulate cl_intel_required_subgroup_size"

test_that("the layouts of the instructions give exact products", {
  # PoCL takes several seconds to build each.
  configs <- c("wmma, gfx11", "dpas, 16", "sudot4")
  if (are_long_tests_enabled()) {
    configs <- c(configs, "wmma, gfx12", "mfma, k = 32", "mfma, k = 16", "sdot4", "dot")
    outcome <- check_emulated_configs(
      "dpas, 8",
      MASK_EXTENSIONS = intel_extensions, MASK_SUB_GROUP = 8
    )
    expect_identical(outcome, c("dpas, 8" = TRUE))
  }
  # One session stands for several devices, since each would have to load the other kernels again.
  outcomes <- check_emulated_configs(
    configs,
    MASK_NAME = "gfx1201 gfx1100 gfx942 gfx90a", MASK_VENDOR = "Intel",
    MASK_EXTENSIONS = intel_extensions, MASK_SUB_GROUP = 16
  )
  expect_identical(outcomes, stats::setNames(rep(TRUE, length(configs)), configs))
})

test_that("the self-test rejects an instruction that computes something else", {
  fault <- "#undef MULTIPLY\n#define MULTIPLY(a, b, sums) add_dot_product(a.x, b.x, sums)\n"
  outcome <- check_emulated_configs("sdot4", MASK_NAME = "gfx1030", fault = fault)
  expect_match(outcome[["sdot4"]], "failed its self-test")
})
