# gpuKnn() and Lloyd's k-means, on normal points. neighbors.py has the same cases.
rows <- 5e5 * get_scale(0.01)
for (type in c("float", "double")) {
  x <- make_random_matrix(rows, 50, type)
  measure_case(
    paste0("gpuKnn, 5e5 x 50, k = 15, ", type), gpuKnn(x, 15)$index, if (is_gpu()) c(PyTorch = 4)
  )
}
centers <- x[1:20, ][]
measure_case(
  "kmeans, 5e5 x 50, 20 centers, 10 iterations",
  suppressWarnings(kmeans(x, centers, algorithm = "Lloyd"))$size
)
