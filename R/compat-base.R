#' Functions of base R that would see the class and slots of a gpuR object
#'
#' Base R has no generic for these, so gpuR masks them. Each treats a gpuR vector or matrix as its
#' host values, and passes everything else to base R unchanged. The masks apply to code that
#' attaches or imports gpuR; `base::identical()` and other qualified calls still see the class.
#'
#' * `unclass()`, `class<-`, `oldClass<-`, `attributes<-`, `mostattributes<-` and `structure()`
#'   remove the slots and the S4 flag together with the class. The values are not downloaded until
#'   they are read.
#' * `identical()`, `dput()`, `deparse()` and `dump()` use the host values, also within lists.
#'   So do `unique()`, `duplicated()` and `anyDuplicated()` of a list.
#' * `is.vector()` and the `classes` of `rapply()` test the host value. `rapply()` passes the
#'   gpuR object to `f`.
#' @return What base R returns for the host values.
#' @name gpuR-masks
#' @aliases unclass class<- oldClass<- structure identical dput deparse dump is.vector rapply
#' @rawNamespace export(unclass, "class<-", "oldClass<-", structure, identical)
#' @aliases attributes<- mostattributes<-
#' @rawNamespace export("attributes<-", "mostattributes<-")
#' @rawNamespace export(dput, deparse, dump, is.vector, rapply)
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclVector(c(a = 1L, b = 2L))
#' identical(x, c(a = 1L, b = 2L))
#' class(x) <- "score"
#' dput(x)
NULL

#' Whether a value is an S4 instance of a gpuR vector or matrix
#' @param x Any value.
#' @noRd
is_gpu_array <- function(x) isS4(x) && inherits(x, "gpuArray")

#' Removes the gpuR class and slots of `x`, unless `new_class` needs them
#' @param x Any value.
#' @param new_class Any value. The class that `x` is about to be assigned.
#' @noRd
prepare_for_class <- function(x, new_class) {
  needs_slots <- is.character(new_class) && length(new_class) == 1L &&
    isClass(new_class) && extends(new_class, "gpuArray")
  if (needs_slots) x else remove_gpu_class(x)
}

#' Downloads a gpuR object, or all those in a list
#'
#' It also removes the slots from values to which other code has assigned its own class.
#' @param x Any value.
#' @noRd
download_nested <- function(x) {
  if (!(is.list(x) || isS4(x) || is.object(x)) || !cpp_contains_gpu_array(x)) {
    return(x)
  }
  if (is.list(x)) {
    elements <- lapply(base::unclass(x), download_nested)
    attributes(elements) <- attributes(x)
    return(if (isS4(x)) asS4(elements) else elements)
  }
  x <- to_host(x, implicit = TRUE)
  for (name in slotNames("gpuArray")) attr(x, name) <- NULL
  asS4(x, FALSE, complete = FALSE)
}

#' A host value with the type and columns of `x`, and no elements
#' @param x A gpuR object.
#' @noRd
make_prototype <- function(x) {
  values <- vector(base::typeof(x))
  if (is.null(dim(x))) values else array(values, c(0L, dim(x)[-1L]))
}

unclass <- function(x) if (is_gpu_array(x)) remove_gpu_class(x) else base::unclass(x)

# The assignment form lets R modify `x` in place.
`class<-` <- function(x, value) {
  if (is_gpu_array(x)) x <- prepare_for_class(x, value)
  base::class(x) <- value
  x
}

`oldClass<-` <- function(x, value) {
  if (is_gpu_array(x)) x <- prepare_for_class(x, value)
  base::oldClass(x) <- value
  x
}

`attributes<-` <- function(x, value) {
  if (is_gpu_array(x) && (is.list(value) || is.null(value))) {
    x <- prepare_for_class(x, value[["class"]])
  }
  base::attributes(x) <- value
  x
}

`mostattributes<-` <- function(obj, value) {
  if (is_gpu_array(obj) && is.list(value) && length(value) > 0L) {
    obj <- prepare_for_class(obj, value[["class"]])
  }
  base::mostattributes(obj) <- value
  obj
}

structure <- function(.Data, ...) { # nolint: object_name_linter.
  if (is_gpu_array(.Data) && "class" %in% ...names()) {
    return(base::structure(prepare_for_class(.Data, list(...)[["class"]]), ...))
  }
  base::structure(.Data, ...)
}

identical <- function(x, y, ...) {
  if (!(isS4(x) || isS4(y) || is.list(x))) {
    return(base::identical(x, y, ...))
  }
  # A difference in type or length needs no download.
  base::typeof(x) == base::typeof(y) && (!is.atomic(x) || length(x) == length(y)) &&
    base::identical(download_nested(x), download_nested(y), ...)
}

is.vector <- function(x, mode = "any") {
  base::is.vector(if (is_gpu_array(x)) remove_gpu_class(x) else x, mode)
}

dput <- function(x, ...) base::dput(download_nested(x), ...)

deparse <- function(expr, ...) base::deparse(download_nested(expr), ...)

dump <- function(list, file = "dumpdata.R", append = FALSE, control = "all",
                 envir = parent.frame(), evaluate = TRUE) {
  downloaded <- new.env(parent = envir)
  for (name in if (isTRUE(evaluate) && is.character(list)) list) {
    value <- get0(name, envir)
    if (cpp_contains_gpu_array(value)) downloaded[[name]] <- download_nested(value)
  }
  base::dump(list, file, append, control, downloaded, evaluate)
}

rapply <- function(object, f, classes = "ANY", deflt = NULL, how = c("unlist", "replace", "list"),
                   ...) {
  if (identical(classes, "ANY") || !cpp_contains_gpu_array(object)) {
    return(base::rapply(object, f, classes, deflt, how, ...))
  }
  how <- match.arg(how)
  has_class <- function(x) base::rapply(list(x), function(x) TRUE, classes, FALSE)
  apply_to_leaf <- function(x) {
    is_selected <- has_class(x) || is_gpu_array(x) && has_class(make_prototype(x))
    if (is_selected) f(x, ...) else if (how == "replace") x else deflt
  }
  base::rapply(object, apply_to_leaf, how = how)
}

# The default methods compare the elements as base::identical() does.
#' @export
unique.list <- function(x, incomparables = FALSE, ...) {
  if (!cpp_contains_gpu_array(x)) {
    return(NextMethod())
  }
  unname(x[!duplicated(x, incomparables, ...)])
}

#' @export
duplicated.list <- function(x, incomparables = FALSE, ...) {
  if (!cpp_contains_gpu_array(x)) {
    return(NextMethod())
  }
  duplicated.default(download_nested(x), incomparables, ...)
}

#' @export
anyDuplicated.list <- function(x, incomparables = FALSE, ...) {
  if (!cpp_contains_gpu_array(x)) {
    return(NextMethod())
  }
  anyDuplicated.default(download_nested(x), incomparables, ...)
}

call_next_method <- function(x, ...) NextMethod()

# S3 methods outlive their namespace, and those for lists would then call an unloaded library.
reset_list_methods <- function() {
  for (generic in c("unique", "duplicated", "anyDuplicated", "stack")) {
    home <- if (generic == "stack") asNamespace("utils") else baseenv()
    registerS3method(generic, "list", call_next_method, home)
  }
}

#' Whether a function is one in which a mask evaluates its caller's argument
#' @param f `function`.
#' @noRd
forces_mask_argument <- function(f) {
  base::identical(f, is_gpu_array) || base::identical(f, download_nested) ||
    base::identical(f, identical)
}
