# Arguments for the elementwise functions.

# Both signs of each magnitude, with NA and NaN.
make_edge_values <- function(magnitudes = c(0, 0.25, 0.5, 1, 2, 3, 10, 1e-9, 30.5, Inf)) {
  c(magnitudes, -magnitudes, NA, NaN)
}

# Numbers near the limits of a type's range, and near where exp() overflows.
make_extreme_values <- function(type) {
  float_values <- c(1e-37, 1e20, 3e38, 89.25)
  make_edge_values(if (is_single(type)) float_values else c(1e-307, 1e160, 1.7e308, 710.25))
}

make_complex_grid <- function(parts) {
  complex(real = rep(parts, length(parts)), imaginary = rep(parts, each = length(parts)))
}

# Rounds base R's result as the device has rounded its own.
round_to_precision <- function(x, type) {
  if (is_single(type) && !is(x, "gpuArray")) round_to_float(x) else x
}

# Both parts of a complex function's value.
compute_complex_parts <- function(.name, .type, ...) {
  z <- round_to_precision(as_host(match.fun(.name)(...)), .type)
  c(Re(z), Im(z))
}

# expect_base() for a function whose value can leave the range of a float, or fall among the
# subnormal numbers, which a device may flush to zero.
expect_function <- function(.f, ..., .type, .ulps = 8, .scale = 0) {
  operands <- lapply(...names(), as.name)
  call <- as.call(c(if (is.character(.f)) as.name(.f) else quote(.f), operands))
  min_normal <- if (is_single(.type)) 2^-126 else 2^-1022
  do.call(expect_base, list(call("round_to_precision", call, .type), ...,
    .type = .type, .ulps = .ulps, .scale = pmax(.scale, min_normal / get_epsilon(.type))
  ))
}

# The same for each part of a complex value, so that Inf+NaNi does not match NaN+NaNi. Errors are
# relative to the modulus.
expect_complex_parts <- function(name, ..., .type, .ulps = 8) {
  values <- lapply(list(...), if (is_single(.type)) round_to_float else identity)
  expected <- suppressWarnings(do.call(name, unname(values)))
  magnitude <- pmax(abs(Re(expected)), abs(Im(expected)), 1e-30)
  magnitude[!is.finite(magnitude)] <- 0
  call <- as.call(c(quote(compute_complex_parts), name, .type, lapply(...names(), as.name)))
  do.call(
    expect_base, list(call, ..., .type = .type, .ulps = .ulps, .scale = magnitude, .moves = TRUE)
  )
}

# Reshapes `x` to `shape`, and randomly adds names and other attributes.
add_random_attributes <- function(x, shape, tag) {
  dim_names <- lapply(shape, function(n) sprintf("%s%d", tag, seq_len(n)))
  if (length(shape) == 2L) dim(x) <- shape
  if (stats::runif(1) < 0.5) {
    if (length(shape) == 2L) dimnames(x) <- dim_names else names(x) <- dim_names[[1L]]
  }
  if (stats::runif(1) < 0.4) attributes(x)[c("unit", tag)] <- list(tag, 1)
  x
}
