// Stable sorts in R's order: -0 equals 0, NA equals NaN, and complex numbers compare by real and
// then imaginary part. A sort waits for the device once for each key, to read its range.
#pragma once

#include <vector>

#include "algorithms/sort_key.h"

namespace gpur {

// Sorts each column of `rows` elements independently. The indices are linear indices into the key.
SortResult sort_columns(const SortKey& key, Size rows, bool with_indices);

inline SortResult sort(const SortKey& key, bool with_indices) {
  return sort_columns(key, key.values.length(), with_indices);
}

// Sorts by the first key, whose values it returns, and breaks ties by the others. All keys have the
// same length.
SortResult sort_by_keys(const std::vector<SortKey>& keys);

}  // namespace gpur
