#pragma once

#include "graph/array.h"

namespace gpur {

enum class DuplicateIndices { none, possible };

// `x` with `values`, recycled and converted to its type, at `indices`. Those count from 0 and must
// be distinct, unless there is one value and `duplicates` allows it. An index that is out of bounds
// or NA is skipped.
//
// It costs the size of `indices`, not of `x`; see exec/undo_log.h. With `may_spill`, the result is
// a modified copy on the host if the device runs out of memory.
Array assign(const Array& x, const Array& indices, const Array& values, bool may_spill = false,
             DuplicateIndices duplicates = DuplicateIndices::none);

// The same, written directly into the contiguous `target`, which neither array may read.
void scatter(const MatrixRef& target, const Array& indices, const Array& values);

}  // namespace gpur
