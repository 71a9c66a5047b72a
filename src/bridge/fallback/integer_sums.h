// Base R's sums and means of integers, on a device without double precision. The device adds them
// exactly, in 64 bits, and only the sums are converted on the host.
#pragma once

#include <vector>

#include "exec/plan.h"
#include "graph/array.h"

namespace gpur {

inline bool has_integers_without_double(const Array& x) {
  return !is_floating(x.type()) && !x.device().info().has_double;
}

inline bool uses_float_by_default(const Array& x) {
  return is_single(get_default_real_dtype(x.device()));
}

double compute_integer_mean(const Array& x, bool na_rm, SpillPolicy policy);

// The result is on get_double_device().
Array compute_integer_margin_means(const Array& x, const std::vector<std::size_t>& margins,
                                   bool na_rm, SpillPolicy policy);

// `sums`, of type index, as real numbers. On a device without double precision they are float if
// that is the default and is exact, which `are_small` guarantees, and otherwise move to
// get_double_device().
Array convert_exact_sums(const Array& sums, bool are_small);

}  // namespace gpur
