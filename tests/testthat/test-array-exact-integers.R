# Calls in the integer vector `i`, the integer matrix `m` and the real vector `x`.
integer_calls <- expression(
  i %% 2, i == 20240100, i - 16777216, i / 2L, i + x, i * x, i > x, x == 16777217L, floor(i),
  ifelse(i > 0, i, 0.5), ifelse(i > 0, i, x), pmin(i, 3e7), pmax(i, x), c(i, 0.5), c(x, i),
  cbind(i, x), replace(i, 3, 0.5), replace(x, 1:3, i), `[<-`(m, 3, , value = 0.5),
  x[i - 16777216L], sum(i), mean(i), range(i), rowSums(m), colMeans(m), max.col(m, "last")
)
integer_data <- list(
  i = c(16777217L, 20240101L, 16777219L), x = c(16777216, 0.5, 1),
  m = cbind(c(16777217L, 20240101L, 3L), c(16777216L, 20240100L, 4L))
)
expected_values <- lapply(integer_calls, eval, integer_data)

test_that("the float default rounds no integer on a device with double precision", {
  withr::local_options(gpuR.default.type = "float")
  data <- lapply(integer_data, function(x) if (is.matrix(x)) vclMatrix(x) else vclVector(x))
  for (k in seq_along(integer_calls)) {
    actual <- as_host(eval(integer_calls[[k]], data))
    label <- deparse1(integer_calls[[k]])
    expect_equal(actual, expected_values[[k]], tolerance = 1e-15, label = label)
  }
  expect_identical(typeof(data$x + vclVector(1:3)), "float")
  expect_identical(typeof(data$x / 16777217L), "float")
  table <- data.frame(id = integer_data$i, value = 0.5)
  expect_identical(vclMatrix(table)[], as.matrix(table))
  expect_identical(as.matrix(gpuSparse(integer_data$m)), integer_data$m + 0)
})

test_that("the float default rounds no integer on a device without double precision", {
  result <- run_on_relay(RELAY_NO_FP64 = "1", {
    options(gpuR.default.type = "float", gpuR.fallback = "error")
    data <- lapply(.(integer_data), function(x) if (is.matrix(x)) vclMatrix(x) else vclVector(x))
    get_error_class <- function(code) class(tryCatch(code, error = identity))[1L]
    list(
      has_double = deviceHasDouble(),
      values = lapply(.(integer_calls), function(code) eval(code, data)[]),
      errors = c(
        get_error_class(crossprod(data$m)),
        get_error_class(gpuFunction(function(i) i %% 2)(data$i))
      ),
      small_type = typeof(vclVector(1:3) %% 2), converted = vclVector(data$i, type = "float")[]
    )
  })
  expect_false(result$has_double)
  expect_equal(result$values, expected_values, tolerance = 1e-15)
  expect_identical(result$errors, rep("gpuR_precision_error", 2L))
  expect_identical(result$small_type, "float")
  expect_identical(result$converted, round_to_float(integer_data$i + 0))
})
