# Transfers between pageable host memory and the device. A download includes allocating its result.
host <- matrix(stats::runif(8192), 8192, 8192)
targets <- if (is_gpu()) c(PyTorch = 2)
measure_case("upload, 512 MB", vclMatrix(host), targets)
x <- vclMatrix(host)
measure_case("download, 512 MB", as.matrix(x), targets)

host <- host[, 1:128]
measure_case("upload, 8 MB", vclMatrix(host))
x <- vclMatrix(host)
measure_case("download, 8 MB", as.matrix(x))
