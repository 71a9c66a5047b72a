// Covariances between the columns of the matrices `x` and `y`, which have one real type and the
// same row count. Without `y`, the result is the symmetric one for the columns of `x`.
#pragma once

#include <optional>

#include "graph/array.h"

namespace gpur {

struct CovarianceResult {
  Array matrix;
  bool has_zero_deviation;  // some correlation is NA for that reason
};

// A column that contains NA yields NA in all its entries. With `unit_diagonal`, its correlation
// with itself is still 1, as is that of a constant column.
CovarianceResult compute_covariance(const Array& x, const std::optional<Array>& y, bool correlate,
                                    bool unit_diagonal);

// Computes each entry over the rows where neither of its columns is missing.
CovarianceResult compute_pairwise_covariance(const Array& x, const std::optional<Array>& y,
                                             bool correlate);

// compute_covariance() of single columns, with the range of a double even if they are float.
double compute_vector_covariance(const Array& x, const std::optional<Array>& y);

}  // namespace gpur
