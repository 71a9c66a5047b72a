# Reductions and products of blocked objects; see R/array-blocked.R. Each returns a host value,
# unless its comment says otherwise.

#' Host values that have the same result as `x` for a member of the Summary group
#' @param x Any value.
#' @param name `character(1)`.
#' @param na.rm,finite `logical(1)`. Whether to skip missing values, and infinite ones too.
#' @noRd
compute_partial_summaries <- function(x, name, na.rm, finite) {
  if (name %in% c("min", "max", "range")) {
    return(unlist(map_blocks(list(x), reduce_extremes, name, na.rm || finite, finite)))
  }
  partials <- map_blocks(list(x), name = name, na.rm = na.rm, function(x, name, na.rm) {
    list(total = reduce_total(x, name, na.rm), is_integer = is.integer(x) || is.logical(x))
  })
  totals <- unlist(lapply(partials, `[[`, "total"))
  # `na.rm` must not remove a NaN that a block's own arithmetic produced.
  if (name == "sum" && partials[[1L]]$is_integer) {
    as_integer_if_fits(sum(as.double(totals)))
  } else {
    do.call(name, list(totals))
  }
}

#' A member of the Summary group
#' @param name `character(1)`.
#' @param values `list`. Its arguments, blocked or not.
#' @param na.rm `logical(1)`.
#' @noRd
compute_blocked_summary <- function(name, values, na.rm = FALSE) {
  finite <- name == "range" && isTRUE(as.logical(values[["finite"]]))
  if (name == "range") values[["finite"]] <- NULL
  if (name %in% c("any", "all")) {
    # The workers return equal warnings, which are signalled once.
    for (x in values) map_blocks(list(x), function(x) if (is_reducible(x)) warn_if_coerced(x))
  }
  partials <- lapply(values, compute_partial_summaries, name, na.rm, finite)
  removes_na <- na.rm && name %in% c("min", "max", "range")
  do.call(name, c(partials, na.rm = removes_na, if (finite) list(finite = TRUE)))
}

#' Merges two lists of `count` and `mean`, element by element. Weights below 1 cannot overflow.
#' @param a,b `list`.
#' @noRd
merge_means <- function(a, b) {
  count <- a$count + b$count
  weight_mean <- function(part) replace(part$mean, part$count == 0, 0) * (part$count / count)
  is_equal <- (a$mean == b$mean) %in% TRUE
  list(count = count, mean = base::ifelse(is_equal, a$mean, weight_mean(a) + weight_mean(b)))
}

#' @param x A blocked object.
#' @param na.rm `logical(1)`.
#' @noRd
compute_blocked_mean <- function(x, na.rm = FALSE) {
  fold_blocks(list(x), .combine = merge_means, na.rm = na.rm, function(x, na.rm) {
    list(count = as.double(if (na.rm) sum(!is.na(x)) else length(x)), mean = mean(x, na.rm = na.rm))
  })$mean
}

#' @param x A blocked object.
#' @noRd
has_blocked_na <- function(x) fold_blocks(list(x), function(x) anyNA(x), `||`)

#' The number of values in each column of a block, or of its non-missing values
#' @param x A gpuR matrix.
#' @param na.rm `logical(1)`.
#' @noRd
count_column_values <- function(x, na.rm) {
  as.double(if (na.rm) colSums(!is.na(x)) else rep(nrow(x), ncol(x)))
}

#' `colMeans()`. The result stays on the device unless `x` is blocked.
#' @param x A gpuR matrix, or a blocked one.
#' @param na.rm `logical(1)`.
#' @noRd
compute_column_means <- function(x, na.rm) {
  # Only a merge needs the counts, which take a second pass.
  if (!is_blocked(x)) {
    return(colMeans(x, na.rm))
  }
  fold_blocks(list(x), .combine = merge_means, na.rm = na.rm, function(x, na.rm) {
    list(count = count_column_values(x, na.rm), mean = to_host(colMeans(x, na.rm)))
  })$mean
}

#' One result for each column, with its name
#' @param name `character(1)`. `"sum"`, `"mean"`, `"prod"`, `"min"`, `"max"`, `"any"`, `"all"`,
#'   `"var"` or `"sd"`. Sums are real, as those of `colSums()` are.
#' @param x A blocked matrix.
#' @param na.rm `logical(1)`.
#' @noRd
reduce_blocked_columns <- function(name, x, na.rm = FALSE) {
  result <- switch(name,
    mean = to_host(compute_column_means(x, na.rm)),
    var = moments_to_variances(compute_blocked_moments(x, na.rm)),
    sd = sqrt(moments_to_variances(compute_blocked_moments(x, na.rm))),
    fold_blocks(
      list(x),
      function(x, name, na.rm) {
        to_host(if (name == "sum") colSums(x, na.rm) else apply(x, 2L, name, na.rm = na.rm))
      },
      switch(name, sum = `+`, prod = `*`, min = base::pmin, max = base::pmax, any = `|`, all = `&`),
      name, na.rm
    )
  )
  stats::setNames(result, colnames(x))
}

#' `crossprod()`. The sum stays on the device if the blocks are in this process.
#' @param x,y Operands with the same number of rows; `y` may be `NULL`.
#' @noRd
compute_blocked_crossprod <- function(x, y = NULL) {
  check_same_row_count(list(x, y))
  fold_blocks(list(x, y), .combine = `+`, function(x, y) {
    # Base R would treat a vector block of length 1 as a row vector.
    as_columns <- function(v) if (is.matrix(v)) v else `dim<-`(v, c(length(v), 1L))
    if (is.null(y)) crossprod(as_columns(x)) else crossprod(as_columns(x), as_columns(y))
  })
}
