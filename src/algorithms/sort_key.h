// The input and the output of a sort.
#pragma once

#include <limits>

#include "graph/array.h"

namespace gpur {

struct SortKey {
  Array values;
  bool decreasing = false;
  bool na_first = false;
};

struct SortResult {
  Array values;
  Array indices;  // 0-based source indices, as get_index_dtype(); empty unless requested
  Size na_count;  // of NA and NaN
};

// The narrowest type that holds every index into `length` elements.
inline DType get_index_dtype(Size length) {
  return length > std::numeric_limits<int>::max() ? DType::index : DType::integer;
}

}  // namespace gpur
