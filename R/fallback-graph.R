# The arithmetic of the graph on the host device. src/bridge/fallback/host_arithmetic.cpp calls it.

#' One elementwise node
#' @param name `character(1)`. A row of the table in `src/graph/operation.cpp`, or `"identity"`.
#' @param operands `list` of vectors, which are recycled.
#' @param count `numeric(1)`. The length of the result.
#' @param type `character(1)`. Its R type.
#' @param warns `logical(1)`. Whether the user's call signals base R's warnings.
#' @noRd
apply_host_operation <- function(name, operands, count, type, warns) {
  f <- get_host_operation(name)
  # R recycles to the longest operand, which must not cut another's cycle short.
  if (length(operands) > 1L && max(lengths(operands)) < count) {
    operands[[1L]] <- rep_len(operands[[1L]], count)
  }
  values <- with_host_warnings(as.vector(call_with_args(f, operands), type), warns)
  if (length(values) == count) values else rep_len(values, count)
}

# The rows that are not a function of base R by their name, with the operands in order.
host_operations <- list2env(parent = emptyenv(), list(
  square = function(x) x^2,
  cube = function(x) x^3,
  root = function(x) x^0.5,
  pmin = function(x, y) pmin.int(x, y),
  pmax = function(x, y) pmax.int(x, y),
  pmin.na.rm = function(x, y) pmin.int(x, y, na.rm = TRUE),
  pmax.na.rm = function(x, y) pmax.int(x, y, na.rm = TRUE),
  besselI = function(x, nu, is_scaled) base::besselI(x, nu, is_scaled[1L] != 0),
  besselK = function(x, nu, is_scaled) base::besselK(x, nu, is_scaled[1L] != 0),
  qf_exact = function(p, df1, df2, tail) {
    # qf() approximates where a degree of freedom is large, which is exact if it is infinite.
    complement <- stats::qbeta(p, df2 / 2, df1 / 2, lower.tail = FALSE)
    values <- stats::qbeta(p, df1 / 2, df2 / 2) / complement * df2 / df1
    base::ifelse(is.nan(values), stats::qf(p, df1, df2), values)
  }
))

#' The R function of a row of the table in `src/graph/operation.cpp`
#' @param name `character(1)`.
#' @noRd
get_host_operation <- function(name) {
  host_operations[[name]] <-
    host_operations[[name]] %||% baseenv()[[name]] %||% make_host_distribution(name)
}

#' @param name `character(1)`. The row of a distribution function, such as `"pgamma_scale.log"`.
#' @noRd
make_host_distribution <- function(name) {
  is_log <- endsWith(name, ".log")
  row <- sub(".log", "", name, fixed = TRUE)
  parameter_names <- distribution_forms[[substring(row, 2L)]]
  parameters <- lapply(sprintf("..%d", seq_along(parameter_names) + 1L), as.name)
  flags <- if (startsWith(row, "d")) {
    list(log = is_log)
  } else {
    list(lower.tail = quote(...elt(...length())[1L] > 0), log.p = is_log)
  }
  f <- getExportedValue("stats", sub("_.*", "", row))
  body <- as.call(c(f, quote(..1), stats::setNames(parameters, parameter_names), flags))
  as.function(c(formals(function(...) NULL), body), baseenv())
}

#' @param operands `list` of two matrices, or of one that is both factors.
#' @param transposes_left,transposes_right `logical(1)`.
#' @noRd
multiply_host_matrices <- function(operands, transposes_left, transposes_right) {
  x <- operands[[1L]]
  y <- if (length(operands) == 2L) operands[[2L]]
  if (transposes_left) {
    base::crossprod(x, if (transposes_right && !is.null(y)) base::t(y) else y)
  } else if (transposes_right) {
    base::tcrossprod(x, y)
  } else {
    x %*% y
  }
}

#' A reduction that computes, rather than compares
#' @param reduction `integer(1)`. The 1-based index of a `Reduction` in `src/graph/op.h`.
#' @param operands `list` of one matrix, or of a long vector.
#' @param by_rows `logical(1)`. Whether each row has a result, or each column.
#' @param na.rm `logical(1)`.
#' @noRd
reduce_host_matrix <- function(reduction, operands, by_rows, na.rm) {
  x <- operands[[1L]]
  name <- c("sum", "mean", "prod", "var", "sd", "norm", "moments")[min(reduction, 7L)]
  is_total <- !has_dim(x) || ncol(x) == 1L && !by_rows
  if (name %in% c("sum", "mean") && !is_total) {
    suffix <- if (name == "sum") "Sums" else "Means"
    return(baseenv()[[paste0(if (by_rows) "row" else "col", suffix)]](x, na.rm))
  }
  if (name %in% c("sum", "mean")) {
    # An integer sum becomes a double where it overflows.
    return(baseenv()[[name]](x, na.rm = na.rm) + 0)
  }
  x <- if (by_rows) base::t(x) else as.matrix(x)
  switch(name,
    prod = apply_to_host_columns(x, prod, na.rm = na.rm),
    norm = apply_to_host_columns(x, compute_host_norm),
    moments = compute_host_moments(x, na.rm),
    var = compute_host_moments(x, na.rm)[, 3L],
    sd = sqrt(compute_host_moments(x, na.rm)[, 3L])
  )
}

#' The concatenated results of `f` on each column
#' @param x A matrix.
#' @param f `function`.
#' @param ... Passed to `f`.
#' @noRd
apply_to_host_columns <- function(x, f, ...) {
  unlist(lapply(seq_len(ncol(x)), function(j) f(x[, j], ...)), use.names = FALSE)
}

#' The Euclidean norm, with no intermediate overflow or underflow
#' @param x A numeric or complex vector.
#' @noRd
compute_host_norm <- function(x) base::norm(matrix(abs(x)), "F")

#' A matrix with a row for each column of `x`, and a column for each `Moment` of
#' `src/graph/reduction.h`
#' @param x A real matrix.
#' @param na.rm `logical(1)`.
#' @noRd
compute_host_moments <- function(x, na.rm) {
  counts <- if (na.rm) base::colSums(!is.na(x)) else rep(nrow(x), ncol(x))
  means <- base::colMeans(x, na.rm)
  deviations <- x - rep(means, each = nrow(x))
  corrections <- base::colMeans(deviations, na.rm)
  variances <- (base::colSums(deviations^2, na.rm) - counts * corrections^2) / (counts - 1)
  # var() squares in extended precision, where the platform has that.
  is_extreme <- !is.finite(variances) | variances > 0 & variances < 1e-280
  for (j in base::which(is_extreme & is.finite(means) & counts > 1)) {
    variances[j] <- stats::var(x[, j], na.rm = na.rm)
  }
  # `na.rm` has also removed the NaN deviation of an infinite value.
  variances <- replace(pmax.int(variances, 0), !is.finite(means), NaN)
  variances[counts < 2 | !na.rm & base::colSums(is.na(x)) > 0] <- NA
  corrections[!is.finite(corrections)] <- 0
  unname(cbind(means, corrections, variances, replace(sqrt(variances), counts < 2, 0)))
}
