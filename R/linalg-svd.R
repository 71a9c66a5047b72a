#' Singular value decomposition
#'
#' `svd(x, nu, nv)` and `La.svd(x, nu, nv)` accept a gpuR matrix of any shape and rank, real or
#' complex, and compute in its own precision. Only the requested vectors are computed, so `svd(x, 0,
#' 0)` and `norm(x, "2")` are the cheapest. A tall or wide matrix is first reduced to a square one
#' by QR. A matrix of up to 4096 elements is decomposed by base R, since that is faster.
#' @return Base R's list: `d` is a gpuR vector in decreasing order, and `u` and `v`, or `vt`, are
#'   gpuR matrices. The signs of their columns may differ from base R's.
#' @seealso [gpuR-eigen], [prcomp.gpuArray()]
#' @name gpuR-svd
#' @eval format_method_aliases("svd", "La.svd")
#' @exportMethod svd La.svd
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(volcano, type = "float")
#' parts <- svd(x, nu = 2, nv = 2)
#' max(abs(x - parts$u %*% (parts$d[1:2] * t(parts$v))))
NULL

#' The number of singular vectors that `nu` or `nv` requests
#' @param count Any value.
#' @param name `character(1)`. The argument's name.
#' @param max_count `integer(1)`. The number that exist.
#' @noRd
as_singular_vector_count <- function(count, name, max_count) {
  if (is.logical(count)) count <- as.integer(count)
  min(as_count(to_host(count), name, Inf), max_count)
}

#' `svd()` on the device, whatever the size
#' @param x A gpuR matrix that is not empty.
#' @param nu,nv `numeric(1)`. At most the number of rows, and of columns.
#' @noRd
compute_device_svd <- function(x, nu = min(dim(x)), nv = min(dim(x))) {
  components <- cpp_svd(x, nu, nv)
  result <- list(d = new_gpu_object(components$d, x))
  if (nu > 0) result$u <- new_gpu_object(components$u, x, dim = c(nrow(x), nu))
  if (nv > 0) result$v <- new_gpu_object(components$v, x, dim = c(ncol(x), nv))
  result
}

#' `svd()` of a gpuR object
#' @param x A gpuR object.
#' @param nu,nv `numeric(1)`. As for [base::svd()].
#' @param ... Passed to base R, which raises an error.
#' @noRd
compute_svd <- function(x, nu = min(dim(x)), nv = min(dim(x)), ...) {
  # Base R rejects any `LINPACK` argument, but scripts for gpuR 2 may pass FALSE.
  if (!cpp_is_supported(x) || any(!vapply(list(...), isFALSE, NA))) {
    x <- as.matrix(to_host(x, implicit = TRUE))
    return(base::svd(x, nu, nv, ...))
  }
  x <- as_column_matrix(x)
  if (length(x) == 0L) abort("shape_error", "a dimension is zero")
  nu <- as_singular_vector_count(nu, "nu", nrow(x))
  nv <- as_singular_vector_count(nv, "nv", ncol(x))
  if (!is_small_problem(length(x), nu * nrow(x), nv * ncol(x))) {
    return(compute_device_svd(x, nu, nv))
  }
  host_x <- to_host(x)
  check_finite(host_x)
  upload_components(base::svd(host_x, nu, nv), x)
}

setGeneric("svd")
setMethod("svd", "gpuArray", compute_svd)

setGeneric("La.svd", signature = "x")
setMethod("La.svd", "gpuArray", function(x, nu = min(dim(x)), nv = min(dim(x))) {
  if (!cpp_is_supported(x)) {
    x <- as.matrix(to_host(x, implicit = TRUE))
    return(base::La.svd(x, nu, nv))
  }
  x <- as_column_matrix(x)
  components <- compute_svd(x, nu, nv)
  v <- components$v
  if (!is.null(v)) components$vt <- if (is.complex(x)) Conj(t(v)) else t(v)
  components[names(components) != "v"]
})
