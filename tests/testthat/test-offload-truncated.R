# irlba and RSpectra under with_gpu(). Plain evaluation is the oracle, up to the signs of vectors.
skip_without_sparse()
withr::local_seed(1)

sparse <- Matrix::rsparsematrix(60, 20, 0.4) %*% Matrix::Diagonal(x = 0.7^(1:20))
colnames(sparse) <- letters[1:20]
inputs <- list(as.matrix(sparse), sparse)

test_that("irlba() and prcomp_irlba() run on the device", {
  skip_without_double()
  skip_if_not_installed("irlba")
  for (x in inputs) {
    expect_same_decomposition(values = list(x = x, w = 20:1 / 10), expression(
      irlba::irlba(x, 3), irlba::irlba(x, nv = 2, nu = 3, center = w, scale = w),
      irlba::irlba(x[1:20, ], 2, shift = 0.1, v = w), irlba::prcomp_irlba(x),
      irlba::prcomp_irlba(x, 2, scale. = TRUE), irlba::prcomp_irlba(x, 2, FALSE, FALSE, w)
    ))
  }
  expect_same_decomposition(values = list(x = inputs[[1L]]), expression(
    irlba::prcomp_irlba(as.data.frame(x), 2), irlba::irlba(x, 2, right_only = TRUE)
  ))
})

test_that("irlba() runs on the host where it warns or stops", {
  skip_if_not_installed("irlba")
  expect_same_evaluation(values = list(x = inputs[[1L]]), expression(
    irlba::irlba(x, 10)$d, irlba::irlba(x, 20), irlba::irlba(x, 2, center = 1:3),
    irlba::irlba(x, 2, verbose = NA), irlba::prcomp_irlba(x, 2, tol = 1e-8)$sdev
  ))
})

test_that("svds() and eigs_sym() run on the device", {
  skip_without_double()
  skip_if_not_installed("RSpectra")
  for (x in inputs) {
    expect_same_decomposition(values = list(x = x, s = x[1:20, ]), expression(
      RSpectra::svds(x, 3), RSpectra::svds(x, 3, nu = 0, nv = 2, opts = list(center = TRUE)),
      RSpectra::svds(x, 2, opts = list(center = TRUE, scale = TRUE)), RSpectra::eigs_sym(s, 3),
      RSpectra::eigs_sym(s, 3, "BE", lower = FALSE, opts = list(retvec = FALSE))
    ))
  }
  s <- inputs[[1L]][1:20, ]
  expect_same_decomposition(expression(RSpectra::eigs_sym(s, 2, sigma = 0.5)), list(s = s))
  expect_same_evaluation(values = list(s = s), expression(
    RSpectra::svds(s, 20)$d, RSpectra::svds(s, 2, nu = 3), RSpectra::eigs_sym(s, 2, "LR"),
    RSpectra::eigs_sym(s[, -1], 2), RSpectra::eigs_sym(s, 2, opts = list(ncv = 1))
  ))
})
