#pragma once

#include "graph/array.h"

namespace gpur {

// Materializes an array, and returns it as a matrix on the device. The scheduler passes one to the
// modules below it that need to evaluate an array.
using MatrixEvaluator = MatrixRef (*)(const Array&);

}  // namespace gpur
