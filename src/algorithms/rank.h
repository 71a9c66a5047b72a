#pragma once

#include <cstdint>

#include "graph/array.h"

namespace gpur {

enum class TiesMethod : std::uint8_t { average, first, last, min, max };

// Missing elements are ranked after or before the others, in their original order, or are kept as
// NA.
enum class NaPlacement : std::uint8_t { last, first, keep };

// R's ranks within each column of `rows` elements. Averages are double if the device supports it,
// since float cannot represent half-integers above 2^23.
Array rank_columns(const Array& x, Size rows, TiesMethod ties, NaPlacement na_placement);

}  // namespace gpur
