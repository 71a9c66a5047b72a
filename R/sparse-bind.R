# cbind() and rbind() of gpuSparse objects. R/sparse-class.R has the help page.

#' @include sparse-class.R
NULL

#' Converts an operand of `cbind()` to a gpuSparse, or returns `NULL` if the device cannot bind it
#' @param x Any value. A vector becomes a column.
#' @param name `character(1)`. The name of that column, or `""`.
#' @param prototype A gpuSparse with the number of rows of the result.
#' @noRd
as_bound_columns <- function(x, name, prototype) {
  is_real <- cpp_is_supported(x) && !is.complex(x)
  if (is_real && !is.matrix(x) && length(x) %in% c(1L, nrow(prototype))) {
    row_names <- if (length(x) == nrow(prototype)) names(x)
    x <- matrix(to_host(x), nrow(prototype), 1L, dimnames = list(row_names, if (nzchar(name)) name))
  }
  if (is_sparse(x) || is_matrix_package_object(x) || is_real && is.matrix(x)) {
    as_sparse_like(x, prototype)
  }
}

#' The `dimnames` of the result of `cbind()`
#' @param parts `list` of gpuSparse matrices.
#' @param is_vector `logical`. Which of them were vectors, whose names have the lower priority.
#' @noRd
bind_sparse_dimnames <- function(parts, is_vector) {
  column_names <- if (any(lengths(lapply(parts, colnames)) > 0L)) {
    unlist(lapply(parts, function(x) colnames(x) %||% character(ncol(x))), use.names = FALSE)
  }
  list(Find(Negate(is.null), lapply(parts[base::order(is_vector)], rownames)), column_names)
}

#' `cbind()` on the device, or `NULL` if an operand needs Matrix's method
#' @param operands Named `list`, with at least one gpuSparse.
#' @noRd
bind_sparse_columns <- function(operands) {
  prototype <- Find(is_sparse, operands)
  parts <- Map(as_bound_columns, operands, names(operands), list(prototype))
  if (any(vapply(parts, is.null, NA))) {
    return(NULL)
  }
  extents <- vapply(parts, dim, c(0L, 0L))
  if (any(extents[1L, ] != nrow(prototype))) {
    abort(
      "shape_error", "the matrices must match along the axis that is not bound, but have extents ",
      toString(unique(extents[1L, ]))
    )
  }
  column_count <- sum(as.double(extents[2L, ]))
  if (column_count > .Machine$integer.max) {
    abort("shape_error", "the result's extent ", format_count(column_count), " exceeds 2^31 - 1")
  }
  margin <- get_outer_margin(prototype)
  assemble_sparse(
    cpp_sparse_concatenate(lapply(parts, compress_margin, margin), margin == 2L),
    c(nrow(prototype), column_count),
    bind_sparse_dimnames(parts, lengths(lapply(operands, dim)) < 2L),
    margin == 1L, all(vapply(parts, is_mask, NA))
  )
}

#' @param generic `character(1)`. `"cbind"` or `"rbind"`.
#' @param operands `list`.
#' @param expressions `call`. `list()` of the unevaluated arguments.
#' @param deparse_level `numeric(1)`. The `deparse.level`.
#' @noRd
bind_sparse <- function(generic, operands, expressions, deparse_level) {
  names(operands) <- get_argument_names(as.list(expressions)[-1L], operands, deparse_level)
  arguments <- c(list(generic), operands, deparse.level = 0)
  if (any(vapply(operands, is_lazy_dense, NA))) {
    return(call_with_args(call_dense_fallback, arguments))
  }
  orient <- function(x) if (generic == "rbind" && length(dim(x)) == 2L) transpose_operand(x) else x
  result <- bind_sparse_columns(lapply(Filter(Negate(is.null), operands), orient))
  if (is.null(result)) call_with_args(call_matrix_fallback, arguments) else orient(result)
}

# Matrix's methods for "ANY" would otherwise be selected for these signatures.
for (generic in c("cbind2", "rbind2")) {
  for (classes in list(c("gpuSparse", "Matrix"), c("Matrix", "gpuSparse"))) {
    suppressMessages(setMethod(generic, classes, function(x, y, ...) {
      bind_sparse(sub("2", "", .Generic), list(x, y), quote(list(x, y)), 0)
    }))
  }
}
rm(generic, classes)

#' @evalNamespace format_s3_directives(c("gpuSparse", "gpuLazyDense"), "cbind_sparse", "cbind")
cbind_sparse <- function(..., deparse.level = 1) {
  if (missing(deparse.level)) deparse.level <- get_deparse_level(sys.parent())
  bind_sparse("cbind", list(...), substitute(list(...)), deparse.level)
}

#' @evalNamespace format_s3_directives(c("gpuSparse", "gpuLazyDense"), "rbind_sparse", "rbind")
rbind_sparse <- function(..., deparse.level = 1) {
  if (missing(deparse.level)) deparse.level <- get_deparse_level(sys.parent())
  bind_sparse("rbind", list(...), substitute(list(...)), deparse.level)
}
