#include "bridge/fallback/host_batch.h"

#include "bridge/fallback/host_arithmetic.h"

namespace gpur {
namespace {

Array adopt_host_array(SEXP values, DType type, Device& device) {
  return make_host_leaf(device, adopt_host_values(values, type, Rf_xlength(values)));
}

}  // namespace

batch::BatchResult compute_host_batch(const char* function, const std::vector<Array>& operands,
                                      const Rcpp::List& settings) {
  const Rcpp::List result = call_host_function(
      "call_host_batch", Rcpp::List::create(function, list_host_values(operands, true), settings));
  const auto statuses = Rcpp::as<std::vector<int>>(result["statuses"]);
  std::vector<batch::Failure> failures;
  for (std::size_t k = 0; k < statuses.size(); ++k) {
    if (statuses[k] == 0) continue;
    failures.push_back({static_cast<Size>(k), static_cast<batch::MatrixStatus>(statuses[k])});
  }
  return {adopt_host_array(result["values"], operands[0].type(), operands[0].device()), failures};
}

batch::Determinants compute_host_determinants(const Array& x, bool logarithm) {
  const Rcpp::List result =
      call_host_function("call_host_batch", Rcpp::List::create("compute_host_determinants",
                                                               list_host_values({x}, true),
                                                               Rcpp::List::create(logarithm)));
  return {adopt_host_array(result["moduli"], DType::float64, x.device()),
          adopt_host_array(result["signs"], DType::integer, x.device())};
}

}  // namespace gpur
