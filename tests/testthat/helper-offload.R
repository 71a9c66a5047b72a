# The value, output and conditions of an expression, and the random number that follows it. It is
# evaluated in a function of its own, so a condition with no call of its own reports that one.
describe_evaluation <- function(code, envir) {
  run_code <- as.function(list(code), envir)
  describe_condition <- function(condition) {
    list(conditionMessage(condition), deparse(conditionCall(condition)))
  }
  warnings <- list()
  set.seed(1)
  output <- utils::capture.output(result <- withCallingHandlers(
    tryCatch(withVisible(run_code()), error = describe_condition),
    warning = function(condition) {
      warnings <<- c(warnings, list(describe_condition(condition)))
      invokeRestart("muffleWarning")
    }
  ))
  list(result = result, output = output, warnings = warnings, next_random_number = stats::runif(1))
}

# Each expression must behave under with_gpu() as it does plainly, in an environment that has the
# caller's variables and sees base R's functions, not gpuR's. `launches` says whether it must launch
# a kernel; NA allows either.
expect_same_evaluation <- function(expressions, launches = NA, min_size = 0, values = list()) {
  envir <- list2env(values, parent = asNamespace("stats"))
  for (code in expressions) {
    expected <- describe_evaluation(code, envir)
    launch_count <- gpuStats()$launched
    actual <- describe_evaluation(bquote(gpuR::with_gpu(.(code), .(min_size))), envir)
    label <- deparse1(code)
    testthat::expect_false(cpp_contains_gpu_array(actual), label = label)
    testthat::expect_equal(actual, expected, tolerance = 1e-9, label = label)
    if (!is.na(launches) && has_double_device()) {
      testthat::expect_identical(gpuStats()$launched > launch_count, launches, label = label)
    }
  }
}

# A truncated decomposition without the signs of its vectors and the counts of its steps.
normalize_decomposition <- function(result) {
  for (name in intersect(names(result), c("u", "v", "vectors", "rotation", "x"))) {
    if (!is.null(result[[name]])) result[[name]] <- abs(result[[name]])
  }
  for (name in intersect(names(result), c("iter", "mprod", "niter", "nops"))) {
    result[[name]] <- typeof(result[[name]])
  }
  result
}

# As expect_same_evaluation(), for an iteration that must run on the device.
expect_same_decomposition <- function(expressions, values) {
  envir <- list2env(values, parent = asNamespace("stats"))
  for (code in expressions) {
    expected <- describe_evaluation(code, envir)
    launch_count <- gpuStats()$launched
    actual <- describe_evaluation(bquote(gpuR::with_gpu(.(code), 0)), envir)
    testthat::expect_gt(gpuStats()$launched, launch_count + 20, label = deparse1(code))
    testthat::expect_false(cpp_contains_gpu_array(actual))
    actual$result$value <- normalize_decomposition(actual$result$value)
    expected$result$value <- normalize_decomposition(expected$result$value)
    testthat::expect_equal(actual, expected, tolerance = 1e-4, label = deparse1(code))
  }
}
