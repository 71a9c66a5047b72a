# The scripts of inst/examples return base R's results, and keep their large arrays on the device.

# Runs a script and returns its variables. For the host run, vclMatrix() is the identity.
run_example <- function(name, on_device) {
  variables <- new.env(parent = globalenv())
  if (!on_device) variables$vclMatrix <- identity
  script <- system.file("examples", paste0(name, ".R"), package = "gpuR", mustWork = TRUE)
  withr::with_preserve_seed(capture.output(sys.source(script, variables)))
  variables
}

# `analysis` is run again on `x`, a larger matrix. The total bytes uploaded and downloaded must then
# be under 5% of its size. `normalize` removes the parts of a result that may differ.
expect_example <- function(name, x, analysis, normalize = identity, download = "error") {
  expected <- run_example(name, on_device = FALSE)$result
  script <- withr::with_options(list(gpuR.download = download), run_example(name, on_device = TRUE))
  expect_equal(normalize(as_host(script$result)), normalize(expected), tolerance = 1e-9)

  script$x <- vclMatrix(x)
  before <- unlist(gpuStats())
  result <- eval(substitute(analysis), script)
  rapply(result, synchronize)
  transferred_bytes <- (unlist(gpuStats()) - before)[c("uploaded", "downloaded")]
  expect_lt(sum(transferred_bytes), as.double(object.size(x)) / 20)
}

withr::local_seed(1)
tall <- matrix(rnorm(4000 * 150), 4000)

test_that("only one line of each script uses gpuR", {
  scripts <- list.files(system.file("examples", package = "gpuR"), "[.]R$", full.names = TRUE)
  expect_length(scripts, 18)
  gpur_names <- setdiff(getNamespaceExports("gpuR"), c(ls(baseenv()), getNamespaceExports("stats")))
  for (script in scripts) {
    used_names <- all.names(parse(script))
    expect_identical(used_names[used_names %in% gpur_names], "vclMatrix")
  }
})

test_that("ridge regression", {
  expect_example("ridge", tall, ridge_cv(x[, 3:60], x[, 1], 1:5, (x[, 2] > 0) + 1))
})

test_that("logistic regression", {
  expect_example("logistic", tall, logistic_irls(x[, -1], x[, 1] > 0))
  fit <- glm(case ~ age + parity + induced + spontaneous, binomial, infert)
  result <- as_host(run_example("logistic", on_device = TRUE)$result)
  expect_equal(unname(result$coefficients), unname(coef(fit)))
})

test_that("principal components", {
  remove_signs <- function(result) lapply(result, abs)
  expect_example("pca", tall, principal_components(x, 3), normalize = remove_signs)
})

test_that("k-means", {
  expect_example("kmeans", tall, k_means(x, x[1:4, ], 3))
})

test_that("a Gaussian process", {
  expect_example("gaussian-process", tall[1:300, ], gaussian_process(x[, -1], x[, 1], 5))
})

test_that("non-negative matrix factorisation", {
  expect_example("nmf", abs(tall), factorise(x, matrix(1:8000, 4000), matrix(1:300, 2), 5))
})

test_that("genomic prediction", {
  skip_without_double()
  genotypes <- matrix(rbinom(300 * 1000, 2, 0.3), 300)
  expect_example("genomic", genotypes, breeding_values(x, rnorm(300), 0.5))
})

test_that("a bootstrap of correlations", {
  expect_example("bootstrap", tall, bootstrap_correlations(x, 3))
})

test_that("a neural network", {
  expect_example("neural-network", tall, train(new_network(150, 8, 2), x, (x[, 1] > 0) + 1, 3))
})

test_that("an association scan", {
  skip_without_double()
  genotypes <- matrix(rbinom(300 * 2000, 2, 0.3), 300)
  expect_example("association", genotypes, scan_markers(x, matrix(rnorm(600), 300), rnorm(300)))
})

test_that("kernel regression", {
  expect_example(
    "kernel-regression", tall[1:600, ], choose_bandwidth(x[, 3:4], x[, 1], x[, 2] > 0, 1:2)
  )
})

test_that("optimal transport", {
  expect_example("transport", tall[1:600, ], transport_points(x[, 1:4], x[, 5:8], 1, 3))
})

test_that("a Gaussian mixture", {
  expect_example("mixture", tall, fit_mixture(x, x[1:2, ], 3))
})

test_that("Langevin sampling", {
  # `beta` is a base R matrix, so base R's `[<-` downloads the accepted proposals.
  expect_example(
    "langevin", tall, sample_posterior(x[, -1], (x[, 1] > 0) + 0, 8, 3, 0.01),
    download = "allow"
  )
})

test_that("a permutation test", {
  expect_example("permutation", tall, test_by_permutation(x, (x[, 1:20] > 0) + 0))
})

test_that("cross-validated discriminant analysis", {
  expect_example(
    "discriminant", tall, cross_validate(x[, 3:6], (x[, 1] > 0) + 1, (x[, 2] > 0) + 1)
  )
})

test_that("a Kalman filter", {
  expect_example("kalman", tall, filter_states(x[1:7, 1:3], diag(2), x[1:7, 4:5], 1, 1))
})

test_that("independent components", {
  expect_example("ica", tall, separate_sources(x[, 1:4], 2))
})
