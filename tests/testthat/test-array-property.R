# Random expressions against base R. GPUR_PROPERTY_RUNS multiplies their number.

runs <- as.integer(Sys.getenv("GPUR_PROPERTY_RUNS", "1"))
sample_one <- function(choices) choices[[sample.int(length(choices), 1L)]]

# These round exactly as in R, so they can be nested to any depth. The others are only the root.
exact_functions <- list(
  c("-", "!", "floor", "trunc", "sign", "round", "is.na", "is.finite", "Re", "Conj", "t"),
  c("+", "-", "*", "/", "%/%", "==", "!=", "<", ">=", "&", "|", "xor", "pmin", "pmax"),
  c("ifelse", "pmax")
)
root_functions <- list(
  c("abs", "sqrt", "exp", "log", "atan", "plogis", "pnorm"),
  c("^", "atan2", "signif")
)

# S4 dispatch rewords an error in an argument and drops its class, so this evaluates it first.
t <- function(x) {
  force(x)
  gpuR::t(x)
}

# `precision` is a variable of the function that evaluates the call.
make_rounding_call <- function(code) call("round_to_precision", code, quote(precision))

# A call of up to `depth` levels, whose leaves come from `new_variable()`.
make_random_call <- function(depth, functions, new_variable) {
  if (depth == 0L) {
    return(new_variable())
  }
  arity <- sample_one(c(1L, 2L, 2L, 2L, 3L))
  operands <- replicate(
    arity, make_random_call(sample_one(seq_len(depth) - 1L), functions, new_variable)
  )
  make_rounding_call(as.call(c(as.name(sample_one(functions[[arity]])), operands)))
}

expect_random_expression <- function() {
  is_float <- runif(1) < 0.3
  precision <- if (is_float) "float" else "double"
  withr::local_options(gpuR.default.type = precision, gpuR.download = "error")
  types <- c("logical", "integer", precision, precision, precision, if (!is_float) "dcomplex")
  rows <- sample_one(c(0, 1, 2, 7, 33, 33, 257))
  cols <- sample_one(c(1, 3, 5))
  shapes <- c(rep(list(c(rows, cols), rows, rows * cols, 1), 6), list(0, 4, c(1, 1), c(cols, rows)))
  variables <- list()
  new_variable <- function() {
    name <- paste0("x", length(variables) + 1L)
    shape <- sample_one(shapes)
    values <- make_random_values(sample_one(types), prod(shape), special = 0.2)
    variables[[name]] <<- add_random_attributes(values, shape, name)
    as.name(name)
  }
  # A device need not round a float's quotient correctly.
  functions <- lapply(exact_functions, setdiff, if (is_float) c("/", "%/%"))
  code <- make_random_call(sample_one(2:4), functions, new_variable)
  root_arity <- sample_one(1:4)
  if (root_arity <= 2L) {
    operands <- c(code, if (root_arity == 2L) sample_one(c(2, 3, 0.5, 1.5)))
    root <- as.name(sample_one(root_functions[[root_arity]]))
    code <- make_rounding_call(as.call(c(root, operands)))
  }
  do.call(expect_base, c(list(code), variables, list(
    .type = precision, .host = names(variables)[runif(length(variables)) < 0.25],
    .family = sample_one(c("gpu", "vcl")), .ulps = 32, .scale = 1e-30, .moves = TRUE
  )))
}

test_that("random expressions have base R's values, types, attributes and errors", {
  for (seed in seq_len(60L * runs)) withr::with_seed(seed, expect_random_expression())
})

test_that("functions of two operands have base R's attributes and errors for any shapes", {
  withr::local_seed(6)
  shapes <- list(0, 1, 2, 3, 4, c(0, 2), c(2, 0), c(1, 1), c(1, 2), c(2, 2))
  make_operand <- function(tag) {
    shape <- sample_one(shapes)
    add_random_attributes(seq_len(prod(shape)) + 1, shape, tag)
  }
  # The values are never computed, so this builds no kernel.
  get_metadata <- function(x) {
    all_attributes <- attributes(if (is(x, "gpuArray")) gpuR:::cpp_remove_class(x) else x)
    c(list(length(x), typeof(x)), all_attributes[sort(names(all_attributes))])
  }
  for (iteration in seq_len(1000L * runs)) {
    f <- as.name(sample_one(c("+", "^", ">", "&", "xor", "atan2", "round", "log", "pmax", "pnorm")))
    expect_base(get_metadata(.(f)(x, y)),
      x = make_operand("a"), y = make_operand("b"), .moves = TRUE,
      .host = sample_one(list(NULL, "y", if (f != "log") "x"))
    )
  }
})
