withr::local_seed(5)

# Each operation of the table that accepts `type` without promotion, on operands between 0 and 1.
make_lazy_operations <- function(type) {
  operands <- lapply(1:4, function(k) {
    x <- if (type %in% floating_types) runif(37, 0.1, 0.9) else sample(1:9, 37, replace = TRUE)
    vclVector(if (type %in% complex_types) x * (1 + 0.5i) else x, type = type)
  })
  operations <- gpuR:::cpp_list_operations()
  # The special functions and the distributions follow, and test-stats-distributions*.R builds them.
  operations <- lapply(operations, head, match("psigamma", operations$name) - 1L)
  values <- Map(function(name, arity) {
    arguments <- operands[seq_len(arity)]
    if (name == "acosh") arguments[[1L]] <- arguments[[1L]] + 1L
    tryCatch(
      do.call(gpuR:::apply_elementwise, c(name, arguments)),
      gpuR_type_error = function(error) NULL
    )
  }, operations$name, operations$arity)
  Filter(function(x) !is.null(x) && (type %in% floating_types || !is.double(x)), values)
}

test_that("every operation builds for every type that it accepts", {
  skip_without_double()
  for (type in all_types) {
    values <- make_lazy_operations(type)
    expect_gt(length(values), 25)
    expect_true(all(is.finite(Reduce(`+`, values)[])), label = type)
  }
})

test_that("fused and unfused results are bitwise identical", {
  skip_without_double()
  compute_chain <- function(a, b, step) {
    product <- step(step(a * b) + a)
    smooth <- step(step(exp(step(product / 3))) - step(b * b))
    step(step(log(smooth)) * step(tanh(a))) + step(b^3)
  }
  materialize <- function(x) {
    synchronize(x)
    x
  }
  for (type in c(real_types, "dcomplex")) {
    a <- as_device(make_random_values(type, 1001), type)
    b <- as_device(make_random_values(type, 1001), type)
    fused <- compute_chain(a, b, identity)
    fused_warnings <- collect_warnings(
      expect_identical(measure_counter_delta("launched", fused), 1)
    )
    unfused_warnings <- collect_warnings(unfused <- compute_chain(a, b, materialize)[])
    expect_identical(unfused_warnings, fused_warnings)
    expect_identical(na.omit(fused[]), na.omit(unfused))
  }
})
