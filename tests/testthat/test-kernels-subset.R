skip_without_device()

test_that("subscript kernels handle ragged sizes", {
  x <- matrix(as.double(1:259), 37)
  i <- c(5L, 0L, 259L, 5L, 37L, 2L, 259L)
  expect_base(x[i], x = x, i = i, .ulps = 0)
  expect_base(`[<-`(x, i, value = 1:6 + 0), x = x, i = i, .ulps = 0)
  expect_base(x[-c(2L, 9L, 2L), 2], x = x, .ulps = 0)
  expect_base(rbind(x, 0), x = x, .ulps = 0)
  expect_base(rep(x, k), x = c(1, 2, 3), k = c(200L, 0L, 61L), .ulps = 0)
})

test_that("the undo log restores a copy made before an assignment", {
  x <- matrix(as.double(1:11100), 37)
  expect_base(list(`[<-`(x, , 3, 0), x), x = x, .ulps = 0)
})

test_that("a permutation of axes handles overlapping tiles", {
  x <- array(seq_len(35 * 33 * 29), c(35, 33, 29))
  expect_identical(aperm(vclArray(x))[], aperm(x))
})

test_that("a middle axis is reduced in place", {
  expect_base(apply(x, c(1, 3), sum), x = array(as.double(1:1295), c(5, 37, 7)))
})
