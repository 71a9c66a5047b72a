# Parsing of the kernel file of custom_opencl(). The compiler reports everything else.

#' @param path Any value; it must be the path of a file.
#' @return `character(1)`. The program.
#' @noRd
read_kernel_file <- function(path) {
  path <- as_strings(path, "kernel", 1L)
  if (!utils::file_test("-f", path) || file.access(path, 4L) != 0L) {
    abort("argument_error", "there is no readable file '", path, "' in ", getwd())
  }
  # file() treats some relative paths, such as "stdin", specially.
  bytes <- readBin(normalizePath(path), "raw", file.size(path))
  if (any(bytes == 0L)) {
    abort("argument_error", "'", path, "' has null bytes, as UTF-16 does: save it as UTF-8")
  }
  normalize_kernel_source(list(bytes))
}

#' @param source `character(1)`. OpenCL C.
#' @return `character(1)`. `source` with each comment and literal replaced by a space.
#' @noRd
strip_comments <- function(source) {
  quoted <- r"--("(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')--"
  comment <- r"--(//[^\n]*+|/\*[\s\S]*?\*/)--"
  joined <- gsub("\\\n", "", source, fixed = TRUE)
  gsub(paste0(quoted, "|", comment), " ", joined, perl = TRUE)
}

#' The number of work dimensions of each kernel
#' @param source `character(1)`. OpenCL C.
#' @param kernels `character`. The names of its kernels, in any order.
#' @return `integer`, named by kernel, in the order of the source.
#' @noRd
infer_kernel_dimensions <- function(source, kernels) {
  code <- strip_comments(source)
  # Parameters, then a body: to its closing brace, or to the end if #if leaves braces unpaired.
  definition <- r"--(\E\s*(\((?:[^()]++|(?1))*+\))[^{;]*+(?:(\{(?:[^{}]++|(?2))*+\})|\{[\s\S]*))--"
  definitions <- lapply(kernels, function(name) {
    gregexpr(paste0("\\b\\Q", name, definition), code, perl = TRUE)
  })
  starts <- vapply(definitions, function(matches) matches[[1L]][1L], 0L)
  if (any(starts < 0L)) {
    abort(
      "argument_error", "cannot infer the work size of the kernel ", kernels[starts < 0L][1L],
      ", which comes from a macro or another file. Define it in this file, or use gpuKernel()."
    )
  }
  kernel_sources <- lapply(definitions, function(matches) regmatches(code, matches)[[1L]])
  dimensions <- unlist(Map(count_work_dimensions, kernel_sources, kernels))
  stats::setNames(dimensions, kernels)[order(starts)]
}

#' @param text `character`. A kernel's definitions, without comments.
#' @param name `character(1)`. Its name.
#' @return `integer(1)`. From 0 to 2.
#' @noRd
count_work_dimensions <- function(text, name) {
  calls <- unlist(regmatches(text, gregexpr("\\bget_global_id\\s*\\([^)]*", text, perl = TRUE)))
  axes <- unique(gsub("^[^(]*\\(|\\s|[uU]\\s*$", "", calls))
  count <- max(length(axes), match(axes, c("0", "1", "2"), nomatch = 0L))
  if (count > 2L) {
    abort("argument_error", "the kernel ", name, " uses three dimensions: use gpuKernel()")
  }
  count
}
