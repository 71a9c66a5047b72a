# The log of MASK_LAUNCH_LOG, without the self-test.
read_launch_log <- function(path) {
  launches <- utils::read.table(path, col.names = c("kernel", "group_count", "local_size"))
  launches[launches$kernel != "run_self_test", ]
}

test_that("launches in slices give the same bits, and cover each work-group once", {
  run_with_launch_seconds <- function(seconds) {
    log_file <- withr::local_tempfile()
    values <- run_on_mask(
      {
        x <- vclMatrix(matrix(sin(1:90000), 150), type = "float")
        dist(x)[]
      },
      laptop_mask,
      MASK_UNITS = 4, MASK_LAUNCH_LOG = log_file, GPUR_LAUNCH_SECONDS = seconds
    )
    list(values = values, launches = read_launch_log(log_file))
  }
  whole <- run_with_launch_seconds(0)
  sliced <- run_with_launch_seconds(1e-9)
  expect_identical(sliced$values, whole$values)
  expect_equal(c(whole$values), c(dist(matrix(sin(1:90000), 150))), tolerance = 1e-5)
  count_groups <- function(launches) tapply(launches$group_count, launches$kernel, sum)
  expect_identical(count_groups(sliced$launches), count_groups(whole$launches))
  expect_identical(max(sliced$launches$group_count), 4L)
  expect_gt(count_groups(whole$launches)[["compute_distances"]], 8L)
})

test_that("a launch stays within the device's global size", {
  log_file <- withr::local_tempfile()
  values <- run_on_mask(
    (-vclVector(1:70000))[],
    laptop_mask,
    MASK_ADDRESS_BITS = 16, MASK_LAUNCH_LOG = log_file, GPUR_LAUNCH_SECONDS = 0
  )
  expect_identical(values, -(1:70000))
  launches <- read_launch_log(log_file)
  expect_identical(launches$group_count[launches$kernel == "map"], c(255L, 19L))
})

test_that("work-groups shrink to a kernel's own limit", {
  host <- matrix(as.double(1:3150), 70)
  result <- run_on_mask(
    {
      x <- vclMatrix(.(host), type = "float")
      list(transposed = t(x)[], notes = gpuDiagnose()$notes)
    },
    laptop_mask,
    MASK_KERNEL_GROUP = 128
  )
  expect_identical(result$transposed, t(host))
  expect_match(result$notes, "limited to 128 work-items", all = FALSE)
})

test_that("any status of a failed PTX build selects the portable kernel, and keeps the log", {
  for (status in c(-42, -9999)) {
    result <- run_on_mask(
      list(sort(vclVector((1:20000 * 7919L) %% 20011L))[], gpuDiagnose()$notes),
      laptop_mask,
      MASK_CAPABILITY = 86, MASK_BUILD_STATUS = status, MASK_BUILD_TEXT = "#define WARP_VOTES 1"
    )
    expect_identical(result[[1]], sort((1:20000 * 7919L) %% 20011L))
    expect_match(result[[2]], paste0("sorting.*OpenCL error ", status, ".*injected build log"))
  }
})

test_that("under a watchdog, a product divides a k that is too long for one work-group", {
  log_file <- withr::local_tempfile()
  product <- run_on_mask(
    (vclMatrix(1, 128, 100000, type = "float") %*% vclMatrix(2, 100000, 64, type = "float"))[],
    laptop_mask,
    MASK_UNITS = 1, MASK_LAUNCH_LOG = log_file, GPUR_LAUNCH_SECONDS = 0
  )
  expect_identical(product, matrix(200000, 128, 64))
  launches <- read_launch_log(log_file)
  # The first launch is the self-test. A work-group of 128 x 64 may sum 2^15 terms.
  group_counts <- launches$group_count[launches$kernel == "gemm"][-1L]
  expect_gt(length(group_counts), 1L)
  expect_lte(100000 / sum(group_counts), 2^15)
})
