#' Functions of R that gpuR exports unchanged
#'
#' R's own versions already work on gpuR objects, without moving their values. They are exported so
#' that code which writes `gpuR::nrow(x)` runs.
#' @return As for the function of that name in base R or in the methods package.
#' @name gpuR-reexports
#' @aliases nrow ncol colnames colnames<- cbind2 rbind2 Arith Compare Math Summary
#' @rawNamespace export(nrow, ncol, colnames, "colnames<-", crossprod, tcrossprod)
#' @rawNamespace export(cbind2, rbind2, Arith, Compare, Math, Summary)
#' @usage NULL
#' @keywords internal
#' @examplesIf nrow(listContexts()) > 0
#' gpuR::nrow(gpuR::rbind2(identity_matrix(2, type = "float"), 0))
NULL

nrow <- base::nrow
ncol <- base::ncol
colnames <- base::colnames
`colnames<-` <- base::`colnames<-`

# Where these are primitives, setting methods has created no generic in this namespace.
if (is.primitive(base::crossprod)) {
  crossprod <- base::crossprod
  tcrossprod <- base::tcrossprod
  # Loading replaces them by their generics, which return no result for host values.
  setLoadAction(function(namespace) {
    for (name in c("crossprod", "tcrossprod")) assign(name, baseenv()[[name]], envir = namespace)
  }, aname = "keep_primitives")
}
