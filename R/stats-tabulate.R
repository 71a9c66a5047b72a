#' Counts and contingency tables
#'
#' As [base::tabulate()] and [base::table()]. The elements are counted on the device, and only the
#' counts and the distinct values are downloaded.
#' @param ... For `table()`, base R's arguments. It runs on the device if a vector to classify is a
#'   gpuR object, or a factor from [cut()] of one.
#' @return A host integer vector or table.
#' @name gpuR-tabulate
#' @eval format_method_aliases("tabulate")
#' @aliases tabulate
#' @exportMethod tabulate
#' @export tabulate
#' @examplesIf nrow(listContexts()) > 0
#' cylinders <- vclVector(mtcars$cyl)
#' tabulate(cylinders)
#' table(cylinders, manual = mtcars$am == 1)
NULL

setGeneric("tabulate", signature = "bin")
setMethod("tabulate", "gpuArray", function(bin, nbins = max(1L, bin, na.rm = TRUE)) {
  if (!is.numeric(bin)) abort("type_error", "'bin' must be numeric or a factor")
  if (!are_comparable(bin)) {
    return(call_base_fallback(base::tabulate, bin, nbins))
  }
  if (!is.integer(bin)) bin <- new_gpu_object(cpp_to_device(bin, "integer", 0L), bin)
  # max() dispatches on its first argument only.
  if (missing(nbins)) nbins <- max(bin, 1L, na.rm = TRUE)
  if (is.logical(nbins)) nbins <- as.integer(nbins)
  cpp_count_bins(bin, as_count(nbins, most = .Machine$integer.max))
})

table_option_names <- c("exclude", "useNA", "dnn", "deparse.level")

#' @rdname gpuR-tabulate
#' @export
table <- function(...) {
  arguments <- list(...)
  is_on_device <- function(x) {
    if (is.factor(x)) is_device_factor(x) else is_gpu_array(x)
  }
  if (!any(vapply(arguments, is_on_device, NA))) {
    is_foreign <- any(vapply(arguments, isS4, NA)) && !any_on_device(...)
    table <- if (is_foreign) get_masked_function("table") else base::table
    return(table(...))
  }
  arguments <- add_table_names(arguments, environment())
  with_error_class("argument_error", {
    call_with_args(count_combinations, arguments) %||%
      call_with_args(base::table, lapply(arguments, to_host, implicit = TRUE))
  })
}

#' Whether the codes of a factor are only on a device
#' @param x `factor`.
#' @noRd
is_device_factor <- function(x) {
  cpp_is_device(x) && isTRUE(cpp_get_residencies(list(base::unclass(x))) == 2L)
}

#' Adds the default `dnn` to the arguments of `table()`
#' @param arguments `list`.
#' @param frame `environment`. That of the call.
#' @noRd
add_table_names <- function(arguments, frame) {
  if ("dnn" %in% names(arguments)) {
    return(arguments)
  }
  expressions <- as.list(do.call(substitute, list(quote(list(...)), frame)))[-1L]
  given_names <- names(expressions) %||% character(length(expressions))
  level <- arguments[["deparse.level"]] %||% 1
  format_name <- function(expr) {
    if (level == 2 || level == 1 && is.name(expr)) base::deparse(expr, nlines = 1L)[1L] else ""
  }
  is_unnamed <- given_names == ""
  given_names[is_unnamed] <- vapply(expressions[is_unnamed], format_name, "")
  c(arguments, list(dnn = given_names[!given_names %in% table_option_names]))
}

#' `table()`, or `NULL` if the device does not support the arguments
#' @param ... As for [table()], with a `dnn`.
#' @noRd
count_combinations <- function(...) {
  arguments <- list(...)
  options <- lapply(arguments[names(arguments) %in% c("exclude", "useNA")], to_host)
  vectors <- unname(arguments[!names(arguments) %in% table_option_names])
  if (length(vectors) == 0L || !are_classifying_vectors(vectors, cpp_length(vectors[[1L]]))) {
    return(NULL)
  }
  prototype <- Find(is_gpu_array, vectors)
  factors <- lapply(vectors, encode_table_margin, prototype, options)
  cells <- if (all(lengths(factors) > 0L)) cross_factors(factors)
  if (is.null(cells)) {
    return(NULL)
  }
  counts <- cpp_count_bins(cells$codes, cells$count)
  dimnames <- `names<-`(cells$dimnames, arguments[["dnn"]])
  base::`oldClass<-`(array(counts, cells$dim, dimnames), "table")
}

#' Encodes a vector as `table()` classifies it, or returns `NULL`
#' @inheritParams encode_factor
#' @param options `list`. The `exclude` and `useNA` of the call, if it has them.
#' @noRd
encode_table_margin <- function(x, prototype, options) {
  classify <- function(values) {
    classes <- if (length(options) == 0L) classify_integers(values)
    if (!is.null(classes)) {
      return(classes)
    }
    counts <- call_with_args(base::table, c(list(values), options))
    levels <- dimnames(counts)[[1L]]
    codes <- match(as.character(values), levels)
    # A level can remain although its values are excluded.
    codes[counts[codes] %in% 0L] <- NA
    if (all(base::tabulate(codes, length(levels)) == counts)) {
      base::structure(codes, levels = as.character(levels), class = "factor")
    }
  }
  if (is.factor(x) && length(options) == 0L) {
    encode_factor(x, prototype)
  } else if (is.factor(x) || is_encodable(x, prototype)) {
    encode_distinct_values(x, prototype, classify)
  } else if (is.character(x) && !is.object(x)) {
    distinct <- unique(as.vector(x))
    classes <- classify(distinct)
    if (!is.null(classes)) encode_factor(classes[match(x, distinct)], prototype)
  }
}
