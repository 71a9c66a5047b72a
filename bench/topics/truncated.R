# The 50 largest singular triplets of a sparse matrix. truncated.py builds the same matrices, and
# stops CuPy at the same residual.
row_count <- round(1e6 * get_scale(1e-3))
column_count <- 2e4
entries_per_row <- 1000

hash_integers <- function(x) {
  prime <- 94906249
  for (increment in 1:3) x <- ((x %% prime)^2 + increment) %% prime
  x
}

# Each row belongs to one of 100 clusters, whose marker columns are raised by a power law in the
# cluster's index. With no `signal`, all values but the first lie at the edge of the noise.
make_counts <- function(signal) {
  entries <- cumsum(vclVector(1L, row_count * entries_per_row)) - 1L
  rows <- entries %/% as.integer(entries_per_row)
  slots <- entries %% as.integer(entries_per_row)
  stride <- column_count / entries_per_row
  columns <- slots * stride + hash_integers(hash_integers(rows + 1e4) + slots) %% stride
  columns <- vclVector(columns, type = "integer")
  synchronize(columns)
  clusters <- rows %% 100L
  is_marker <- hash_integers(clusters * column_count + columns + 1e4) %% 10 == 0
  components <- list(
    dim = as.integer(c(row_count, column_count)), by_rows = TRUE, indices = columns,
    starts = as.integer(0:row_count * entries_per_row)
  )
  values <- 1 + is_marker * signal / sqrt(clusters + 1)
  synchronize(values)
  gpuR:::new_sparse(components, values)
}

signals <- c(clusters = 20, noise = 0)
for (name in names(signals)) {
  case <- paste0("gpuSvds, k = 50, sparse 1e6 x 2e4, ", name)
  if (!is_selected(case)) next
  x <- make_counts(signals[[name]])
  measure_repeated_case(
    case, gpuSvds(x, 50, tol = 1e-8)$d, if (is_gpu()) c(CuPy = 2), compute_checksum = sum
  )
  rm(x)
}
