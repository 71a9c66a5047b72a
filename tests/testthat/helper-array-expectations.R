# Base R is the oracle: expect_base() runs one expression on host values and on gpuR objects.

# Expects `code` to produce base R's value, type, attributes, warnings or error when the variables
# in `...` are gpuR objects, and to transfer no more than its host operands and results. `.(x)` in
# the code is replaced by the caller's x.
#   .type    "float" or "fcomplex" makes the real and complex variables single precision
#   .host    names of variables that stay on the host
#   .ulps    the error allowed, in epsilons; with 0, NA and NaN are distinguished too
#   .scale   the error's reference magnitude, where it exceeds the element: a bound such as
#            abs(a) %*% abs(b), or "largest" for the largest element
#   .result  "device" or "host": the expected location of the result
#   .moves   TRUE if the computation may transfer data to or from the host
expect_base <- function(.code, ..., .type = NULL, .host = character(), .family = "vcl", .ulps = 8,
                        .scale = 0, .result = NULL, .moves = FALSE) {
  caller <- parent.frame()
  code <- do.call(bquote, list(substitute(.code), caller))
  variables <- list(...)
  if (is_single(.type)) variables <- lapply(variables, round_to_float)
  evaluate <- function(values) tryCatch(eval(code, values, caller), error = function(error) error)
  expected_warnings <- collect_warnings(expected <- evaluate(variables))
  device_names <- setdiff(names(variables), .host)
  variables[device_names] <- lapply(variables[device_names], as_device, .type, .family)
  before <- gpuStats()
  actual_warnings <- collect_warnings(synchronize(actual <- evaluate(variables)))
  counter_deltas <- unlist(gpuStats()) - unlist(before)

  problem <- if (inherits(expected, "error")) {
    describe_error_mismatch(actual, expected)
  } else if (inherits(actual, "error")) {
    paste("an error:", conditionMessage(actual))
  } else {
    actual_warnings <- c(actual_warnings, collect_warnings(host_value <- as_host(actual)))
    c(
      find_mismatch(host_value, expected, .ulps * get_epsilon(.type), .scale),
      compare_warnings(actual_warnings, expected_warnings),
      check_result_location(actual, .result),
      # Without double precision, the fallback moves operands that meet a double.
      if (!.moves && has_double_device()) {
        check_transfer_bytes(
          counter_deltas, count_host_bytes(variables[.host]), count_host_bytes(actual)
        )
      }
    )
  }
  descriptions <- vapply(variables, function(x) {
    paste0(class(x)[1L], "[", toString(if (is.null(dim(x))) length(x) else dim(x)), "]")
  }, "")
  testthat::expect(is.null(problem), paste0(
    deparse1(code), " with ", toString(paste(names(variables), "=", descriptions)), ": ",
    problem[1L]
  ))
  invisible(actual)
}

# Evaluates `code`, and returns the messages of its warnings, which it muffles.
collect_warnings <- function(code) {
  messages <- character()
  withCallingHandlers(code, warning = function(condition) {
    messages <<- c(messages, conditionMessage(condition))
    invokeRestart("muffleWarning")
  })
  messages
}

# Describes how two sets of warning messages differ, or returns NULL. Counts are not compared, since
# base R repeats some warnings for each element.
compare_warnings <- function(actual, expected) {
  # These report a loss of accuracy in base R's own algorithms, which gpuR does not use.
  accuracy_pattern <- "loss of accuracy in modulus|full precision may not have been achieved"
  expected <- grep(accuracy_pattern, trimws(expected), value = TRUE, invert = TRUE)
  actual <- grep(accuracy_pattern, trimws(actual), value = TRUE, invert = TRUE)
  if (!setequal(actual, expected)) {
    format_difference("the set of warnings", unique(actual), unique(expected))
  }
}

# The classes of error that reject an input, and so may correspond to an error of base R's.
input_error_classes <- paste0(
  "gpuR_", c("type", "shape", "index", "argument", "numerical", "unsupported"), "_error"
)

describe_error_mismatch <- function(actual, expected) {
  if (!inherits(actual, "error")) {
    paste("no error, where base R raises:", conditionMessage(expected))
  } else if (inherits(actual, "gpuR_error")) {
    if (!inherits(actual, input_error_classes)) {
      paste0("an error of class ", class(actual)[1L], ": ", conditionMessage(actual))
    }
  } else if (!identical(actual$message, expected$message)) {
    paste("an unclassed error that is not base R's:", conditionMessage(actual))
  }
}

format_difference <- function(subject, actual, expected) {
  format_value <- function(x) {
    deparse(x, nlines = 3L, control = c("keepNA", "digits17", "showAttributes"))
  }
  paste(c(subject, "is", format_value(actual), "and not", format_value(expected)), collapse = " ")
}

# Describes how two host values differ, or returns NULL.
find_mismatch <- function(actual, expected, tolerance, scale) {
  sort_attributes <- function(x) attributes(x)[sort(names(attributes(x)))]
  find_list_mismatch <- function(a, b) {
    unlist(Map(find_mismatch, as_host(a), b, tolerance, list(scale)))[1L]
  }
  if (typeof(actual) != typeof(expected) || length(actual) != length(expected)) {
    return(format_difference("the value", actual, expected))
  }
  if (!identical(names(sort_attributes(actual)), names(sort_attributes(expected)))) {
    return(
      format_difference("the set of attributes", sort_attributes(actual), sort_attributes(expected))
    )
  }
  attribute_mismatch <- find_list_mismatch(sort_attributes(actual), sort_attributes(expected))
  attributes(actual) <- attributes(expected) <- NULL
  value_mismatch <- if (is.list(expected)) {
    find_list_mismatch(actual, expected)
  } else {
    find_element_mismatch(actual, expected, tolerance, scale)
  }
  c(attribute_mismatch, value_mismatch)[1L]
}

find_element_mismatch <- function(actual, expected, tolerance, scale) {
  if (tolerance == 0 || !(is.double(expected) || is.complex(expected))) {
    return(if (!identical(actual, expected)) format_difference("the value", actual, expected))
  }
  if (identical(scale, "largest")) scale <- max(0, abs(expected[is.finite(expected)]))
  is_close <- is.finite(expected) &
    abs(actual - expected) <= tolerance * pmax(abs(expected), scale)
  is_match <- (actual == expected | is_close) %in% TRUE | (is.na(actual) & is.na(expected))
  index <- which(!is_match)[1L]
  if (!is.na(index)) format_difference(paste("element", index), actual[index], expected[index])
}

check_result_location <- function(result, expected) {
  is_on_device <- is(result, "gpuArray") && !is.null(gpuR:::cpp_get_device_name(result))
  actual <- if (is_on_device) "device" else "host"
  if (!is.null(expected) && actual != expected) paste("the result is on the", actual)
}

# The size in bytes of the host numbers in a value.
count_host_bytes <- function(x) {
  if (is.list(x)) {
    return(sum(vapply(unclass(x), count_host_bytes, 0)))
  }
  if (gpuR:::cpp_is_device(x)) {
    return(count_host_bytes(attributes(x)[c("scaled:center", "scaled:scale")]))
  }
  if (is.atomic(x)) length(x) * (if (is.complex(x)) 16 else 8) else 0
}

# Another 128 bytes may be transferred, for counts, flags and literal subscripts. So a test of
# transfers needs operands of a hundred elements or more.
check_transfer_bytes <- function(counter_deltas, operand_bytes, result_bytes) {
  overhead_bytes <- 128
  if (counter_deltas[["uploaded"]] > operand_bytes + overhead_bytes) {
    paste(counter_deltas[["uploaded"]], "bytes were uploaded")
  } else if (counter_deltas[["downloaded"]] > result_bytes + overhead_bytes) {
    paste(counter_deltas[["downloaded"]], "bytes were downloaded")
  }
}
