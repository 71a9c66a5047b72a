# Arrays of any rank under with_gpu(). Plain evaluation is the oracle.
withr::local_seed(20)

x <- make_random_array("double", c(12, 10, 9), is_named = TRUE)
values <- list(x = x, line = make_random_array("double", 1000, is_named = TRUE))

test_that("arrays of any rank run on the device", {
  expect_same_evaluation(values = values, launches = TRUE, expression(
    sum(exp(x) * x), sum(aperm(x, c(3, 1, 2))[, , 1]), (x * 2)[-1, , 2:3], rowMeans(x, dims = 2),
    sum(sweep(x, 2:3, colMeans(x))^2), sum(outer(x[, , 1], 1:10)), asplit(x, 3), sum(-line),
    sum(slice.index(x, "axis2") * x), sum(array(1:6, c(6, 20, 10))), Mod(fft(x)),
    {
      z <- x * 2
      z[, 2, ] <- 0
      list(z, sum(z))
    }
  ))
})

test_that("a chain of array operations downloads only its result", {
  downloaded <- measure_counter_delta("downloaded", with_gpu(min_size = 0, {
    z <- array(x * 2, c(12, 1, 10, 9))
    dim(z) <- c(1, 12, 10, 9)
    z <- aperm(drop(z))
    z[1, , ] <- 0
    sum(colSums(z, dims = 2))
  }))
  expect_lt(downloaded, 200)
})

test_that("a function of matrices keeps base R's result or error for other ranks", {
  expect_same_evaluation(values = values, expression(
    t(x), t(line), diag(x), as.matrix(line), scale(x), cbind(line, 1), upper.tri(x), row(x),
    line %*% line, diff(x), matrix(x, 12), x[1, 1], aperm(x, 1:2), array(x, -1), asplit(x, 4)
  ))
})
