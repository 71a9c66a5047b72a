// Sums over the rows or columns of a large matrix that share one pass with the next such sum.
#pragma once

#include "graph/array.h"

namespace gpur {

// Whether the pending `reduction` is worth delaying until the next launch, which may be a sibling.
bool is_deferrable_reduction(const Array& reduction);

// Whether two such reductions have one axis and shape, and read an array in common.
bool are_siblings(const Array& first, const Array& second);

// Materializes two siblings on the device, in one pass.
void launch_siblings(const Array& first, const Array& second);

}  // namespace gpur
