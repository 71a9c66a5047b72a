#' Run your own OpenCL kernel
#'
#' `gpuKernel()` builds OpenCL C 1.2 and returns an R function that runs one of its kernels on gpuR
#' objects. It needs no compiler but the driver's. For elementwise work, [gpuFunction()] does the
#' same from R code.
#'
#' @section Arguments of the kernel:
#' The function takes one argument for each parameter, by position or by exact name, and checks it
#' against the signature that the driver reports, through any typedefs and macros.
#'
#' | Parameter | Accepts |
#' |---|---|
#' | `global const T*`, `constant T*` | A gpuR object of type `T`, or a base R array to upload |
#' | `global T*` | A gpuR object of type `T`, which the kernel changes |
#' | `local T*` | The number of elements for each work-group |
#' | `int`, `ulong`, `float` and so on | One number, which an integer type must represent exactly |
#' | `float4`, `int2` and so on | That many numbers; `float2` and `double2` also a complex one |
#'
#' `T` is `float`, `double`, `int` or `uint` for integers and logicals, or `float2` or `double2` for
#' complex numbers. A pointer to `float4` or the like takes an array whose length is a multiple of
#' four. Matrices are column-major with no padding: row `i` and column `j`, from 0, are at
#' `i + j * nrow`. An integer `NA` is `INT_MIN`, and a real one is a NaN.
#'
#' The kernel runs on the device of its arguments. As in C, nothing checks its subscripts, and one
#' that is out of bounds can corrupt other arrays or end the R session. Each call is one launch, and
#' Windows resets a GPU if that takes two seconds.
#'
#' @section Outputs:
#' Every global pointer that is not `const` is an output, and is changed by reference: in the object
#' that you pass, under each of its names, and in its parent and views, but in nothing that was
#' computed from it. The kernel works in the object's own memory, unless another value still needs
#' the old elements. So an object that is both an input and an output is read as it was before.
#' Outputs that are overlapping views of one object are an error.
#'
#' @section Work sizes:
#' `global` is the number of work-items along each of one to three dimensions. By default there is
#' one for each element of the first output. `local` is the size of a work-group and must divide
#' `global`. By default the driver chooses, which can be slow for a length with few divisors: for
#' speed give `local = 256`, round `global` up, and have the kernel skip the extra items.
#'
#' @param source `character`. The lines of the program, as from [readLines()].
#' @param name `character(1)`. The kernel to run. It can be omitted if there is only one.
#' @param x A `gpuKernel`.
#' @param ... Ignored.
#' @return A function of class `gpuKernel`, with the arguments `(..., global = NULL, local = NULL)`,
#'   which queues the kernel and returns `NULL` invisibly. It can be saved, or sent to a worker. A
#'   source that does not build raises a `gpuR_build_error` with the compiler's log.
#' @seealso `vignette("kernels", package = "gpuR")`
#' @examplesIf nrow(listContexts()) > 0
#' axpy <- gpuKernel("
#'   kernel void axpy(float a, global const float* x, global float* y) {
#'     const size_t i = get_global_id(0);
#'     y[i] += a * x[i];
#'   }")
#' axpy
#' y <- vclVector(c(10, 20, 30), type = "float")
#' axpy(2, 1:3, y)
#' y[]
#' @export
gpuKernel <- function(source, name = NULL) {
  if (!is.character(source) || anyNA(source)) {
    abort("argument_error", "invalid 'source' argument: use the lines of an OpenCL C program")
  }
  if (length(source) == 1L && grepl("^[^{\n]*[.]cl$", source, useBytes = TRUE)) {
    abort("argument_error", "'source' is the name of a file: use readLines(\"", source, "\")")
  }
  source <- normalize_kernel_source(enc2utf8(source))
  name <- match_kernel_name(name, cpp_list_kernel_names(source))
  structure(
    function(..., global = NULL, local = NULL) {
      cpp_run_kernel(source, name, list(...), global, local)
    },
    class = c("gpuKernel", "function"),
    signature = cpp_describe_kernel(source, name)$signature
  )
}

#' @rdname gpuKernel
#' @export
print.gpuKernel <- function(x, ...) {
  cat("<gpuKernel> ", attr(x, "signature"), "\n", sep = "")
  invisible(x)
}

#' A program as one string of valid UTF-8 with LF line endings
#'
#' Other bytes become escapes such as `<e9>`, which are harmless in a comment and fail to build
#' anywhere else.
#' @param lines `character`, or a `list` of `raw` vectors.
#' @return `character(1)`.
#' @noRd
normalize_kernel_source <- function(lines) {
  text <- paste0(paste(iconv(lines, "UTF-8", "UTF-8", sub = "byte"), collapse = "\n"), "\n")
  # Program caches, including the driver's, are keyed by the source alone, and would miss a change
  # to an included file.
  if (grepl("#\\s*include", text)) text <- paste0(text, "// ", basename(tempfile("build ")), "\n")
  gsub("\r\n?", "\n", sub("^\ufeff", "", text))
}

#' @param name Any value. The kernel that the user requested, or `NULL`.
#' @param available `character`. The kernels of the program.
#' @return `character(1)`.
#' @noRd
match_kernel_name <- function(name, available) {
  selected <- name %||% available
  if (!is.character(selected) || length(selected) != 1L || !selected %in% available) {
    abort(
      "argument_error", "'name' must be one of the source's kernels (", toString(available),
      "), not ", deparse(name, nlines = 1L)
    )
  }
  selected
}
