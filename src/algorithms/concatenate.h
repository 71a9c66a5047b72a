#pragma once

#include <vector>

#include "graph/array.h"

namespace gpur {

// The elements of `parts` consecutively, in their promoted type. For matrices, that is cbind().
Array concatenate(const std::vector<Array>& parts);

// rbind() of matrices with `cols` columns each. With `may_spill`, the result is on the host if the
// device runs out of memory.
Array concatenate_rows(const std::vector<Array>& parts, Size cols, bool may_spill = false);

}  // namespace gpur
