// Constants and type conversions, which fold into each other.
#pragma once

#include "graph/array.h"

namespace gpur {

// An array whose elements all equal `value`, rounded to `type`. It takes no device memory.
Array make_constant(Device& device, DType type, Scalar value, Shape shape = 1);

// R's coercion.
Array cast(const Array& x, DType type);

}  // namespace gpur
