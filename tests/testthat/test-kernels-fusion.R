skip_without_device()

test_that("the epilogues stay in bounds on a ragged tile", {
  local_fusion()
  set.seed(1)
  x <- make_integer_matrix(19, 9)
  w <- make_integer_matrix(9, 18)
  y <- make_integer_matrix(19, 18)
  expect_fused(x %*% w > y, x = x, w = w, y = y, .launches = 1)
  expect_fused(colSums(x %*% w * y), x = x, w = w, y = y, .launches = 2)
  expect_fused(rowSums(x %*% w * y), x = x, w = w, y = y, .launches = 2)
})

test_that("the thin product stays in bounds on a fused operand in each orientation", {
  local_fusion()
  set.seed(2)
  x <- make_integer_matrix(37, 21)
  expect_fused((x + 1) %*% v, x = x, v = make_integer_matrix(21, 3), .launches = 1)
  expect_fused(crossprod(x + 1, v), x = x, v = make_integer_matrix(37, 1), .launches = 1)
  expect_fused(
    tcrossprod(z)^2 %*% v,
    z = make_integer_matrix(21, 2), v = make_integer_matrix(21, 2), .launches = 2
  )
})

test_that("the pair of matrix-vector products stays in bounds", {
  local_fusion()
  set.seed(3)
  expect_fused(
    crossprod(x, y - abs(x %*% b)),
    x = make_integer_matrix(150, 35), y = make_integer_matrix(150, 1),
    b = make_integer_matrix(35, 1), .launches = 2
  )
})

test_that("sibling sums and a small product stay in bounds", {
  set.seed(5)
  x <- make_integer_matrix(259, 3)
  expect_base(crossprod(x), x = x, .ulps = 0)
  local_fusion()
  expect_fused(colSums(x^2) - colSums(x), x = x, .launches = 4)
})

test_that("the prologue stays in bounds on either operand, and on both", {
  local_fusion()
  set.seed(4)
  x <- make_integer_matrix(37, 19)
  y <- make_integer_matrix(19, 18)
  expect_fused((x + 1) %*% y, x = x, y = y, .launches = 1)
  expect_fused(crossprod(y, z * 2), y = y, z = t(x), .launches = 1)
  expect_fused(crossprod(x[rows, ]), x = x, rows = 37:2, .launches = 5)
})
