// Bindings of stats/neighbors.h and stats/kmeans.h. R has validated the shapes.
#include "bridge/floating_operands.h"
#include "graph/cast.h"
#include "stats/kmeans.h"
#include "stats/neighbors.h"

using namespace gpur;

// `query` may be NULL.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_find_neighbors(SEXP x, SEXP query, gpur::Size k) {
  const auto [references, queries] = convert_to_floating_pair(x, query);
  const Neighbors neighbors = find_neighbors(references, queries, k);
  Rcpp::List result =
      Rcpp::List::create(Rcpp::Named("index") = R_NilValue, Rcpp::Named("distance") = R_NilValue);
  result[0] = Rcpp::wrap(neighbors.indices);
  result[1] = Rcpp::wrap(neighbors.distances);
  return result;
}

// `x` in the widest real type of its device.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_widen_real(gpur::Array x) {
  return cast(x, make_floating_dtype(false, !x.device().info().has_double));
}

// The results have the names that stats::kmeans() reads from its compiled code.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_kmeans(SEXP x, const std::vector<double>& centers, int max_iterations) {
  const KmeansFit fit = fit_kmeans(convert_to_floating_matrix(x), centers, max_iterations);
  return Rcpp::List::create(Rcpp::Named("centers") = fit.centers, Rcpp::Named("c1") = fit.clusters,
                            Rcpp::Named("iter") = static_cast<int>(fit.iteration_count),
                            Rcpp::Named("nc") = fit.sizes, Rcpp::Named("wss") = fit.within_sums);
}
