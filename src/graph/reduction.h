#pragma once

#include <cstdint>

#include "graph/array.h"

namespace gpur {

// The results of Reduction::moments. `mean_low` is the rounding error of the mean, and
// `standard_deviation` is 0 for fewer than two elements.
enum class Moment : std::uint8_t { mean, mean_low, variance, standard_deviation };

// The number of results that `reduction` yields for each reduced sequence.
Size count_results(Reduction reduction);

// The type of those results, for an input that reduce() has converted to `input_type`.
DType get_reduction_dtype(Reduction reduction, DType input_type);

// Reduces `x` over `axis`, which the result lacks. Several results form one more, last axis.
Array reduce(Reduction reduction, const Array& x, std::size_t axis, bool na_rm = false);

// Reduces all the elements of `x`.
inline Array reduce_all(Reduction reduction, const Array& x, bool na_rm = false) {
  return reduce(reduction, x.reshape(x.length()), 0, na_rm);
}

// One of the results of Reduction::moments, as a vector.
Array get_moment(const Array& moments, Moment moment);

}  // namespace gpur
