#include "bridge/reductions.h"

#include <map>

#include "algorithms/exact_integers.h"
#include "algorithms/margins.h"
#include "bridge/dim.h"
#include "bridge/fallback/integer_sums.h"
#include "bridge/host_vector.h"
#include "bridge/operands.h"
#include "exec/download.h"
#include "exec/scheduler.h"

namespace gpur {
namespace {

Reduction parse_reduction(const std::string& name) {
  static const std::map<std::string, Reduction> by_name{{"sum", Reduction::sum},
                                                        {"mean", Reduction::mean},
                                                        {"prod", Reduction::product},
                                                        {"var", Reduction::variance},
                                                        {"sd", Reduction::standard_deviation},
                                                        {"norm", Reduction::norm},
                                                        {"min", Reduction::min},
                                                        {"max", Reduction::max},
                                                        {"range", Reduction::range},
                                                        {"any", Reduction::any},
                                                        {"all", Reduction::all},
                                                        {"first_min", Reduction::first_min},
                                                        {"first_max", Reduction::first_max},
                                                        {"last_max", Reduction::last_max},
                                                        {"moments", Reduction::moments}};
  return by_name.at(name);
}

}  // namespace

SEXP reduce_to_host(const std::string& name, SEXP x, bool na_rm) {
  const auto array = Rcpp::as<Array>(x);
  if (name == "mean" && has_integers_without_double(array)) {
    return Rcpp::wrap(compute_integer_mean(array, na_rm, get_spill_policy({x})));
  }
  const Array result = reduce_all(parse_reduction(name), array, na_rm);
  materialize(result, get_spill_policy({x}));
  if (result.type() == DType::index) return Rcpp::wrap(read_scalar(result).real());
  return download_to_host_vector(result);
}

Array reduce_margin(const std::string& name, SEXP x, const std::vector<int>& margins, bool na_rm) {
  auto array = Rcpp::as<Array>(x);
  if (array.shape().rank() == 1) array = array.reshape({array.length(), 1});
  const std::vector<std::size_t> axes = convert_axes(margins, array.shape().rank());
  if (name == "mean" && has_integers_without_double(array) && !uses_float_by_default(array)) {
    return compute_integer_margin_means(array, axes, na_rm, get_spill_policy({x}));
  }
  Array result = reduce_to_margins(parse_reduction(name), array, axes, na_rm);
  submit_reduction(result, get_spill_policy({x}));
  result = restore_margin_order(result, axes);
  if (result.type() != DType::index) return result;
  // A count or an index is less than the number of elements that it is taken from.
  const bool is_count_or_index = name != "sum" || array.type() == DType::logical;
  return convert_exact_sums(result, is_count_or_index && (array.length() >> 24) < result.length());
}

}  // namespace gpur
