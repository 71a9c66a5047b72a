# Helpers for method definitions, which must be collated before the files that call them.
#
# A file that needs another's generics or classes declares it with @include, from which roxygen
# writes the Collate field of DESCRIPTION. After adding a file, run roxygen2::update_collate(".").

#' Sets one method for every pair of operands that includes a gpuR object
#'
#' Each signature is explicit. Otherwise the methods that the methods and Matrix packages define for
#' "matrix", "vector" and similar classes would win dispatch and compute on the host.
#' @param generic `character(1)`.
#' @param method `function`.
#' @param others `character`. The classes of the other operand.
#' @noRd
set_binary_methods <- function(generic, method, others = "ANY") {
  where <- topenv(parent.frame())
  for (family in array_families) {
    for (other in c(array_families, others)) {
      setMethod(generic, c(family, other), method, where = where)
    }
    for (other in others) setMethod(generic, c(other, family), method, where = where)
  }
}

#' Sets one method for signatures with `class` as either or both of two arguments
#' @param generic,class `character(1)`.
#' @param method `function`.
#' @param competing_classes `character`. Classes whose methods for "ANY" would make dispatch
#'   ambiguous. They need not be defined yet.
#' @noRd
set_mixed_methods <- function(generic, method, class = "gpuArray",
                              competing_classes = character()) {
  set_method <- function(...) suppressMessages(setMethod(generic, c(...), method, where = topenv()))
  set_method(class, class)
  for (other in c("ANY", competing_classes)) {
    set_method(class, other)
    set_method(other, class)
  }
}

#' Sets one method for `generic(a, b)` where `a` is a gpuR object, or `a` is a host matrix and `b`
#' is a gpuR object
#' @param generic `character(1)`.
#' @param method `function`.
#' @noRd
set_solver_methods <- function(generic, method) {
  where <- topenv(parent.frame())
  for (a in c("gpuArray", "matrix", matrix_families)) {
    setMethod(generic, c(a, "gpuArray"), method, where = where)
  }
  for (a in c("gpuArray", matrix_families)) setMethod(generic, c(a, "ANY"), method, where = where)
}

#' Sets one method for the first argument of each family
#' @param generic `character(1)`.
#' @param method `function`.
#' @param rest `character`. The classes of later arguments.
#' @noRd
set_family_methods <- function(generic, method, rest = character()) {
  where <- topenv(parent.frame())
  for (family in array_families) setMethod(generic, c(family, rest), method, where = where)
}

#' The roxygen tag that documents all of this package's methods for some generics
#' @param ... `character`. The generics' names.
#' @noRd
format_method_aliases <- function(...) {
  aliases <- lapply(c(...), function(generic) {
    signatures <- findMethodSignatures(generic, where = topenv())
    joined <- apply(signatures, 1, paste, collapse = ",")
    topics <- c(
      if (getGeneric(generic)@package == "gpuR") generic,
      sprintf("%s,%s-method", generic, unique(c(joined, sub("(,ANY)+$", "", joined))))
    )
    sprintf("\\alias{%s}", gsub("%", "\\%", topics, fixed = TRUE))
  })
  paste(c("@rawRd", unlist(aliases)), collapse = "\n")
}

`%||%` <- function(x, default) if (is.null(x)) default else x
