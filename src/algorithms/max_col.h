#pragma once

#include "graph/array.h"

namespace gpur {

// max.col() for the rows that need no random number, and 0 for the others; see
// algorithms/max_col.cl.
Array find_untied_maxima(const Array& x, bool may_spill);

}  // namespace gpur
