#include "bridge/sorting.h"

#include "algorithms/sort.h"
#include "array/na.h"
#include "bridge/one_based_index.h"
#include "bridge/operands.h"
#include "graph/ops.h"

namespace gpur {
namespace {

// Drops the last `na_count` elements if `na_last` is NA.
Array apply_na_last(const Array& sorted, Size na_count, int na_last) {
  return slice(sorted, 0, sorted.length() - (na_last == na_integer ? na_count : 0));
}

}  // namespace

Rcpp::List sort_to_list(const Array& x, bool decreasing, int na_last, bool with_indices) {
  const SortResult sorted = sort({x, decreasing, na_last == 0}, with_indices);
  Rcpp::List result = Rcpp::List::create(Rcpp::Named("values"), Rcpp::Named("positions"));
  result[0] = Rcpp::wrap(apply_na_last(sorted.values, sorted.na_count, na_last));
  result[1] = with_indices
                  ? Rcpp::wrap(to_one_based(apply_na_last(sorted.indices, sorted.na_count, na_last),
                                            x.length()))
                  : R_NilValue;
  return result;
}

Array compute_order(const Rcpp::List& keys, Device& device, const std::vector<int>& decreasing,
                    int na_last) {
  std::vector<SortKey> sort_keys;
  for (SEXP key : keys) {
    const Array values = convert_operand(key, device);
    sort_keys.push_back({values, decreasing.at(sort_keys.size()) != 0, na_last == 0});
    if (na_last != na_integer || sort_keys.size() == 1) continue;
    // An element is dropped if any key is NA there, and the sort counts the NAs of the first key.
    Array& first = sort_keys.front().values;
    first = elementwise("ifelse", {elementwise("is.na", {values}),
                                   make_constant(device, first.type(), na_double()), first});
  }
  const SortResult sorted = sort_by_keys(sort_keys);
  return to_one_based(apply_na_last(sorted.indices, sorted.na_count, na_last),
                      sorted.indices.length());
}

}  // namespace gpur
