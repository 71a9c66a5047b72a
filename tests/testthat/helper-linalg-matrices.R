# Test matrices for the factorisations, and LAPACK's criterion for their results.

conj_transpose <- function(x) Conj(t(x))

# With GPUR_LONG_TESTS set, the factorisations are tested at more sizes.
are_long_tests_enabled <- function() nzchar(Sys.getenv("GPUR_LONG_TESTS"))

test_matrix_families <- c(
  "random", "graded", "deficient", "clustered", "hilbert", "wilkinson", "huge", "tiny"
)

make_random_orthonormal <- function(type, rows, cols) qr.Q(qr(make_random_values(type, rows, cols)))

# The singular values of the families that are built from a spectrum, or NULL.
make_family_spectrum <- function(family, count, type) {
  switch(family,
    graded = 10^-seq(0, if (is_single(type)) 6 else 15, length.out = count),
    deficient = as.numeric(seq_len(count) <= ceiling(count / 2)),
    clustered = rep_len(c(1, 2, 1e-3), count) * (1 + get_epsilon(type) * seq_len(count))
  )
}

# A host matrix of one of `test_matrix_families`, whose values `type` holds exactly. Single
# precision has a condition number of 1e6 instead of 1e15, and scales of 1e+-18 instead of 1e+-150.
# A Hermitian graded, deficient, clustered or Hilbert matrix is positive semidefinite up to
# rounding.
make_test_matrix <- function(family, type, rows, cols = rows, hermitian = FALSE) {
  x <- make_random_values(type, rows, cols)
  count <- min(rows, cols)
  if (count == 0) {
    return(x)
  }
  spectrum <- make_family_spectrum(family, count, type)
  extreme <- if (is_single(type)) 1e18 else 1e150
  x[] <- if (is.null(spectrum)) {
    switch(family,
      random = x,
      hilbert = 1 / (row(x) + col(x) - 1),
      wilkinson = (row(x) == col(x)) * abs(row(x) - (count + 1) / 2) + (abs(row(x) - col(x)) == 1),
      huge = x * extreme,
      tiny = x / extreme,
      stop("unknown family '", family, "'")
    )
  } else {
    left <- make_random_orthonormal(type, rows, count)
    left %*% (spectrum * conj_transpose(
      if (hermitian) left else make_random_orthonormal(type, cols, count)
    ))
  }
  if (hermitian) x <- (x + conj_transpose(x)) / 2
  if (is_single(type)) round_to_float(x) else x
}

compute_one_norm <- function(x) max(0, colSums(abs(as.matrix(x))))

# Expects the 1-norm of `residual` to be at most 30 n eps times `scale`, which is the norm of the
# factored matrix, or the product of the norms of the multiplied ones.
expect_residual <- function(residual, scale, type, n = max(NROW(residual), NCOL(residual)),
                            label = deparse1(substitute(residual))) {
  residual_norm <- compute_one_norm(residual)
  ratio <- if (isTRUE(residual_norm == 0)) 0 else residual_norm / scale / (n * get_epsilon(type))
  testthat::expect(isTRUE(ratio < 30), sprintf("%s in %s is %.3g n eps", label, type, ratio))
}

expect_orthonormal <- function(q, type, label = deparse1(substitute(q))) {
  loss <- conj_transpose(q) %*% q - diag(ncol(q))
  expect_residual(loss, 1, type, max(dim(q)), paste("the loss of orthogonality of", label))
}

# Sizes on both sides of the recursions' leaf sizes, and `large`; in long tests, of every threshold.
get_factorization_sizes <- function(large) {
  c(
    1, 2, 16, 17, 32, 33, 64, 65, large,
    if (are_long_tests_enabled()) c(128, 129, 256, 257, 512, 513, 1100)
  )
}
