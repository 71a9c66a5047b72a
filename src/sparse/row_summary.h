#pragma once

#include <optional>

#include "sparse/matrix.h"

namespace gpur::sparse {

// A vector for each statistic. `count` is the integer number of elements that are not missing.
struct RowSummary {
  Array count, mean, variance, standard_deviation, min, max;
};

// R's statistics of the rows of the real matrix `a`. Its implicit elements equal the row's element
// of `fill`, which has the type of `a`, or else 0.
RowSummary summarize_rows(const CsrMatrix& a, const std::optional<Array>& fill, bool na_rm);

}  // namespace gpur::sparse
