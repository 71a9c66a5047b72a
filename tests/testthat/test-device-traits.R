describe_gpu_model <- gpuR:::cpp_describe_gpu_model

test_that("the model and the compute capability select the traits and the GEMM tunings", {
  withr::local_envvar(GPUR_TUNING = NA)
  models <- utils::read.csv(strip.white = TRUE, text = "
    name,                    capability, fp64,  saturates, float,           double
    NVIDIA H100 80GB HBM3,   90,         TRUE,  TRUE,      sm_90,           sm_90
    NVIDIA H100L-94C,        90,         TRUE,  TRUE,      sm_90,           sm_90
    NVIDIA H200,             90,         TRUE,  FALSE,     sm_90,           sm_90
    NVIDIA GH200 480GB,      90,         TRUE,  FALSE,     sm_90,           sm_90
    NVIDIA H20,              90,         FALSE, FALSE,     H20,             sm_75 and later
    NVIDIA H20-3e,           90,         FALSE, FALSE,     H20,             sm_75 and later
    H800 PCIe,               90,         FALSE, FALSE,     H800,            sm_75 and later
    NVIDIA A100-SXM4-80GB,   80,         TRUE,  FALSE,     sm_80,           sm_80
    NVIDIA B200,             100,        TRUE,  FALSE,     sm_80 and later, sm_100
    NVIDIA GeForce RTX 4090, 89,         FALSE, FALSE,     sm_80 and later, sm_75 and later
    Tesla T4,                75,         FALSE, FALSE,     any GPU,         sm_75 and later
    Tesla V100-SXM2-16GB,    70,         FALSE, FALSE,     any GPU,         any GPU
    gfx1100,                 0,          FALSE, FALSE,     gfx11,           any GPU
    NVIDIA H100 PCIe,        0,          FALSE, FALSE,     any GPU,         any GPU")
  fields <- c(
    fp64 = "has_fp64_tensor_cores", saturates = "saturates_without_prefetch",
    float = "float_tuning", double = "double_tuning"
  )
  descriptions <- Map(describe_gpu_model, models$name, models$capability)
  for (column in names(fields)) {
    expected <- stats::setNames(models[[column]], models$name)
    expect_identical(sapply(descriptions, `[[`, fields[[column]]), expected)
  }
})

test_that("the int8 rates follow the model's tensor cores", {
  get_rates <- function(name, capability) describe_gpu_model(name, capability)$int8_rates
  hopper <- c(
    wgmma = 3100, mma.sync = 2150, "mma.sync, small" = 0.92 * 2150, "mma.sync, sm_75" = 450,
    dp4a = 0, plain = 0
  )
  for (name in c("NVIDIA H100 PCIe", "NVIDIA H200", "NVIDIA H800")) {
    expect_identical(get_rates(name, 90L), hopper)
  }
  expect_identical(get_rates("NVIDIA H20-3e", 90L), hopper / 4)
  for (name in c("Tesla T4", "NVIDIA GeForce RTX 2080 Ti", "GRID RTX6000P-24Q")) {
    expect_identical(get_rates(name, 75L), c("mma.sync, sm_75" = 450, dp4a = 0, plain = 0))
  }
  for (name in c("NVIDIA T400 4GB", "NVIDIA GeForce GTX 1660")) {
    expect_identical(get_rates(name, 75L), c("mma.sync, sm_75" = 0, dp4a = 0, plain = 0))
  }
})

test_that("an AMD target selects its int8 instructions", {
  expected <- list(
    gfx1201 = c("wmma, gfx12", "sudot4"), gfx1151 = c("wmma, gfx11", "sudot4"), gfx1030 = "sdot4",
    gfx942 = c("mfma, k = 32", "sdot4"), "gfx90a:sramecc+:xnack-" = c("mfma, k = 16", "sdot4"),
    gfx1010 = NULL, gfx90c = NULL, "AMD Radeon RX 7900 XTX (radeonsi, navi31)" = NULL
  )
  for (name in names(expected)) {
    expect_named(describe_gpu_model(name, 0L)$int8_rates, c(expected[[name]], "plain"))
  }
})
