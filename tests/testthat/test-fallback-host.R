# Each test starts a process that finds no device. On a machine that has none, every other test of
# values runs through the same fallback.

test_that("with no device, objects of every kind have base R's values", {
  skip_if_not_installed("Matrix")
  withr::local_seed(1)
  data <- list(m = matrix(rnorm(120), 20, dimnames = list(NULL, letters[1:6])), y = rnorm(20))
  data$a <- crossprod(data$m) + diag(6)
  data$s <- data$a * (abs(data$a) > 3)
  # Each pair is a call of gpuR's, and the same in base R.
  pairs <- expression(
    scale(x)[-1, c(2, 4)], scale(m)[-1, c(2, 4)],
    solve(crossprod(x), crossprod(x, y)), solve(crossprod(m), crossprod(m, y)),
    apply(x, 1, function(v) max(v) - median(v)), apply(m, 1, function(v) max(v) - median(v)),
    sort(pnorm(x[x > 0], log.p = TRUE)), sort(pnorm(m[m > 0], log.p = TRUE)),
    qr.coef(qr(x), y), qr.coef(qr(m), y),
    distance(x, x[1:3, ]), unname(as.matrix(dist(m))[, 1:3]),
    solve(gpuBatch(list(a, 2 * a)))[[2]], solve(2 * a),
    gpuSparse(s) %*% t(m), s %*% t(m),
    gpuCG(gpuSparse(s), y[1:6], tol = 1e-14)$x, solve(s, y[1:6]),
    gpuGMRES(function(v) a %*% v, y[1:6], tol = 1e-14)$x, unname(solve(a, y[1:6])),
    coef(gpuLm(x, y)), coef(lm.fit(m, y)),
    coef(gpuGlm(x, y > 0, binomial)), coef(glm.fit(m, y > 0, family = binomial())),
    gpuFunction(count_halvings)(x), replace(m, TRUE, vapply(m, count_halvings, 0)),
    with_gpu(svd(vclMatrix(m))$d), svd(m)$d,
    unserialize(serialize(x, NULL)) %*% a, m %*% a
  )
  data$count_halvings <- function(v) {
    for (k in 1:9) if (abs(v) < 0.1) return(k / 2) else v <- v / 2
    NA
  }
  environment(data$count_halvings) <- baseenv()
  input <- withr::local_tempfile()
  saveRDS(data, input)
  load_data <- bquote(is.null(list2env(readRDS(.(input)), environment())))
  prelude <- list(load_data, quote(x <- vclMatrix(m)))
  results <- describe_calls_in(run_without_device, as.expression(c(prelude, pairs[c(TRUE, FALSE)])))

  expect_identical(results[[2L]]$class, "dvclMatrix")
  expect_identical(results[[2L]]$device, "the host")
  expect_equal(
    pluck_results(results[-(1:2)], "value"), lapply(pairs[c(FALSE, TRUE)], eval, data),
    tolerance = 1e-10
  )
  warnings <- do.call(c, pluck_results(results, "warnings"))
  expect_length(warnings, 1L)
  expect_s3_class(warnings[[1L]], "gpuR_no_device")
  expect_s3_class(warnings[[1L]], "gpuR_fallback_warning")
  expect_match(conditionMessage(warnings[[1L]]), "on the host.*Install your GPU's.*gpuR.fallback")
})

test_that("with no device, writes, random numbers and errors are as on a device", {
  calls <- expression(
    x <- vclMatrix(0, 300, 300), view <- block(x, 2, 3, 1, 2), view[, 2] <- 5, x[1:3, 1:2],
    # Consecutive assignments share their storage, and each version keeps its values.
    y <- x + 1, old <- y, for (j in 1:9) y[j, j] <- -j, middle <- y, y[c(1, 1), 1] <- 7:8,
    c(sum(old), sum(middle), sum(y), y[1, 1]), inplace(`*`, x, 2)[1:3, 2], view,
    gpuRunif(9), gpuRnorm(9, 1, 2), gpuRunif(9, type = "float"), gpuRnorm(5, type = "float") > 0,
    vclVector(1 / 3, type = "float") * 3, vclVector(1:3) %/% 2L,
    x[301, 1], x %*% 1:2, chol(-x), gpuFunction(function(v) if (v) 1 else 2)(NA)[],
    gpuFunction(function(v) repeat if (v < 0) return(v), 10)(1)[]
  )
  results <- describe_calls_in(run_without_device, calls)
  expected <- describe_calls(calls)
  expect_equal(pluck_results(results, "value"), pluck_results(expected, "value"), tolerance = 1e-14)
  expect_identical(pluck_results(results, "class"), pluck_results(expected, "class"))
  expect_identical(results[[10L]]$value, c(90010, 89951, 89960, 8))
})

test_that("kernels need a device, and so does everything under the option \"error\"", {
  results <- describe_calls_in(run_without_device, expression(
    gpuKernel("__kernel void fill(__global float* x) { x[0] = 1; }"),
    is.list(options(gpuR.fallback = "error")), vclVector(1:3), gpuRnorm(2), with_gpu(1),
    is.list(options(gpuR.fallback = "warn")), vclVector(1:3)
  ))
  expect_identical(
    unlist(pluck_results(results[-c(2L, 6L)], "value")),
    c(rep("gpuR_no_device", 4L), "gpuR_argument_error")
  )
  expect_length(do.call(c, pluck_results(results, "warnings")), 0L)
})
