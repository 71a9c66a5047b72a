# Matrix products of gpuSparse and gpuLazyDense objects. R/sparse-class.R has the help page.

#' @include linalg-matmul.R sparse-lazy-dense.R
NULL

#' Sets one method for every pair of operands that includes a gpuSparse or a gpuLazyDense
#' @inheritParams set_mixed_methods
#' @noRd
set_sparse_methods <- function(generic, method,
                               competing_classes = c(array_families, "Matrix")) {
  set_mixed_methods(generic, method, "gpuSparse", competing_classes)
  set_mixed_methods(generic, method, "gpuLazyDense", c(competing_classes, "gpuSparse"))
}

# The axis of each operand that a product sums over.
contracted_axes <- list("%*%" = 2:1, crossprod = c(1L, 1L), tcrossprod = c(2L, 2L))

#' @param x Any value.
#' @noRd
is_any_sparse <- function(x) is_sparse(x) || isS4(x) && inherits(x, "sparseMatrix")

#' `t()`, also where the Matrix package is not attached
#' @param x A matrix.
#' @noRd
transpose_operand <- function(x) if (is_matrix_package_object(x)) Matrix::t(x) else t(x)

#' The operands of a product, each transposed if the product reads its transpose
#' @param generic `character(1)`.
#' @param x,y Matrices.
#' @noRd
orient_factors <- function(generic, x, y) {
  if (generic == "crossprod") x <- transpose_operand(x)
  if (generic == "tcrossprod") y <- transpose_operand(y)
  if (ncol(x) != nrow(y)) {
    abort("shape_error", "non-conformable arguments: ", format_size(x), " and ", format_size(y))
  }
  list(x, y)
}

#' @param x,y The operands of `%*%`.
#' @noRd
get_product_dimnames <- function(x, y) {
  result <- c((dimnames(x) %||% list(NULL, NULL))[1L], (dimnames(y) %||% list(NULL, NULL))[2L])
  if (all(lengths(result) == 0L)) list(NULL, NULL) else result
}

#' `x %*% y` where one operand is a diagonal matrix of the Matrix package. The pattern is shared.
#' @param x,y Conforming matrices. The other one is a gpuSparse or a gpuLazyDense.
#' @noRd
multiply_diagonal <- function(x, y) {
  margin <- if (is_sparse_backed(x)) 2L else 1L
  scaled <- list(y, x)[[margin]]
  factors <- as.double(Matrix::diag(list(x, y)[[margin]]))
  result <- if (is_sparse(scaled)) {
    set_sparse_values(scaled, scaled@values * gather_margin_values(scaled, factors, margin))
  } else {
    sweep(scaled, margin, factors, "*")
  }
  dimnames(result) <- get_product_dimnames(x, y)
  result
}

#' `x %*% y` for two sparse matrices, one of which may be from the Matrix package
#' @param x,y Conforming matrices.
#' @noRd
multiply_sparse_by_sparse <- function(x, y) {
  prototype <- if (is_sparse(x)) x else y
  margin <- get_outer_margin(prototype)
  factors <- lapply(list(x, y), function(z) compress_margin(as_sparse_like(z, prototype), margin))
  # CSC matrices store their transposes, so the factors are swapped.
  slots <- cpp_sparse_multiply(factors[[margin]], factors[[3L - margin]])
  assemble_sparse(slots, c(nrow(x), ncol(y)), get_product_dimnames(x, y), margin == 1L)
}

#' A product that makes its lazy operands dense one block of the contracted axis at a time
#' @param generic `character(1)`.
#' @param operands `list` of two conforming matrices, of which one or both are a gpuLazyDense.
#' @param is_symmetric `logical(1)`. Whether the second operand is the first again.
#' @noRd
multiply_in_blocks <- function(generic, operands, is_symmetric = FALSE) {
  axes <- contracted_axes[[generic]]
  is_lazy <- vapply(operands, is_lazy_dense, NA)
  compress <- function(x, axis) if (is_sparse_backed(x)) compress_margin(x, axis) else x
  operands <- Map(compress, operands, axes)
  width <- sum(vapply(which(is_lazy), function(k) dim(operands[[k]])[3L - axes[k]], 0L))
  first <- which(is_lazy)[1L]
  result <- NULL
  for (indices in split_margin(operands[[first]], axes[first], width)) {
    blocks <- lapply(if (is_symmetric) 1L else 1:2, function(k) {
      block <- take_margin(operands[[k]], axes[k], indices)
      if (is_lazy[k]) densify_on_device(block) else block
    })
    product <- call_with_args(generic, blocks)
    result <- if (is.null(result)) product else result + product
    if (cpp_is_device(result)) cpp_evaluate_async(result)
  }
  result
}

#' The product of a gpuLazyDense and a dense operand: a sparse product plus a term of rank one
#' @param generic `character(1)`.
#' @param operands `list` of the two.
#' @noRd
multiply_lazy_by_dense <- function(generic, operands) {
  side <- if (is_lazy_dense(operands[[1L]])) 1L else 2L
  x <- operands[[side]]
  axes <- contracted_axes[[generic]][c(side, 3L - side)]
  dense <- operands[[3L - side]]
  if (!cpp_is_explicit_device(dense)) {
    dense <- copy_shape_attributes(cpp_to_device_like(dense, x@fill), dense, "vcl")
  }
  shifted <- get_shifted_entries(x)
  factors <- list(shifted %||% x@stored, dense)[c(side, 3L - side)]
  product <- multiply_compressed(generic, factors[[1L]], factors[[2L]])
  inner_extent <- dim(x)[axes[1L]]
  if (length(product) == 0L || inner_extent == 0L) {
    return(product)
  }
  if (!is.matrix(dense)) {
    shape <- replace(rep(dim(product)[3L - side], 2L), axes[2L], inner_extent)
    dense <- new_gpu_object(dense, dense, names = NULL, dim = shape)
  }
  if (is.null(shifted)) {
    return(multiply_in_blocks(generic, list(x, dense)[c(side, 3L - side)]))
  }
  is_fill_contracted <- identical(get_fill_margin(x), axes[1L])
  weights <- as_values_like(if (is_fill_contracted) x@fill else 1, x, inner_extent)
  dim(weights) <- c(inner_extent, 1L)
  sums <- if (axes[2L] == 1L) crossprod(dense, weights) else dense %*% weights
  result <- as_values_like(product, x, dim = dim(product), dimnames = dimnames(product))
  correction <- broadcast_margins(result, sums, 3L - side)
  if (!is_fill_contracted) correction <- correction * broadcast_margins(result, x@fill, side)
  result <- result + correction
  if (length(result) == 1L) to_host(result) else result
}

#' A product whose operands are both sparse or lazy
#' @param generic `character(1)`.
#' @param x,y The operands. `y` may be `NULL` in a cross-product.
#' @noRd
multiply_two_compressed <- function(generic, x, y) {
  factors <- orient_factors(generic, x, y %||% x)
  if (any(vapply(factors, inherits, NA, "diagonalMatrix"))) {
    return(multiply_diagonal(factors[[1L]], factors[[2L]]))
  }
  lazy <- Find(is_lazy_dense, factors)
  if (is.null(lazy)) {
    return(multiply_sparse_by_sparse(factors[[1L]], factors[[2L]]))
  }
  upload <- function(z) if (is_lazy_dense(z)) z else as_sparse_like(z, lazy@stored)
  multiply_in_blocks(generic, lapply(list(x, y %||% x), upload), is.null(y))
}

#' Any product with a gpuSparse or a gpuLazyDense
#' @inheritParams multiply_two_compressed
#' @noRd
multiply_compressed <- function(generic, x, y) {
  is_compressed <- function(z) is_any_sparse(z) || is_lazy_dense(z)
  if (is_compressed(x) && (is_compressed(y) || is.null(y) && generic != "%*%")) {
    return(multiply_two_compressed(generic, x, y))
  }
  if (is_compressed(x)) y <- as_real_data(y, "y") else x <- as_real_data(x, "x")
  if (max(length(dim(x)), length(dim(y))) > 2L) {
    abort("shape_error", "the dense operand must be a vector or a matrix")
  }
  if (is_lazy_dense(x) || is_lazy_dense(y)) {
    return(multiply_lazy_by_dense(generic, list(x, y)))
  }
  cpp_sparse_validate(if (is_sparse(x)) x else y, FALSE)
  cpp_sparse_matmul(generic, x, y)
}

for (generic in c("crossprod", "tcrossprod")) {
  set_sparse_methods(generic, function(x, y = NULL, ...) {
    .Call(`_gpuR_cpp_sparse_matmul`, .Generic, x, y) %||% multiply_compressed(.Generic, x, y)
  })
}
rm(generic)

set_sparse_methods("%*%", function(x, y) {
  .Call(`_gpuR_cpp_sparse_matmul`, "%*%", x, y) %||% multiply_compressed("%*%", x, y)
})
