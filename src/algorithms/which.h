#pragma once

#include "graph/array.h"

namespace gpur {

// The ascending 0-based indices of the TRUE elements of `mask`, as DType::index. An NA yields an NA
// index if `keep_na`, and is otherwise dropped. Waits for the device, to read the count.
Array find_true_indices(const Array& mask, bool keep_na);

}  // namespace gpur
