# Reductions of 2 GB against the copy bandwidth, and the statistics that are built on them.
divisor <- if (is_gpu()) 1 else 16
bandwidth <- if (is_gpu()) c(copy = 0.85)
shapes <- list(c(16000, 16000), c(1e6, 256), c(256, 1e6), c(32e6, 8), c(8, 32e6), c(50, 5.12e6))
for (shape in shapes) {
  size <- shape
  size[which.max(size)] <- max(size) / divisor
  x <- make_random_matrix(size[1], size[2])
  label <- paste(format(shape, scientific = FALSE, trim = TRUE), collapse = " x ")
  measure_case(paste("rowSums,", label), rowSums(x), bandwidth)
  measure_case(paste("colSums,", label), colSums(x), bandwidth)
}

x <- make_random_matrix(1e6 / divisor, 256)
for (f in c("sum", "mean", "max", "range", "prod", "sd", "which.max", "anyNA")) {
  reduce <- get(f)
  measure_case(f, reduce(x), bandwidth)
}
floats <- make_random_matrix(1e6 / divisor, 512, "float")
measure_case("sum, float", sum(floats), bandwidth)

targets <- if (is_gpu()) c(PyTorch = 2)
measure_case("scale, 1e6 x 256", scale(x), targets)
measure_case("cov, 1e6 x 256", cov(x), targets)
measure_case("cor, 1e6 x 256", cor(x), targets)
x <- x + 100
synchronize(x)
measure_case("cov, 1e6 x 256, mean 100", cov(x))
