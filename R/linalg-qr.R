#' QR decomposition and least squares
#'
#' `qr()` accepts a gpuR matrix of any shape. It returns base R's `"qr"` object, with base R's
#' `rank` and `pivot`, whose `qr` and `qraux` stay on the device. `qr.Q()`, `qr.R()`, `qr.X()`,
#' `qr.coef()`, `qr.qy()`, `qr.qty()`, `qr.fitted()`, `qr.resid()`, `qr.solve()` and `solve()`
#' accept base R's arguments, and run on the device when that object or the right-hand side is
#' there. Base R's own versions read the object too.
#'
#' `qr.solve(x, y)` is the fastest way to fit a tall matrix of full rank, since it never forms the
#' reflectors. It is as stable as Householder's method. On a GPU whose doubles are slow, it factors
#' a well-conditioned matrix in float, and refines the solution to double accuracy.
#' @param x A gpuR matrix.
#' @param tol `numeric(1)`. A column is aliased if its component orthogonal to the preceding columns
#'   is less than this fraction of its norm. The default is base R's `1e-7`, or `1e-5` for float,
#'   whose rounding errors would be mistaken for data at `1e-7`.
#' @param LAPACK `logical(1)`. Whether to pivot on the column of largest norm at each step, as is
#'   always done for complex matrices. On a large square matrix that is much slower.
#' @param ... Ignored, as in base R.
#' @param inplace `logical(1)`. Whether to overwrite `x` with the packed factors,
#'   [by reference][gpuR-references].
#' @return `qr()` returns a `list` of class `c("gpuQR", "qr")`, which also has `betas`: `qraux` as
#'   an unclassed vector. The others return gpuR matrices or vectors.
#' @seealso [gpuR-solve], [gpuR-cholesky]
#' @name gpuR-qr
#' @eval format_method_aliases("qr", "qr.Q", "qr.R", "qr.X", "qr.coef", "qr.qy", "qr.qty")
#' @eval format_method_aliases("qr.fitted", "qr.resid", "qr.solve")
#' @exportMethod qr qr.Q qr.R qr.X qr.coef qr.qy qr.qty qr.fitted qr.resid qr.solve
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(model.matrix(~ wt + hp + I(2 * wt), mtcars), type = "float")
#' fit <- qr(x)
#' fit$rank
#' qr.coef(fit, mtcars$mpg)
#' qr.solve(x[, 1:3], mtcars$mpg)
NULL

#' @param tol Any value; `NULL` for the default.
#' @param single `logical(1)`. Whether the work is in single precision.
#' @noRd
get_rank_tolerance <- function(tol, single) as_tolerance(tol %||% if (single) 1e-5 else 1e-7)

#' @rdname gpuR-qr
#' @method qr gpuArray
#' @export
qr.gpuArray <- function(x, tol = NULL, LAPACK = FALSE, ..., inplace = FALSE) {
  overwrites <- as_flag(inplace)
  components <- compute_qr(x, tol, LAPACK)
  if (overwrites) overwrite_values(x, components$qr)
  qraux <- components$qraux
  components$betas <- if (cpp_is_device(qraux)) cpp_remove_class(qraux) else qraux
  structure(components, class = c("gpuQR", "qr"))
}

#' Base R's `"qr"` object
#' @param x,tol,LAPACK As for `qr()`.
#' @noRd
compute_qr <- function(x, tol, LAPACK) {
  if (!cpp_is_supported(x) || length(x) == 0L) {
    components <- call_base_fallback(base::qr, x, tol %||% 1e-7, LAPACK)
    components[c("qr", "qraux")] <- lapply(components[c("qr", "qraux")], to_device_like, x)
    return(components)
  }
  x <- as_column_matrix(x)
  lapack <- is.complex(x) || as_flag(LAPACK)
  tol <- if (lapack) 0 else get_rank_tolerance(tol, is_single_precision(x))
  components <- cpp_qr(x, tol, lapack)
  names <- dimnames(x)
  if (!is.null(names[[2L]])) names[[2L]] <- names[[2L]][components$pivot]
  # Base R's LINPACK path keeps all the attributes, in their order.
  packed <- if (lapack) {
    new_gpu_object(components$qr, x, dim = dim(x))
  } else {
    cpp_copy_attributes(components$qr, x, x)
  }
  components$qr <- new_gpu_object(packed, x, dimnames = names)
  components$qraux <- new_gpu_object(components$qraux, x)
  structure(components, useLAPACK = if (lapack && !is.complex(x)) TRUE, class = "qr")
}

setGeneric("qr")
setMethod("qr", "gpuArray", function(x, ...) qr.gpuArray(x, ...))

setOldClass(c("gpuQR", "qr"))

#' Whether the device supports a decomposition and a right-hand side
#' @param qr A `"qr"` object.
#' @param ... The right-hand side, if there is one.
#' @noRd
is_device_qr_call <- function(qr, ...) {
  is.list(qr) && any_on_device(qr$qr, ...) && are_supported(qr$qr, qr$qraux, ...) &&
    is.matrix(qr$qr) && all(lengths(list(qr$qr, ...)) > 0L) &&
    (is.complex(qr$qr) || !any(vapply(list(...), is.complex, NA)))
}

#' Calls base R's function on a decomposition. The result is on the device if an argument was.
#' @param .f `function`.
#' @param qr A `"qr"` object.
#' @param ... Further arguments.
#' @noRd
call_base_qr_fallback <- function(.f, qr, ...) {
  device_arguments <- Filter(cpp_is_device, c(if (is.list(qr)) list(qr$qr), list(...)))
  if (length(device_arguments) == 0L) {
    return(.f(qr, ...))
  }
  qr$betas <- NULL
  qr[] <- lapply(qr, to_host, implicit = TRUE)
  to_device_like(
    with_error_class("argument_error", call_base_fallback(.f, qr, ...)), device_arguments[[1L]]
  )
}

#' @param qr A `"qr"` object.
#' @noRd
is_lapack_qr <- function(qr) is.complex(qr$qr) || isTRUE(attr(qr, "useLAPACK"))

#' The number of reflectors in Q, validated against the other components of `qr`
#' @param qr A `"qr"` object.
#' @param rank `numeric(1)`. LINPACK's Q has only the reflectors of this many columns.
#' @noRd
count_reflectors <- function(qr, rank = qr$rank) {
  count <- min(dim(qr$qr))
  if (!is_lapack_qr(qr)) count <- min(as_count(rank, "rank", count), nrow(qr$qr) - 1L)
  if (length(qr$qraux) < count) {
    abort("argument_error", "'qr' has ", length(qr$qraux), " values in 'qraux' and needs ", count)
  }
  count
}

#' Applies Q as `QrJob` in src/linalg/qr_methods.h describes, and returns an unclassed device vector
#' @param qr A `"qr"` object.
#' @param y A vector or matrix.
#' @param job `character(1)`.
#' @param rank `numeric(1)`.
#' @noRd
apply_q <- function(qr, y, job, rank = qr$rank) {
  if (NROW(y) != nrow(qr$qr)) {
    abort(
      "shape_error", "'qr' and 'y' must have the same number of rows, not ", nrow(qr$qr), " and ",
      NROW(y)
    )
  }
  count <- count_reflectors(qr, rank)
  cpp_qr_apply_q(qr$qr, qr$qraux, count, is_lapack_qr(qr), y, job, rank)
}

#' `qr.qy()`, `qr.qty()`, `qr.fitted()` or `qr.resid()`
#' @inheritParams apply_q
#' @noRd
transform_by_q <- function(qr, y, job, rank = qr$rank) {
  lapack <- is_lapack_qr(qr)
  if (lapack && job %in% c("fitted", "resid")) {
    abort("argument_error", "not supported for a complex or LAPACK QR: use qr.qty() and qr.qy()")
  }
  if (is.complex(qr$qr) && !is.complex(y)) abort("type_error", "'y' must be a complex matrix")
  result <- cpp_copy_attributes(apply_q(qr, y, job, rank), y, list(qr$qr, y))
  if (lapack) as_column_matrix(result) else result
}

setGeneric("qr.qy")
setMethod("qr.qy", "qr", function(qr, y) {
  if (is_device_qr_call(qr, y)) {
    transform_by_q(qr, y, "qy")
  } else {
    call_base_qr_fallback(base::qr.qy, qr, y)
  }
})

setGeneric("qr.qty")
setMethod("qr.qty", "qr", function(qr, y) {
  if (is_device_qr_call(qr, y)) {
    transform_by_q(qr, y, "qty")
  } else {
    call_base_qr_fallback(base::qr.qty, qr, y)
  }
})

setGeneric("qr.resid")
setMethod("qr.resid", "qr", function(qr, y) {
  if (!is_device_qr_call(qr, y) || isTRUE(qr$rank == 0L)) {
    return(call_base_qr_fallback(base::qr.resid, qr, y))
  }
  transform_by_q(qr, y, "resid")
})

setGeneric("qr.fitted")
setMethod("qr.fitted", "qr", function(qr, y, k = qr$rank) {
  if (!is_device_qr_call(qr, y) || isTRUE(k == 0L)) {
    return(call_base_qr_fallback(base::qr.fitted, qr, y, k))
  }
  transform_by_q(qr, y, "fitted", as_count(k, "k", qr$rank))
})

setGeneric("qr.Q")
setMethod("qr.Q", "qr", function(qr, complete = FALSE, Dvec) {
  scales <- if (!missing(Dvec)) list(Dvec)
  if (!do.call(is_device_qr_call, c(list(qr), scales))) {
    return(do.call(call_base_qr_fallback, c(list(base::qr.Q, qr, complete), scales)))
  }
  shape <- c(nrow(qr$qr), if (as_flag(complete)) nrow(qr$qr) else min(dim(qr$qr)))
  q <- cpp_qr_form_q(qr$qr, qr$qraux, count_reflectors(qr), is_lapack_qr(qr), shape[2L])
  if (!missing(Dvec)) {
    if (!complete && length(Dvec) < shape[2L]) {
      abort("shape_error", "'Dvec' has ", length(Dvec), " values and needs ", shape[2L])
    }
    scales <- cpp_recycle(cpp_to_device_like(Dvec, q), shape[2L])
    q <- cpp_apply_op("*", list(q, cpp_broadcast(scales, c(1, shape[2L]), shape)))
  }
  new_gpu_object(q, list(qr$qr), dim = shape)
})

#' R as a gpuR matrix, truncated or padded with the identity to the given shape
#' @param packed The `qr` of a `"qr"` object.
#' @param rows,cols `numeric(1)`.
#' @noRd
extract_r_factor <- function(packed, rows, cols) {
  r <- cpp_qr_extract_r(packed, rows, cols)
  if (rows == nrow(packed) && cols == ncol(packed)) {
    return(cpp_copy_attributes(r, packed, packed))
  }
  names <- if (cols <= ncol(packed)) dimnames(packed)
  if (!is.null(names)) names[] <- Map(utils::head, names, c(rows, cols))
  new_gpu_object(r, packed, dim = c(rows, cols), dimnames = names)
}

setGeneric("qr.R")
setMethod("qr.R", "qr", function(qr, complete = FALSE, ...) {
  if (!is_device_qr_call(qr)) {
    return(call_base_qr_fallback(base::qr.R, qr, complete, ...))
  }
  extract_r_factor(qr$qr, if (as_flag(complete)) nrow(qr$qr) else min(dim(qr$qr)), ncol(qr$qr))
})

setGeneric("qr.X")
setMethod("qr.X", "qr", function(qr, complete = FALSE, ncol) {
  shape <- dim(qr$qr)
  cols <- if (!missing(ncol)) ncol else if (complete) shape[1L] else min(shape)
  if (!is_device_qr_call(qr) || isTRUE(cols == 0)) {
    return(call_base_qr_fallback(base::qr.X, qr, complete, cols))
  }
  cols <- as_count(cols, "ncol", .Machine$integer.max)
  pivoted <- is.unsorted(qr$pivot)
  if (pivoted && cols < shape[2L]) {
    abort("argument_error", "need larger value of 'ncol' as pivoting occurred: ", shape[2L])
  }
  x <- transform_by_q(qr, extract_r_factor(qr$qr, shape[1L], cols), "qy")
  if (pivoted) x[, replace(seq_len(cols), qr$pivot, seq_along(qr$pivot)), drop = FALSE] else x
})
