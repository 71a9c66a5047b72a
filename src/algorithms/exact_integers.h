// Chooses a type for an operation on integers and floats; see exec/float_range.h.
#pragma once

#include <string_view>
#include <vector>

#include "graph/array.h"

namespace gpur {

// Returns the operands of one operation. If an integer of magnitude 2^24 or more would be cast to
// float, the single-precision operands are cast to double; a device without fp64 throws
// error_code::precision. A constant factor or divisor is exempt, since its rounding error is that
// of the result.
std::vector<Array> preserve_integers(std::vector<Array> operands, std::string_view operation = "");

// Throws error_code::precision if the device lacks fp64 and x holds such an integer.
void require_float_range(const Array& x);

}  // namespace gpur
