# Validation of arguments that many functions share.

#' @param ... Arguments that nothing has matched.
#' @noRd
check_dots_empty <- function(...) {
  if (...length() > 0L) {
    abort("argument_error", "unused argument ", toString(sQuote(...names() %||% "", FALSE)))
  }
}

#' Checks that an argument is `TRUE` or `FALSE`
#' @param value Any value.
#' @param name `character(1)`. The argument's name.
#' @return `logical(1)`.
#' @noRd
as_flag <- function(value, name = deparse(substitute(value))) {
  flag <- if (is.atomic(value) && length(value) == 1L) as.logical(value) else NA
  if (is.na(flag)) abort("argument_error", "invalid '", name, "' argument: use TRUE or FALSE")
  flag
}

#' Checks that an argument is one number from 0 to `most`, and rounds it down
#' @param value Any value.
#' @param name `character(1)`. The argument's name.
#' @param most `numeric(1)`.
#' @return `numeric(1)`.
#' @noRd
as_count <- function(value, name = deparse(substitute(value)), most = 2^52) {
  if (!is.numeric(value) || length(value) != 1L || !isTRUE(value >= 0 && value <= most)) {
    abort(
      "argument_error", "invalid '", name, "' argument: use one number from 0 to ",
      format_count(most), ", not ", deparse(utils::head(value, 3L), nlines = 1L)
    )
  }
  floor(as.double(value))
}

#' Checks that an argument is one integer from `least` to `most`
#' @param value Any value.
#' @param most,least `numeric(1)`.
#' @param name `character(1)`. The argument's name.
#' @param cause `character(1)`. As for `abort()`.
#' @noRd
as_index <- function(value, most, least = 1, name = deparse(substitute(value)),
                     cause = "index_error") {
  index <- if (is.numeric(value) && length(value) == 1L) as.double(value) else NA
  if (!isTRUE(index >= least && index <= most && index == floor(index))) {
    abort(
      cause, "'", name, "' must be one whole number from ", format_count(least), " to ",
      format_count(most), ", not ", deparse(to_host(utils::head(value, 3L)), nlines = 1L)
    )
  }
  index
}

#' Checks a 1-based identifier, and converts it to an integer
#' @param value Any value.
#' @param name `character(1)`. The argument's name.
#' @noRd
as_id <- function(value, name) {
  as.integer(as_index(value, .Machine$integer.max, name = name, cause = "argument_error"))
}

#' Checks a tolerance
#' @param tol Any value.
#' @return `numeric(1)`.
#' @noRd
as_tolerance <- function(tol) {
  if (!is.numeric(tol) || length(tol) != 1L || is.na(tol)) {
    abort("argument_error", "invalid 'tol' argument: use one number")
  }
  as.double(tol)
}

#' Raises an error for a `type` other than `NULL`, `"float"` and `"double"`
#' @param type Any value.
#' @noRd
check_real_type <- function(type) {
  if (!is.null(type) && !(is.character(type) && isTRUE(type %in% c("float", "double")))) {
    abort("type_error", "'type' must be \"float\" or \"double\", not ", deparse(type, nlines = 1L))
  }
}
