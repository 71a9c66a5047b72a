// Lets a user's kernel write in an array's own buffer where nothing else can observe that.
#pragma once

#include "graph/array.h"

namespace gpur {

// Whether a write to the buffer of `x` would be visible only through `x` and one other handle: that
// of the object being modified. It materializes `x`.
bool is_unshared(const Array& x);

// The elements of `x` as a writable column: its own buffer if that is unshared, otherwise a copy.
MatrixRef get_writable_view(const Array& x);

}  // namespace gpur
