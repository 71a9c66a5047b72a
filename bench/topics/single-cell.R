# A single-cell analysis, from counts on the host to neighbors and clusters. The same code runs on a
# gpuSparse and on a dgCMatrix. single-cell.py has the same steps.
loadNamespace("Matrix")
strata <- if (is_gpu()) 1000 else 100

# Counts of 20 * `strata` genes. A cell has one of each 20 consecutive genes, which is often the
# marker of its type. The 60 types differ in size, so the leading singular values are distinct.
make_counts <- function(cell_count) {
  draw_uniform <- function(cols) `dim<-`(gpuRunif(strata * cols, type = "float"), c(strata, cols))
  markers <- floor(4 * draw_uniform(60))[, 1 + floor(60 * stats::runif(cell_count)^2)]
  choices <- draw_uniform(cell_count) * 28
  is_marker <- choices >= 20
  genes <- ifelse(is_marker, markers, floor(choices)) + 20 * (seq_len(strata) - 1)
  sizes <- -log(draw_uniform(cell_count)) * (1 + 3 * is_marker)
  counts <- new("dgCMatrix")
  counts@Dim <- as.integer(c(20 * strata, cell_count))
  counts@p <- as.integer(strata * 0:cell_count)
  counts@i <- as.integer(genes)
  counts@x <- as.double(1 + floor(sweep(sizes, 2, stats::runif(cell_count, 0.2, 2), "*")))
  counts
}

device_library <- list(
  load = gpuSparse, search = function(x, k) gpuKnn(x, k)$index,
  decompose = function(x, ...) gpuSvds(x, 50, ..., tol = 1e-5)
)
host_library <- list(
  load = identity, search = function(x, k) FNN::get.knn(x, k)$nn.index,
  decompose = function(x, ...) irlba::irlba(x, 50, ..., tol = 1e-5)
)

# Returns the seconds of each step.
time_analysis <- function(counts, library) {
  seconds <- numeric()
  time_step <- function(name, code) {
    seconds[[name]] <<- system.time(synchronize(code), gcFirst = FALSE)[["elapsed"]]
  }
  rowSums <- Matrix::rowSums
  colSums <- Matrix::colSums
  time_step("upload", counts <- library$load(counts))
  time_step("filter", counts <- counts[rowSums(counts > 0) >= 3, colSums(counts) >= 1.2 * strata])
  time_step("normalize", x <- log1p(counts %*% Matrix::Diagonal(x = 1e4 / colSums(counts)[])))
  time_step("variable genes", {
    means <- rowSums(x)[] / ncol(x)
    variances <- (rowSums(x^2)[] - ncol(x) * means^2) / (ncol(x) - 1)
    genes <- sort(order(variances, decreasing = TRUE)[seq_len(2 * strata)])
    x <- Matrix::t(x[genes, ])
  })
  time_step("components", {
    svd <- library$decompose(x, center = means[genes], scale = sqrt(variances[genes]))
    scores <- sweep(svd$u, 2, svd$d[], "*")
  })
  time_step("neighbors", library$search(scores, 15))
  time_step("k-means", suppressWarnings(kmeans(scores, 20, 30, algorithm = "Lloyd"))$size)
  c(seconds, "all steps" = sum(seconds))
}

run_size <- function(size, cell_count, targets, runs_on_host) {
  counts <- make_counts(cell_count)
  # The first run builds the kernels and fills the memory pool.
  for (run in 1:2) {
    gc()
    seconds <- time_analysis(counts, device_library)
  }
  cases <- paste0(names(seconds), ", ", size)
  for (k in seq_along(cases)) {
    record_case(cases[k], seconds[[k]], if (k == length(cases) && is_gpu()) targets)
  }
  if (runs_on_host && all(vapply(c("irlba", "FNN"), requireNamespace, NA, quietly = TRUE))) {
    peer_seconds <- unname(time_analysis(counts, host_library))
    record_row("peers", case = cases, peer = "Matrix, irlba, FNN", peer_seconds)
  }
}

if (is_selected("3e4 cells")) {
  cell_count <- if (is_gpu()) 3e4 else 1e3
  run_size("3e4 cells", cell_count, c("Matrix, irlba, FNN" = 50), should_run_base_r())
}
if (is_selected("1e6 cells")) {
  run_size("1e6 cells", round(1e6 * get_scale(0.003)), c("CuPy, PyTorch" = 2), FALSE)
}
