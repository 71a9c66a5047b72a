# The functions that containers do not support, and the error that they raise. Base R's default
# methods would misread a container, or fail with a misleading message.

#' @include array-containers.R array-diagonal.R array-margins.R array-scan.R array-sort.R
#' @include array-summary.R batch-class.R linalg-solve.R linalg-svd.R stats-covariance.R
NULL

# The generics that raise the error, by class and dispatch system. An entry for gpuContainer applies
# to each subclass that has no method of its own.
unsupported_generics <- list(
  gpuContainer = list(
    s3 = c(
      "[[", "[[<-", "aperm", "as.data.frame", "cbind", "chol", "base::determinant", "diff", "dim<-",
      "duplicated", "isSymmetric", "median", "na.exclude", "na.omit", "prcomp", "qr", "quantile",
      "rbind", "rep", "rowsum", "solve", "sort", "summary", "unique", "xtfrm"
    ),
    s4 = c(
      "colMeans", "colSums", "cor", "cov", "cov2cor", "norm", "rank", "rcond", "rowMeans",
      "rowSums", "svd", "var", "which", "which.max", "which.min"
    )
  ),
  gpuBatch = list(s3 = "is.unsorted", s4 = c("col", "diag<-", "row")),
  gpuDistributed = list(s3 = c("[<-", "c", "format", "is.unsorted", "subset"))
)

# The parts of the error that depend on the container's class.
container_error_details <- list(
  gpuCompressed = list(
    cause = "type_error", noun = "a sparse matrix",
    advice = "To make it dense, use vclMatrix(x) or as(x, \"matrix\")."
  ),
  gpuBatch = list(
    cause = "type_error", noun = "a batch",
    advice = paste(
      "Convert it with as.array(x) or as.list(x). ?`gpuBatch-algebra` lists the functions that",
      "apply to each member once gpuR is attached."
    )
  ),
  gpuDistributed = list(
    cause = "unsupported_error", noun = "a distributed matrix",
    advice = paste(
      "as.matrix(x) gathers all its values in this process. ?`gpuR-distributed` lists the",
      "supported functions."
    )
  )
)

#' Raises the error for an operation that a container does not support
#' @param operation `character(1)`. The subject of the message, such as `"sort()"`.
#' @param x The container.
#' @param reason `character(1)` or `NULL`.
#' @param cause `character(1)`. As for `abort()`.
#' @noRd
stop_unsupported <- function(operation, x, reason = NULL, cause = details$cause) {
  is_class <- inherits(x, names(container_error_details), which = TRUE) > 0L
  details <- container_error_details[is_class][[1L]]
  abort(
    cause, operation, " is not supported for ", details$noun, " [", format_size(x), "]",
    if (!is.null(reason)) ": ", reason, ". ", details$advice
  )
}

#' Formats a function's name for a message, as `sort()` or, for an operator, in backticks
#' @param name `character(1)`.
#' @noRd
format_function_name <- function(name) {
  sprintf(if (make.names(name) == name) "%s()" else "`%s`", name)
}

#' @importFrom stats na.omit na.exclude
#' @evalNamespace unlist(lapply(names(unsupported_generics), function(class) {
#'   generics <- unsupported_generics[[class]]$s3
#'   method <- ifelse(endsWith(generics, "<-"), "replacement", "generic")
#'   Map(format_s3_directives, class, paste0("stop_unsupported_", method), generics)
#' }), use.names = FALSE)
stop_unsupported_generic <- function(...) {
  # cbind() and rbind() dispatch internally, and do not define `.Generic`.
  generic <- get0(".Generic", inherits = FALSE) %||% deparse1(sys.call()[[1L]])
  # Arguments after the container may be empty, or not meant for standard evaluation.
  index <- 1L
  while (!is_container(...elt(index))) index <- index + 1L
  stop_unsupported(format_function_name(generic), ...elt(index))
}

# R CMD check requires the parameter `value` in a replacement method, and rejects it in others.
stop_unsupported_replacement <- function(x, ..., value) {
  stop_unsupported(format_function_name(.Generic), x)
}

#' Sets the S4 methods that `unsupported_generics` lists
#' @noRd
set_unsupported_methods <- function() {
  for (class in names(unsupported_generics)) {
    for (generic in unsupported_generics[[class]]$s4) {
      parameters <- formals(getGeneric(generic))
      container <- as.name(names(parameters)[1L])
      body <- call("stop_unsupported", format_function_name(generic), container)
      method <- as.function(c(parameters, body), topenv())
      setMethod(generic, class, method, where = topenv())
      # Otherwise their methods for c("ANY", "missing") would make dispatch ambiguous.
      if (generic %in% c("norm", "rcond")) {
        setMethod(generic, c(class, "missing"), method, where = topenv())
      }
    }
  }
}

set_unsupported_methods()
