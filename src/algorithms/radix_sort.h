#pragma once

#include <optional>

#include "algorithms/sort_key.h"

namespace gpur {

// sort_columns() for a real key. If `source_indices` is set, the sort permutes those in place of
// the elements' own indices.
SortResult radix_sort(const SortKey& key, Size rows, bool with_indices,
                      const std::optional<Array>& source_indices);

}  // namespace gpur
