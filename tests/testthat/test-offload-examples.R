# A seeded sample of R's examples under with_gpu(); tools/compare-examples.R runs any package's.
skip_if_not_installed("callr")

test_that("R's examples have the same values, output and conditions under with_gpu()", {
  skip_without_double()
  # These topics reach routed functions, and need few kernels.
  examples <- extract_examples(c("base", "stats"), paste0(
    "/(backsolve|chol2inv|colSums|crossprod|det|diag|eigen|kronecker|matmult|outer|scale|solve|",
    "svd|cmdscale|lm|lmfit)$"
  ))
  skip_if(length(examples) == 0L, "R was installed without its help pages")
  results <- compare_examples(sample_examples(examples, 6L, seed = 1L), "with_gpu", timeout = 300)
  expect_examples_agree(results)
  expect_gte(sum(results$launch_count > 0), 4L)
})
