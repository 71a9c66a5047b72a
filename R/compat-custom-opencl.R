#' Run a kernel file written for gpuR 2
#'
#' `setup_opencl()` describes the arguments of a file of OpenCL kernels, and `custom_opencl()`
#' creates an R function that runs them. No C++ compiler is needed. For new code use [gpuKernel()],
#' which does not have to rearrange matrices.
#'
#' @section Kernel arguments:
#' Parameters are matched by name, in any order. A pointer receives the vector or matrix of that
#' name. Any other parameter receives the scalar of that name, or one of these sizes:
#'
#' | Name | Value |
#' |---|---|
#' | `X_size` | The length of the vector `X` |
#' | `X_size1`, `X_size2` | The rows and columns of the matrix `X` |
#' | `X_internal_size1`, `X_internal_size2` | The same, rounded up to a multiple of 128 |
#'
#' Matrices are row-major and padded with zeros: row `i` and column `j`, both 0-based, are at offset
#' `i * X_internal_size2 + j`.
#'
#' Every kernel runs once, in file order. A kernel whose own source calls `get_global_id(1)` runs in
#' two dimensions, one that calls only `get_global_id(0)` in one, and any other as a single
#' work-item. The work size is the largest `X_size` or `X_internal_size1` of its arrays, and in the
#' second dimension the largest `X_size` or `X_internal_size2`, rounded up to a multiple of the
#' work-group size. A work-group has one work-item on a CPU, and as many as fit on a GPU. Vectors
#' are padded with zeros to the work size, so a kernel on vectors needs no bounds check.
#'
#' `"OUT"` and `"INOUT"` arguments both start with their current values, and are modified by
#' reference as the outputs of [gpuKernel()] are. An `"IN"` argument never changes.
#'
#' @param objects `character`. For each argument of the function, `"vclMatrix"`, `"gpuMatrix"`,
#'   `"vclVector"`, `"gpuVector"` or `"scalar"`.
#' @param intents `character`. For each, `"IN"`, `"OUT"` or `"INOUT"`.
#' @param queues `list` of `character`. For each, the names of the kernels that use it.
#' @param kernel_maps `character` or `list`. For each, its name in the kernels; by default
#'   `names(objects)`.
#' @param kernel `character(1)`. The path of the file, in ASCII or UTF-8. Its comments may be in any
#'   8-bit encoding.
#' @param cl_args `data.frame`, from `setup_opencl()`.
#' @param type `character(1)`. The type of every array: `"integer"`, `"float"` or `"double"`.
#' @return `setup_opencl()` returns a data frame with the columns `object`, `intents`, `queues` and
#'   `map`.
#'
#'   `custom_opencl()` returns the function invisibly, and also assigns it in the calling
#'   environment, under the file's name without its extension. The function has one argument for
#'   each row of `cl_args`, and returns `NULL` invisibly.
#' @examplesIf nrow(listContexts()) > 0
#' cl_args <- setup_opencl(
#'   objects = c("vclMatrix", "vclMatrix", "vclMatrix"),
#'   intents = c("IN", "IN", "OUT"),
#'   queues = list("iMatMult", "iMatMult", "iMatMult"),
#'   kernel_maps = c("A", "B", "C")
#' )
#' custom_opencl(system.file("CL", "basic_gemm.cl", package = "gpuR"), cl_args, "integer")
#'
#' C <- vclMatrix(0L, 2, 2)
#' basic_gemm(vclMatrix(1:6, 2, 3), vclMatrix(1:6, 3, 2), C)
#' C[]
#' @export
custom_opencl <- function(kernel, cl_args, type) {
  columns <- c("object", "intents", "queues", "map")
  if (!is.data.frame(cl_args) || !all(columns %in% names(cl_args))) {
    abort("argument_error", "invalid 'cl_args' argument: use the result of setup_opencl()")
  }
  argument_table <- setup_opencl(cl_args$object, cl_args$intents, cl_args$queues, cl_args$map)
  type <- as_strings(type, "type", 1L, c("integer", "float", "double"))
  source <- read_kernel_file(kernel)
  dimensions <- infer_kernel_dimensions(source, cpp_list_kernel_names(source))
  queued_kernels <- trimws(unlist(strsplit(argument_table$queues, ",", fixed = TRUE)))
  unknown_kernels <- setdiff(queued_kernels, names(dimensions))
  if (length(unknown_kernels) > 0L) {
    abort(
      "argument_error", "'queues' names ", toString(unknown_kernels), ", but the kernels of ",
      kernel, " are ", toString(names(dimensions))
    )
  }
  kernels <- lapply(names(dimensions), function(name) {
    sources <- match_kernel_parameters(cpp_describe_kernel(source, name), argument_table, type)
    list(name = name, dimensions = dimensions[[name]], sources = sources - 1L)
  })
  launcher <- make_padded_launcher(source, kernels, argument_table)
  assign(tools::file_path_sans_ext(basename(kernel)), launcher, envir = parent.frame())
  invisible(launcher)
}

#' @rdname custom_opencl
#' @export
setup_opencl <- function(objects, intents, queues, kernel_maps = NULL) {
  maps <- kernel_maps %||% names(objects)
  if (is.null(maps)) {
    abort("argument_error", "'objects' has no names: name its elements, or specify 'kernel_maps'")
  }
  count <- max(length(objects), 1L)
  object_classes <- c("gpuVector", "vclVector", "gpuMatrix", "vclMatrix", "scalar")
  if (is.list(queues)) queues <- vapply(queues, function(x) paste(unlist(x), collapse = ","), "")
  argument_table <- data.frame(
    object = as_strings(objects, "objects", count, object_classes),
    intents = as_strings(intents, "intents", count, c("IN", "OUT", "INOUT")),
    queues = as_strings(queues, "queues", count),
    map = as_strings(maps, "kernel_maps", count)
  )
  duplicate <- anyDuplicated(argument_table$map)
  if (duplicate > 0L) {
    abort("argument_error", "two objects have the name '", argument_table$map[duplicate], "'")
  }
  argument_table
}

#' Checks that an argument contains `count` strings, none of them empty
#' @param values Any value.
#' @param name `character(1)`. The argument's name.
#' @param count `integer(1)`.
#' @param choices `character`. The strings allowed, or `NULL` for any.
#' @return `character`, with no names.
#' @noRd
as_strings <- function(values, name, count, choices = NULL) {
  strings <- unlist(values, use.names = FALSE)
  if (is.factor(strings)) strings <- as.character(strings)
  if (!is.character(strings) || length(strings) != count || any(strings %in% c("", NA))) {
    abort(
      "argument_error", "invalid '", name, "' argument: use ", count, " non-empty ",
      ngettext(count, "string", "strings"), ", not ", deparse(values, nlines = 1L)
    )
  }
  if (!is.null(choices) && !all(strings %in% choices)) {
    abort(
      "argument_error", "invalid '", name, "' argument: use ", toString(dQuote(choices, FALSE)),
      ", not ", toString(dQuote(setdiff(strings, choices), FALSE))
    )
  }
  as.vector(strings)
}

matrix_padding <- 128

#' @param object `character(1)`. As in `setup_opencl()`.
#' @return `character`. The suffixes of the object's size parameters.
#' @noRd
get_size_suffixes <- function(object) {
  switch(substring(object, 4L),
    Matrix = c("_size1", "_size2", "_internal_size1", "_internal_size2"),
    Vector = "_size"
  )
}

#' The sizes of an argument, in the order of `get_size_suffixes()`
#'
#' A saved result of `custom_opencl()` calls this function by name.
#' @param x Any value.
#' @param object,map `character(1)`. Its row of `setup_opencl()`.
#' @noRd
padded_sizes <- function(x, object, map) {
  if (object == "scalar") {
    return(NULL)
  }
  if (is.matrix(x) != endsWith(object, "Matrix")) {
    abort("type_error", "'", map, "' must be a ", object, ", not of class '", class(x)[1L], "'")
  }
  if (is.matrix(x)) c(dim(x), ceiling(dim(x) / matrix_padding) * matrix_padding) else length(x)
}

#' Matches each kernel parameter to the argument or size that supplies its value
#' @param description `list`, from `cpp_describe_kernel()`.
#' @param argument_table `data.frame`, from `setup_opencl()`.
#' @param type `character(1)`. The element type of the arrays.
#' @return `integer`. Indices into the arguments followed by all their sizes.
#' @noRd
match_kernel_parameters <- function(description, argument_table, type) {
  suffixes <- lapply(argument_table$object, get_size_suffixes)
  sizes <- paste0(rep(argument_table$map, lengths(suffixes)), unlist(suffixes))
  available_names <- c(argument_table$map, sizes)
  value_types <- c(
    ifelse(argument_table$object == "scalar", "value", type), rep("value", length(sizes))
  )
  sources <- match(description$names, available_names)
  for (k in seq_along(sources)) {
    context <- paste0("'", description$declarations[k], "' in ", description$signature)
    if (is.na(sources[k])) {
      abort("argument_error", context, " matches none of these names: ", toString(available_names))
    }
    value_type <- value_types[sources[k]]
    if (description$takes[k] != value_type) {
      actual <- if (value_type == "value") "a scalar" else paste0("an array of type \"", type, "\"")
      abort("type_error", context, " cannot take ", actual, ". Check 'type' and 'objects'.")
    }
  }
  sources
}

#' Creates the function that `custom_opencl()` returns
#' @param source `character(1)`. The program.
#' @param kernels `list`. As for `cpp_run_padded()`.
#' @param argument_table `data.frame`, from `setup_opencl()`.
#' @noRd
make_padded_launcher <- function(source, kernels, argument_table) {
  is_scalar <- argument_table$object == "scalar"
  run_kernels <- function(...) { # nolint: object_usage_linter. The function built below calls it.
    values <- list(...)
    sizes <- unlist(Map(padded_sizes, values, argument_table$object, argument_table$map))
    outputs <- c(argument_table$intents != "IN" & !is_scalar, logical(length(sizes)))
    cpp_run_padded(source, kernels, c(values, as.list(sizes)), outputs, matrix_padding)
  }
  arguments <- paste0(ifelse(is_scalar, "", "ptr"), argument_table$map, "_")
  call <- as.call(c(quote(run_kernels), lapply(arguments, as.name)))
  no_defaults <- rep(as.list(formals(identity)), nrow(argument_table))
  as.function(c(stats::setNames(no_defaults, arguments), call))
}
