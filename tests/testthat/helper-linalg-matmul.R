# The core's GEMM on strided views: c = alpha a b + beta c, on integers, so that it is exact.

make_integer_values <- function(type, count) {
  draw <- function() as.double(sample(-4:4, count, replace = TRUE))
  if (type %in% complex_types) complex(real = draw(), imaginary = draw()) else draw()
}

# A matrix inside a longer vector. `layout` is "columns" or "rows" for the contiguous axis, with an
# odd offset and leading dimension; "aligned" for contiguous columns with neither; or "neither".
make_random_view <- function(type, rows, cols, layout, conjugated = FALSE) {
  strides <- switch(layout,
    aligned = c(1, rows + 4),
    columns = c(1, rows + 1),
    rows = c(cols + 3, 1),
    neither = c(2, 2 * rows + 1)
  )
  offset <- if (layout == "aligned") 4 else 3
  indices <- 1 + offset +
    outer((seq_len(rows) - 1) * strides[1], (seq_len(cols) - 1) * strides[2], "+")
  storage <- make_integer_values(type, max(indices, 0) + 2)
  values <- matrix(storage[as.vector(indices)], rows, cols)
  list(
    storage = storage, indices = indices, values = if (conjugated) Conj(values) else values,
    view = c(rows, cols, offset, strides, conjugated)
  )
}

# `shape` is c(m, n, k). `layouts` and `conjugated` describe a, b and c. Every element outside the
# result must be unchanged, and with beta = 0 the result itself starts as NaN.
expect_gemm <- function(type, shape, layouts = "columns", fill_mode = "whole", alpha = 1, beta = 0,
                        conjugated = FALSE, mirrored = "no") {
  if (is_single(type)) skip_without_device() else skip_without_double()
  views <- Map(
    make_random_view, type, shape[c(1, 3, 1)], shape[c(3, 2, 2)], layouts,
    conjugated & type %in% complex_types
  )
  previous <- views[[3]]$values
  updated <- alpha * views[[1]]$values %*% views[[2]]$values + beta * previous
  outside <- switch(fill_mode,
    whole = FALSE, lower = upper.tri(previous), upper = lower.tri(previous)
  )
  updated[outside] <- switch(mirrored,
    no = previous, symmetric = t(updated), hermitian = Conj(t(updated))
  )[outside]
  if (mirrored == "hermitian") diag(updated) <- Re(diag(updated))
  indices <- as.vector(views[[3]]$indices)
  stored <- if (views[[3]]$view[6]) Conj(updated) else updated
  expected <- replace(views[[3]]$storage, indices, stored)
  if (beta == 0) views[[3]]$storage[indices[!outside]] <- NaN

  actual <- gpuR:::cpp_run_gemm(
    alpha, beta, lapply(views, function(x) vclVector(x$storage, type = type)),
    lapply(views, `[[`, "view"), fill_mode, mirrored
  )
  mismatch_count <- sum(!((as_host(actual) == expected) %in% TRUE))
  testthat::expect(mismatch_count == 0, paste(mismatch_count, "elements are wrong for", toString(
    list(type, shape, layouts, fill_mode, alpha, beta, conjugated, mirrored)
  )))
}

# Seeded cases of every kind, with dimensions up to `max_size`.
expect_random_gemms <- function(type, count, max_size) {
  pick <- function(choices, size = 1) choices[sample.int(length(choices), size, replace = TRUE)]
  draw_size <- function(max_size) sample.int(pick(c(1, 20, max_size, max_size)), 1)
  factors <- c(0, 1, 1, -2, if (type %in% complex_types) c(1i, 2 - 1i))
  for (case in seq_len(count)) {
    fill_mode <- pick(c("whole", "whole", "lower", "upper"))
    m <- draw_size(max_size)
    n <- if (fill_mode == "whole") draw_size(max_size) else m
    shape <- c(m, n, draw_size(if (m * n < 4 * max_size) 100 * max_size else max_size))
    expect_gemm(
      type, shape, pick(c("columns", "rows", "aligned", "neither"), 3), fill_mode,
      alpha = pick(factors[-1]), beta = pick(factors), conjugated = pick(c(TRUE, FALSE), 3),
      mirrored = if (fill_mode == "whole") "no" else pick(c("no", "symmetric", "hermitian"))
    )
  }
}
