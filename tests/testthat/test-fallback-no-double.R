# A device without double precision, which is PoCL behind a mask.

float_data <- expression(
  m <- matrix(c(1:11, NA) / 2, 4), counts <- matrix(c(16777217L, 1:4, NA), 3)
)
float_variables <- list2env(list())
for (code in float_data) eval(code, float_variables)

test_that("float and integer work stays on the device, with base R's values", {
  calls <- expression(
    mean(x > 3, na.rm = TRUE), (x > 3) * 2, ifelse(x > 3, 1, 0), colSums(x > 3), (x > 3) / 4,
    crossprod(is.na(x)), c(x > 3, 0.5), colSums(i), colMeans(i, na.rm = TRUE), mean(i[, 1]), i > 3
  )
  prelude <- expression(
    is.list(options(gpuR.fallback = "error")), x <- vclMatrix(m, type = "float"),
    i <- vclMatrix(counts)
  )
  results <- describe_calls_in(
    run_on_mask, c(float_data, prelude, calls, expression(i / 3, vclVector(pi))),
    MASK_NO_FP64 = 1
  )[-(1:5)]
  expected <- lapply(calls, eval, list(x = float_variables$m, i = float_variables$counts))
  expect_identical(pluck_results(results[seq_along(calls)], "value"), expected)
  classes <- unlist(pluck_results(results[2:4], "class"))
  expect_identical(classes, c("fvclMatrix", "fvclMatrix", "fvclVector"))
  expect_identical(unlist(pluck_results(tail(results, 2L), "value")), rep("gpuR_type_error", 2L))
})

test_that("doubles fall back to the host, and combine with the device's objects", {
  calls <- expression(
    x <- vclMatrix(m, type = "float"), d <- vclMatrix(m / 3), vclMatrix(counts) / 3, x + d,
    x * (d > 1), vclMatrix(d, type = "float") > 1, inplace(`+`, x, d * 3)
  )
  results <- describe_calls_in(run_on_mask, c(float_data, calls), MASK_NO_FP64 = 1)[-(1:2)]
  m <- float_variables$m
  expected <- list(m, m / 3, float_variables$counts / 3, m + m / 3, m * (m > 3), m > 3, 2 * m)
  expect_identical(pluck_results(results, "value"), expected)
  is_on_host <- unlist(pluck_results(results, "device")) == "the host"
  expect_identical(is_on_host, c(FALSE, TRUE, TRUE, TRUE, FALSE, FALSE, FALSE))
  warnings <- pluck_results(results, "warnings")
  expect_identical(lengths(warnings), c(0L, 1L, 0L, 0L, 0L, 0L, 0L))
  expect_identical(class(warnings[[2L]][[1L]])[1:2], c("gpuR_fallback_warning", "gpuR_warning"))
  expect_match(conditionMessage(warnings[[2L]][[1L]]), "no double precision.*type = \"float\"")
})

test_that("doubles go to another device that has them", {
  calls <- expression(
    is.null(setContext(2)), x <- vclVector(1:3, type = "float"), y <- x / vclVector(c(3, 3, 3)),
    c(x@.context_index, y@.context_index, (x * (y > 0))@.context_index, nrow(listContexts()))
  )
  results <- describe_calls_in(
    run_on_mask, calls,
    MASK_FLOAT_DEVICE = 2, POCL_DEVICES = "basic basic"
  )
  expect_identical(results[[3L]]$value, 1:3 / 3)
  expect_identical(results[[4L]]$value, c(2L, 1L, 2L, 2L))
})
