set.seed(1)
sample_data <- make_random_values("double", 1000, 6) %*%
  (make_random_values("double", 6, 6) * 6:1) + 100
dimnames(sample_data) <- list(paste0("case", 1:1000), letters[1:6])

drop_signs <- function(fit) {
  for (name in intersect(c("rotation", "x"), names(fit))) fit[[name]] <- abs(fit[[name]])
  fit
}

expect_fit <- function(code, x = sample_data, ...) {
  settings <- list(x = x, .ulps = 1e4, .scale = "largest", .moves = TRUE, ...)
  do.call(expect_base, c(substitute(code), settings), envir = parent.frame())
}

test_that("prcomp() returns base R's object for each of its arguments", {
  for (x in list(sample_data, as.matrix(USArrests), unname(t(sample_data)))) {
    expect_fit(drop_signs(prcomp(x, rank. = 3)), x)
    expect_fit(drop_signs(prcomp(x, scale. = TRUE, tol = 0.3)), x)
    expect_fit(drop_signs(prcomp(x, center = FALSE, retx = FALSE)), x)
    expect_fit(drop_signs(prcomp(x, center = .(colMeans(x) + 1), scale = rep(2, ncol(x)))), x)
  }
  expect_fit(drop_signs(prcomp(x)), .type = "float")
  expect_fit(drop_signs(prcomp(x)), make_random_values("integer", 1000, 5))
  expect_fit(drop_signs(prcomp(x)), make_random_values("dcomplex", 1000, 5))
  expect_fit(drop_signs(prcomp(x)), c(a = 1, b = 2, c = 4))
})

test_that("summary(), predict() and the plots accept the fit", {
  expect_fit(summary(prcomp(x))$importance)
  expect_fit(abs(predict(prcomp(x, scale. = TRUE), x[1:5, 6:1])))
  expect_fit(abs(predict(prcomp(x), as.data.frame(sample_data[1:5, ]))))
  fit <- prcomp(vclMatrix(sample_data))
  expect_output(print(fit), "PC6")
  withr::local_pdf(NULL)
  expect_no_error(biplot(fit))
  expect_no_error(plot(fit))
})

test_that("the data and the scores stay on the device", {
  x <- vclMatrix(sample_data)
  withr::local_options(gpuR.download = "error")
  expect_lt(
    measure_counter_delta("downloaded", fit <- prcomp(x, scale. = TRUE)), 8 * length(x) / 10
  )
  expect_s4_class(fit$x, "dvclMatrix")
})

test_that("invalid input raises a classed error", {
  constant <- vclMatrix(cbind(sample_data, flat = 1))
  expect_error(prcomp(constant, scale. = TRUE), "column flat", class = "gpuR_numerical_error")
  expect_error(prcomp(vclMatrix(replace(sample_data, 1, NA))), class = "gpuR_numerical_error")
  for (rank in list(0, NA, 1:2)) {
    expect_error(prcomp(constant, rank. = rank), "rank.", class = "gpuR_argument_error")
  }
  expect_fit(prcomp(x), sample_data[0, ])
})
