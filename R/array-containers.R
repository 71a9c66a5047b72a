# The protocol of sparse matrices, batches and distributed matrices.
#
# A subclass of gpuContainer implements the internal generics below, and base R's `dim()`,
# `length()`, `dimnames()`, `dimnames<-`, `typeof()` and `print()`. It then inherits the methods in
# R/array-containers-methods.R and the errors in R/array-containers-unsupported.R. Binary operators
# and products are defined on each subclass, so that a small operation pays for one dispatch.

#' The parent class of sparse matrices, batches and distributed matrices
#'
#' The results of [gpuSparse()], [gpuBatch()] and [gpuDistribute()] inherit from the virtual class
#' `gpuContainer`, which has no slots. Unlike a [gpuArray-class] object, a container is not an R
#' vector, so a function that has no method for it cannot read its values. For a batch or a
#' distributed matrix, an unsupported function raises an error that names the conversion to use.
#'
#' | Class | Conversion | Class of the error |
#' |---|---|---|
#' | `gpuBatch` | `as.array(x)`, `as.list(x)` | `gpuR_type_error` |
#' | `gpuDistributed` | `as.matrix(x)` | `gpuR_unsupported_error` |
#' @name gpuContainer-class
#' @exportClass gpuContainer
#' @examplesIf nrow(listContexts()) > 0
#' x <- gpuBatch(array(1:8, c(2, 2, 2)))
#' is(x, "gpuContainer")
#' tryCatch(sort(x), gpuR_type_error = conditionMessage)
NULL

setClass("gpuContainer", representation("VIRTUAL"))

#' @param x Any value.
#' @noRd
is_container <- function(x) isS4(x) && inherits(x, "gpuContainer")

#' @param ... Any values.
#' @noRd
any_container <- function(...) {
  for (value in list(...)) {
    if (isS4(value) && is_container(value)) {
      return(TRUE)
    }
  }
  FALSE
}

#' Returns the stored elements as a gpuR vector. Elements that are not stored are zero.
#' @param x Any value. It is returned unchanged unless it is a container on a local device.
#' @noRd
get_container_values <- function(x) UseMethod("get_container_values")

#' @export
get_container_values.default <- function(x) x

#' Returns all elements as a dense host vector, matrix or array
#' @param x A container.
#' @param generic `character(1)`. The conversion that was called, which a subclass may reject. Only
#'   `"as.matrix"` needs the dimensions.
#' @noRd
collect_to_host <- function(x, generic) UseMethod("collect_to_host")

#' Applies a base R function to each element, and returns a container of the same class
#' @param x A container.
#' @param generic `character(1)`. The function's name.
#' @param ... Its other arguments.
#' @noRd
map_values <- function(x, generic, ...) UseMethod("map_values")

#' Applies an elementwise function to several operands, dispatching on the first container
#' @param .f `function`, or the name of one that is visible from this namespace.
#' @param .operands `list`.
#' @param ... Further arguments, which are not broadcast.
#' @noRd
map_elements <- function(.f, .operands, ...) {
  UseMethod("map_elements", Find(is_container, .operands))
}

#' Calls a `gpuFunction()` on operands that include a container
#' @param program `environment`. The translated function.
#' @param values `list`. Its arguments, followed by the values of its captured variables.
#' @param argument_count,max_iterations `numeric(1)`.
#' @noRd
run_program_on_container <- function(program, values, argument_count, max_iterations) {
  # Workers need only the tree, and not the environments of the captured variables.
  program$portable <- program$portable %||% list2env(list(tree = program$tree), parent = emptyenv())
  call_program <- function(..., .program, .count, .limit) {
    cpp_call_scalar_function(.program, list(...), .count, .limit)
  }
  map_elements(
    strip_closure(call_program), values,
    .program = program$portable, .count = argument_count, .limit = max_iterations
  )
}

#' Checks that the other arguments of a Math function, such as `digits`, are scalars
#' @param generic `character(1)`.
#' @param ... The arguments.
#' @noRd
check_scalar_arguments <- function(generic, ...) {
  if (!all(vapply(list(...), function(x) is_number_like(x) && length(x) == 1L, NA))) {
    abort("argument_error", "the second argument of ", generic, "() must be one number")
  }
}

#' Validates the value for `dimnames<-` as base R does
#' @param value Any value.
#' @param shape `numeric`. The container's dimensions.
#' @return A `list` of `character` or `NULL`, with an element for each axis.
#' @noRd
as_dimnames <- function(value, shape) {
  if (!is.null(value) && (!is.list(value) || length(value) > length(shape))) {
    abort("shape_error", "'dimnames' must be NULL or a list of length at most ", length(shape))
  }
  result <- lapply(value, function(names) if (length(names) > 0L) as.character(names))
  length(result) <- length(shape)
  invalid_axis <- which(lengths(result) > 0L & lengths(result) != shape)[1L]
  if (!is.na(invalid_axis)) {
    abort(
      "shape_error", "length of 'dimnames' [", invalid_axis, "] not equal to array extent: ",
      length(result[[invalid_axis]]), " and ", format_count(shape[invalid_axis])
    )
  }
  result
}

#' Converts a subscript to indices along one axis, none of which may be `NA`
#' @param i Any subscript.
#' @param extent `numeric(1)`. The length of the axis.
#' @param axis_names `character` or `NULL`.
#' @param noun `character(1)`. For the error message, such as `"rows"`.
#' @noRd
resolve_axis_indices <- function(i, extent, axis_names, noun) {
  i <- to_host(i)
  indices <- if (is.character(i)) {
    match(i, axis_names)
  } else {
    with_error_class("index_error", seq_len(extent)[i])
  }
  if (anyNA(indices)) {
    invalid <- if (is.character(i)) i[is.na(indices)] else if (is.numeric(i)) max(i) else NA
    abort(
      "index_error", "subscript out of bounds: ", invalid[1L], ". There are ",
      format_count(extent), " ", noun, "."
    )
  }
  indices
}

#' Returns the NAMESPACE directives that register one function for several generics
#' @param class,method `character`. Their names. Several classes need one generic.
#' @param ... `character`. The generics. One that has an S4 generic here may need its package.
#' @noRd
format_s3_directives <- function(class, method, ...) {
  generics <- sub("^([^:]*)$", '"\\1"', c(...))
  sprintf("S3method(%s,%s,%s)", generics, class, method)
}
