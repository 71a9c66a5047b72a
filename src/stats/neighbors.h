// Exact nearest neighbors in Euclidean distance; see docs/neighbors.md.
#pragma once

#include <optional>

#include "graph/array.h"

namespace gpur {

// Matrices with a row for each query, ordered by distance and then by index.
struct Neighbors {
  Array indices;  // 1-based
  Array distances;
};

// The `k` rows of `x` that are nearest to each row of `query`, which has the same floating type and
// column count. Without `query`, those nearest to each row of `x`, other than that row. `x` must
// have columns, and so many rows. Throws error_code::numerical for a value that is not finite.
Neighbors find_neighbors(const Array& x, const std::optional<Array>& query, Size k);

}  // namespace gpur
