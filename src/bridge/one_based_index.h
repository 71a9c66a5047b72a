#pragma once

#include <limits>

#include "graph/array.h"
#include "graph/ops.h"

namespace gpur {

// Converts 0-based indices into a vector of `length` to R's: 1-based, and integer if all fit.
inline Array to_one_based(const Array& indices, Size length) {
  const DType type = length > std::numeric_limits<int>::max() ? DType::float64 : DType::integer;
  return elementwise("+", {cast(indices, type), make_constant(indices.device(), type, 1.0)});
}

}  // namespace gpur
