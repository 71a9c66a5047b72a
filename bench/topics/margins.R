# The row and column statistics of MatrixGenerics, beside matrixStats on the host.
if (requireNamespace("MatrixGenerics", quietly = TRUE)) {
  shape <- if (is_gpu()) c(20000, 2000) else c(1000, 200)
  x <- make_random_matrix(shape[1L], shape[2L])
  host <- x[]
  for (suffix in c("Vars", "Medians", "Mads", "Quantiles", "Ranks", "LogSumExps", "Cumsums")) {
    for (name in paste0(c("row", "col"), suffix)) {
      case <- sprintf("%s, %d x %d", name, shape[1L], shape[2L])
      statistic <- getExportedValue("MatrixGenerics", name)
      measure_case(case, statistic(x))
      if (should_run_base_r()) measure_peer_once(case, "matrixStats", statistic(host))
    }
  }
}
