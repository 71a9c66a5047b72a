# The sparse steps of a single-cell analysis, on genes x cells. counts.py builds the same matrix.
loadNamespace("Matrix")
cell_count <- round(1e6 * get_scale(1e-3))
gene_count <- 2e4
entries_per_cell <- 1000

# Each cell has one gene, chosen by a hash, from each range of 20.
entries <- cumsum(vclVector(1L, cell_count * entries_per_cell)) - 1L
hashes <- vclVector(((entries %% 94906249)^2 %% 94906249)^2 %% 94906249, type = "integer")
host <- new("dgCMatrix") # its slots are set without the slow validation
attr(host, "Dim") <- as.integer(c(gene_count, cell_count))
attr(host, "p") <- as.integer(0:cell_count * entries_per_cell)
attr(host, "i") <- as.vector(entries %% 1000L * 20L + hashes %% 20L)
attr(host, "x") <- as.vector(1 + hashes %% 7L)
rm(entries, hashes)

targets <- if (is_gpu()) c(CuPy = 1)
measure_case("upload, 1e9 entries", gpuSparse(host), targets)
counts <- gpuSparse(host)
cells <- which(seq_len(cell_count) %% 10 != 0)
genes <- seq(1, gene_count, 10)
measure_case("90% of the cells", counts[, cells], targets)
measure_case("10% of the genes", counts[genes, ], targets)
measure_case("normalise", log1p(counts %*% Matrix::Diagonal(x = 1e4 / colSums(counts))), targets)
for (width in c(16, 64)) {
  by_gene <- make_random_matrix(gene_count, width)
  by_cell <- make_random_matrix(cell_count, width)
  measure_case(paste("crossprod(A, x),", width, "columns"), crossprod(counts, by_gene), targets)
  measure_case(paste("A %*% x,", width, "columns"), counts %*% by_cell, targets)
}
