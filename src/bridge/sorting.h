// sort() and order(). `na_last` is R's argument: TRUE, FALSE, or NA to drop missing elements.
#pragma once

#include <Rcpp/Lightest>
#include <vector>

#include "graph/array.h"

namespace gpur {

// A list of the sorted `values` and, if `with_indices`, of their 1-based `positions` in `x`.
Rcpp::List sort_to_list(const Array& x, bool decreasing, int na_last, bool with_indices);

// The 1-based permutation that sorts by `keys`, which have one length.
Array compute_order(const Rcpp::List& keys, Device& device, const std::vector<int>& decreasing,
                    int na_last);

}  // namespace gpur
