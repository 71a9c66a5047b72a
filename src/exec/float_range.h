// Keeps options(gpuR.default.type = "float") from rounding integers. That option requests single
// precision for real data only. Without it these functions do nothing; with it they may wait for
// the device.
#pragma once

#include "exec/evaluator.h"

namespace gpur {

// Whether `x` holds an integer of magnitude 2^24 or more, which float could round.
bool exceeds_float_range(const Array& x, MatrixEvaluator evaluate);

[[noreturn]] void fail_integer_rounding(const Device& device);

// Throws error_code::precision if the lazy graph of `array` converts such an integer to float on a
// device that has no double precision. Each node is checked once.
void check_integer_conversions(const Array& array, MatrixEvaluator evaluate);

}  // namespace gpur
