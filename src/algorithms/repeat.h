#pragma once

#include <utility>

#include "graph/array.h"

namespace gpur {

// Repeats element k of x times[k] times. Throws error_code::argument for a count that is negative
// or NA.
Array repeat_each(const Array& x, const Array& times);

// Two lazy vectors whose elementwise product is the Kronecker product of the matrices x and y.
std::pair<Array, Array> make_kronecker_operands(const Array& x, const Array& y);

}  // namespace gpur
