# The analysis of vignette("single-cell") on real counts. Matrix and base R are the oracle.
skip_without_sparse()
skip_if_not_installed("SeuratObject")

analyze_cells <- function(counts, densify, search) {
  counts <- counts[Matrix::rowSums(counts > 0) >= 3, Matrix::colSums(counts) >= 50]
  expression <- log1p(counts %*% Matrix::Diagonal(x = 1e4 / Matrix::colSums(counts)[]))
  variances <- Matrix::rowMeans(expression^2)[] - Matrix::rowMeans(expression)[]^2
  genes <- order(variances, decreasing = TRUE)[1:100]
  scores <- prcomp(densify(Matrix::t(expression[genes, ])), scale. = TRUE, rank. = 10)$x
  fit <- withr::with_seed(1, kmeans(scores, 5, iter.max = 50, nstart = 10, algorithm = "Lloyd"))
  c(
    list(genes = rownames(expression)[genes], scores = unname(abs(scores[]))),
    lapply(search(scores, 5), function(x) unname(x[])),
    lapply(fit[c("cluster", "withinss")], unname)
  )
}

test_that("pbmc_small has the host's components, neighbors and clusters", {
  counts <- SeuratObject::pbmc_small[["RNA"]]@counts
  expected <- analyze_cells(counts, as.matrix, find_expected_neighbors)
  expect_equal(analyze_cells(gpuSparse(counts), identity, gpuKnn), expected, tolerance = 1e-7)
})
