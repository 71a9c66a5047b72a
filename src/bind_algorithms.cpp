// Reductions, scans, sorts and random numbers.
#include "algorithms/cumulative.h"
#include "algorithms/max_col.h"
#include "algorithms/rank.h"
#include "algorithms/select.h"
#include "algorithms/truth_values.h"
#include "algorithms/which.h"
#include "bridge/one_based_index.h"
#include "bridge/reductions.h"
#include "bridge/sorting.h"
#include "gpuR_types.h"
#include "primitives/copy.h"
#include "primitives/host_random.h"
#include "primitives/random.h"

using namespace gpur;

// [[Rcpp::export(rng = false)]]
SEXP cpp_reduce(const std::string& name, SEXP x, bool na_rm) {
  return reduce_to_host(name, x, na_rm);
}

// [[Rcpp::export(rng = false)]]
gpur::Array cpp_reduce_margin(const std::string& name, SEXP x, const std::vector<int>& margins,
                              bool na_rm) {
  return reduce_margin(name, x, margins, na_rm);
}

// max.col() for the rows that need no random number, and 0 for the others.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_find_untied_maxima(SEXP x) {
  return find_untied_maxima(Rcpp::as<Array>(x), is_spillable_object(x));
}

// Whether any element of `test` is TRUE, and whether any is FALSE.
// [[Rcpp::export(rng = false)]]
std::vector<bool> cpp_find_truth_values(SEXP test) {
  const TruthValues result = find_truth_values(Rcpp::as<Array>(test), is_spillable_object(test));
  return {result.any_true, result.any_false};
}

// [[Rcpp::export(rng = false)]]
gpur::Array cpp_which(gpur::Array mask) {
  return to_one_based(find_true_indices(mask, false), mask.length());
}

// [[Rcpp::export(rng = false)]]
gpur::Array cpp_drop_missing(gpur::Array x) {
  const Array indices = find_true_indices(elementwise("!", {elementwise("is.na", {x})}), false);
  return indices.length() == x.length() ? x : gather(x, indices);
}

// `name` is that of the R function.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_compute_cumulative(const std::string& name, gpur::Array x,
                                   gpur::Size segment_count = 1) {
  const CumulativeResult result = compute_cumulative(name == "cumsum"    ? CumulativeOp::sum
                                                     : name == "cumprod" ? CumulativeOp::product
                                                     : name == "cummin"  ? CumulativeOp::min
                                                                         : CumulativeOp::max,
                                                     x, segment_count);
  if (result.overflowed) warn("integer overflow in 'cumsum'; use 'cumsum(as.numeric(.))'");
  return result.values;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sort(gpur::Array x, bool decreasing, int na_last, bool with_indices) {
  return sort_to_list(x, decreasing, na_last, with_indices);
}

// See select_in_columns(). `first_ranks` are 0-based, and the rows that it returns 1-based.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_select(gpur::Array x, gpur::Size rows, const std::vector<gpur::Size>& first_ranks,
                       gpur::Size window_count, gpur::Size window_length, bool decreasing,
                       bool na_first, bool propagates_missing, bool returns_rows) {
  const SelectionResult result = select_in_columns(
      {x, decreasing, na_first}, rows,
      {first_ranks, window_count, window_length, propagates_missing}, returns_rows);
  return returns_rows ? to_one_based(result.rows, rows) : result.values;
}

// `prototype` is one of the `keys` that is on a device.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_order(Rcpp::List keys, gpur::Array prototype, const std::vector<int>& decreasing,
                      int na_last) {
  return compute_order(keys, prototype.device(), decreasing, na_last);
}

// `ties_method` and `na_placement` are 1-based indices into the enumerations of algorithms/rank.h.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_rank(gpur::Array x, gpur::Size rows, int ties_method, int na_placement) {
  return rank_columns(x, rows, static_cast<TiesMethod>(ties_method - 1),
                      static_cast<NaPlacement>(na_placement - 1));
}

// Draws `count` values of the type and on the device of `prototype`. `seed` holds the four words of
// the counter, and then the two of the key.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_draw_random(gpur::Array prototype, gpur::Size count, bool normal, double location,
                            double scale, std::vector<double> seed) {
  const auto get_word = [&](std::size_t k) { return static_cast<std::uint32_t>(seed.at(k)); };
  const Distribution distribution{normal, location, scale};
  const PhiloxState state{{get_word(0), get_word(1), get_word(2), get_word(3)},
                          {get_word(4), get_word(5)}};
  Device& device = prototype.device();
  return device.is_host()
             ? make_host_leaf(device,
                              generate_host_random(prototype.type(), count, distribution, state))
             : to_array(generate_random(device, prototype.type(), count, distribution, state));
}
