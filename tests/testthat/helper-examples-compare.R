# Compares the records of two runs of an example. Only rounding may differ, and signs once the
# example has computed eigenvectors or singular vectors.

# The largest difference that counts as rounding, for each element. If all elements are near zero,
# they are residuals, which consist of rounding error.
get_rounding_tolerance <- function(actual, expected) {
  magnitudes <- abs(c(actual, expected))
  largest <- max(0, magnitudes[is.finite(magnitudes)])
  if (largest < 1e-10) 2e-10 else 1e-6 * abs(expected) + 1e-9 * largest
}

# Whether each pair of numbers agrees. Either of NA and NaN may result from arithmetic.
match_numbers <- function(actual, expected, tolerance) {
  is_close <- actual == expected | is.finite(expected) & abs(actual - expected) <= tolerance
  is_close %in% TRUE | is.na(actual) & is.na(expected)
}

# Whether two arrays agree after changing the signs of whole rows and columns.
is_equal_up_to_signs <- function(actual, expected, tolerance) {
  if (!all(match_numbers(abs(actual), abs(expected), tolerance))) {
    return(FALSE)
  }
  if (!is.matrix(expected) || is.complex(expected)) {
    return(TRUE)
  }
  signs <- sign(actual) * sign(expected) * (abs(expected) > tolerance)
  signs[is.na(signs)] <- 0
  if (ncol(signs) > nrow(signs)) signs <- t(signs)
  all(abs(crossprod(signs)) == crossprod(abs(signs)))
}

# Removes the addresses and the names of temporary files.
normalize_text <- function(text) {
  text <- iconv(text, "UTF-8", "UTF-8", sub = "byte")
  pattern <- "<bytecode: [^>]*>\n?|0x[0-9a-f]{6,}|Rtmp\\w+/[\\w./-]+|file[0-9a-f]{8,}"
  gsub(pattern, "", text, perl = TRUE)
}

number_pattern <- "-?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+][0-9]+)?"

extract_numbers <- function(text) {
  unlist(regmatches(text, gregexpr(number_pattern, text, perl = TRUE, useBytes = TRUE)))
}

extract_words <- function(text) {
  # The sign of an imaginary part is separate from its digits.
  text <- gsub(paste0("[+]?", number_pattern), " # ", text, perl = TRUE)
  unlist(strsplit(trimws(text), "[[:space:]]+"))
}

# The value of the last digit of each number. An integer is exact, unless `other_numbers` shows
# that the format has changed.
get_printed_precision <- function(numbers, other_numbers) {
  exponents <- as.numeric(ifelse(grepl("e", numbers), sub(".*e", "", numbers), "0"))
  decimal_counts <- nchar(sub("^[^.]*[.]?", "", sub("e.*", "", numbers)))
  is_exact <- !grepl("[.e]", numbers) & !grepl("e[+]", other_numbers)
  ifelse(is_exact, 0, 10^(exponents - decimal_counts))
}

# Whether two strings have the same words, and the same numbers to their printed precision. Their
# white space may differ only if a number does.
is_same_text <- function(actual, expected, allows_signs = FALSE) {
  actual <- normalize_text(actual)
  expected <- normalize_text(expected)
  actual_numbers <- extract_numbers(actual)
  expected_numbers <- extract_numbers(expected)
  if (identical(actual_numbers, expected_numbers)) {
    return(identical(actual, expected))
  }
  if (!identical(extract_words(actual), extract_words(expected))) {
    return(FALSE)
  }
  precision <- pmax(
    get_printed_precision(actual_numbers, expected_numbers),
    get_printed_precision(expected_numbers, actual_numbers)
  )
  convert <- function(numbers) if (allows_signs) abs(as.numeric(numbers)) else as.numeric(numbers)
  actual <- convert(actual_numbers)
  expected <- convert(expected_numbers)
  tolerance <- precision + get_rounding_tolerance(actual, expected)
  all(match_numbers(actual, expected, tolerance))
}

format_value_pair <- function(actual, expected) {
  format_value <- function(x) strtrim(toString(encodeString(as.character(x))), 150L)
  sprintf("got [%s], expected [%s]", format_value(actual), format_value(expected))
}

# Describes the first difference of two atomic vectors of one type and length, or returns NULL.
describe_vector_difference <- function(actual, expected, allows_signs) {
  if (is.double(expected) || is.complex(expected)) {
    tolerance <- get_rounding_tolerance(actual, expected)
    is_same <- match_numbers(actual, expected, tolerance) |
      (allows_signs && is_equal_up_to_signs(actual, expected, tolerance))
  } else {
    is_same <- match_numbers(as.vector(actual == expected), TRUE, 0) |
      is.na(actual) & is.na(expected)
    for (k in if (is.character(expected)) which(!is_same)) {
      is_same[k] <- is_same_text(actual[k], expected[k], allows_signs)
      if (!is_same[k]) break
    }
  }
  index <- match(FALSE, is_same)
  if (!is.na(index)) sprintf("[%d]: %s", index, format_value_pair(actual[index], expected[index]))
}

# Describes the first difference of two results of snapshot_value(), or returns NULL.
describe_value_difference <- function(actual, expected, allows_signs = FALSE) {
  describe_shape <- function(x) {
    c(typeof(x), if (is.null(dim(x))) length(x) else dim(x), if (is.list(x)) names(x))
  }
  if (identical(actual, expected)) {
    return(NULL)
  }
  if (!identical(describe_shape(actual), describe_shape(expected))) {
    return(paste(":", format_value_pair(describe_shape(actual), describe_shape(expected))))
  }
  if (!is.list(expected)) {
    return(describe_vector_difference(actual, expected, allows_signs))
  }
  for (k in seq_along(expected)) {
    difference <- describe_value_difference(actual[[k]], expected[[k]], allows_signs)
    if (!is.null(difference)) {
      name <- c(names(expected)[k], k)[1L]
      return(paste0(if (!name %in% "data") paste0("$", name), difference))
    }
  }
}

describe_condition_difference <- function(actual, expected) {
  is_same <- function(actual, expected) {
    is_compared <- !is.na(expected)
    all(mapply(is_same_text, actual[is_compared], expected[is_compared]))
  }
  is_same_list <- identical(actual, expected) ||
    length(actual) == length(expected) && all(mapply(is_same, actual, expected))
  if (!is_same_list) paste(":", format_value_pair(unlist(actual), unlist(expected)))
}

describe_output_difference <- function(actual, expected, expression, allows_signs) {
  if (identical(actual$output, expected$output) ||
    is_same_text(actual$output, expected$output, allows_signs)) {
    return(NULL)
  }
  outputs <- normalize_text(c(actual$output, expected$output))
  # Rounding can change where the columns of a printed value wrap, and so the order of its numbers.
  prints_value <- isTRUE(expected$visible) || identical(all.names(expression)[1L], "print")
  if (prints_value && !identical(actual$value, expected$value) &&
    setequal(extract_words(outputs[1L]), extract_words(outputs[2L]))) {
    return(NULL)
  }
  lines <- strsplit(outputs, "\n", fixed = TRUE)
  is_same_line <- function(k) is_same_text(lines[[1L]][k], lines[[2L]][k], allows_signs)
  index <- Position(Negate(is_same_line), seq_len(max(lengths(lines))), nomatch = 1L)
  sprintf(", line %d: %s", index, format_value_pair(lines[[1L]][index], lines[[2L]][index]))
}

# Describes the first difference of two steps, or returns NULL.
describe_step_difference <- function(actual, expected, expression, allows_signs) {
  timer_functions <- c("system.time", "proc.time", "Sys.time", "date")
  is_timed <- any(all.names(expression) %in% timer_functions) ||
    identical(expected$value, "proc_time")
  differences <- c(
    error = describe_condition_difference(actual$error, expected$error),
    visibility = describe_value_difference(actual$visible, expected$visible),
    value = if (!is_timed) describe_value_difference(actual$value, expected$value, allows_signs),
    warnings = describe_condition_difference(actual$warnings, expected$warnings),
    messages = describe_condition_difference(actual$messages, expected$messages),
    output = if (!is_timed) describe_output_difference(actual, expected, expression, allows_signs)
  )
  if (length(differences) > 0L) paste0(names(differences)[1L], differences[[1L]])
}

# gpuR objects defer their warnings, and their methods have other calls and error messages. So
# this keeps only whether a step failed, and the warnings that no step of `other_steps` has.
relax_conditions <- function(steps, other_steps) {
  get_messages <- function(conditions) lapply(conditions, `[[`, "message")
  other_warnings <- get_messages(do.call(c, lapply(other_steps, `[[`, "warnings")))
  Map(steps, other_steps, f = function(step, other_step) {
    step$warnings <- setdiff(get_messages(step$warnings), other_warnings)
    step$messages <- get_messages(step$messages)
    if (length(other_step$error) > 0L) step$error <- rep(list("an error"), length(step$error))
    step
  })
}

# One description for each step, which is NA where the runs agree.
describe_run_differences <- function(actual, expected, code, mode, allows_signs = FALSE) {
  runs <- list(actual, expected)
  if (mode == "objects") runs <- Map(relax_conditions, runs, rev(runs))
  expressions <- c(as.list(code), quote(variables))
  differences <- Map(describe_step_difference, runs[[1L]], runs[[2L]], expressions, allows_signs)
  vapply(seq_along(differences), function(k) {
    if (is.null(differences[[k]])) {
      return(NA_character_)
    }
    paste(strtrim(gsub("\\s+", " ", deparse1(expressions[[k]])), 110L), "=>", differences[[k]])
  }, "")
}

# Returns list(status, details). `rerun_plainly()` is called only if the first comparison differs.
compare_runs <- function(actual, expected, code, mode, rerun_plainly) {
  if (all(is.na(describe_run_differences(actual, expected, code, mode)))) {
    return(list(status = "agrees"))
  }
  # The rerun is the reference, since only a first run has the effects of loading a package.
  repeated <- rerun_plainly()
  allows_signs <- attr(repeated, "allows_signs")
  differences <- describe_run_differences(actual, repeated, code, mode, allows_signs)
  if (all(is.na(differences))) {
    return(list(status = "agrees"))
  }
  is_stable <- is.na(describe_run_differences(expected, repeated, code, mode))
  list(
    status = if (all(is_stable)) "disagrees" else "nondeterministic",
    details = differences[is_stable & !is.na(differences)]
  )
}
