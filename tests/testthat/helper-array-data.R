# Devices, element types and data for the tests.

has_device <- function() gpuR:::has_usable_device()

has_double_device <- local({
  cached <- NULL
  function() cached <<- if (is.null(cached)) has_device() && deviceHasDouble() else cached
})

# Tests of values need neither skip, since they run through the fallback. These are for the tests of
# a device itself: its kernels, launches, transfers and memory.
skip_without_device <- function() testthat::skip_if_not(has_device(), "no OpenCL device")

skip_without_double <- function() {
  skip_without_device()
  testthat::skip_if_not(deviceHasDouble(), "the device has no double precision")
}

real_types <- c("float", "double")
complex_types <- c("fcomplex", "dcomplex")
floating_types <- c(real_types, complex_types)
all_types <- c("logical", "integer", floating_types)

is_single <- function(type) any(type %in% c("float", "fcomplex"))
get_epsilon <- function(type) if (is_single(type)) 2^-23 else 2^-52

# The nearest floats, as doubles.
round_to_float <- function(x) {
  if (is.complex(x)) {
    x[] <- complex(real = round_to_float(Re(x)), imaginary = round_to_float(Im(x)))
  } else if (is.double(x)) {
    non_missing <- !is.na(x)
    bytes <- writeBin(x[non_missing], raw(), size = 4)
    x[non_missing] <- readBin(bytes, "double", sum(non_missing), size = 4)
  }
  x
}

# Random host values that `type` represents exactly; a matrix if `cols` is given. A fraction
# `special` of them are NA, NaN, infinite or zero, as far as the type allows.
make_random_values <- function(type, rows, cols = NULL, special = 0) {
  count <- rows * (if (is.null(cols)) 1 else cols)
  x <- switch(type,
    logical = stats::runif(count) < 0.5,
    integer = sample(-9:9, count, replace = TRUE),
    float = ,
    double = stats::rnorm(count),
    complex(real = stats::rnorm(count), imaginary = stats::rnorm(count))
  )
  special_values <-
    if (type %in% real_types) c(NA, NaN, Inf, -Inf, 0) else as.vector(c(NA, 0), typeof(x))
  is_special <- stats::runif(count) < special
  x[is_special] <- sample(special_values, sum(is_special), replace = TRUE)
  if (!is.null(cols)) dim(x) <- c(rows, cols)
  if (is_single(type)) round_to_float(x) else x
}

# `x` on the device with all its attributes. Real and complex values have the precision of `type`.
as_device <- function(x, type = NULL, family = "vcl") {
  types <- if (is.complex(x)) complex_types else if (is.double(x)) real_types
  value <- gpuR:::cpp_remove_class(vclVector(x, type = types[if (is_single(type)) 1L else 2L]))
  attributes(value) <- attributes(x)
  gpuR:::new_gpu_object(value, family)
}

# Downloads a result to host values, recursively through lists.
as_host <- function(x) {
  if (inherits(x, "gpuQR")) {
    x$betas <- NULL
    class(x) <- "qr"
  }
  if (is.list(x)) x[] <- lapply(x, as_host)
  gpuR:::to_host(x)
}

# The increase of a gpuStats() counter while `code` runs and its value is materialized.
measure_counter_delta <- function(counter, code) {
  skip_without_double()
  before <- gpuStats()[[counter]]
  synchronize(code)
  gpuStats()[[counter]] - before
}

# Runs R code in a new process that can load this gpuR, and returns its output. `.(x)` in the code
# is replaced by the caller's x.
run_in_subprocess <- function(code, env = character()) {
  script <- withr::local_tempfile(fileext = ".R")
  prelude <- "globalCallingHandlers(gpuR_fallback_warning = \\(w) invokeRestart('muffleWarning'))"
  writeLines(c(prelude, deparse(do.call(bquote, list(substitute(code), parent.frame())))), script)
  withr::local_envvar(c(env, R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep)))
  rscript <- file.path(R.home("bin"), "Rscript")
  system2(rscript, c("--vanilla", shQuote(script)), stdout = TRUE, stderr = TRUE, timeout = 300)
}

# A host array of make_random_values(). If `is_named`, its axes and their elements have names.
make_random_array <- function(type, shape, is_named = FALSE, special = 0) {
  axis_names <- lapply(seq_along(shape), function(k) sprintf("%s%d", letters[k], seq_len(shape[k])))
  names(axis_names) <- paste0("axis", seq_along(shape))
  array(make_random_values(type, prod(shape), special = special), shape, if (is_named) axis_names)
}
