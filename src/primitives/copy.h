#pragma once

#include "graph/array.h"

namespace gpur {

// target = source, for matrices of one shape and type with any strides, which must not overlap. It
// transposes at the speed of a contiguous copy, and applies source.conjugated.
void copy(const MatrixRef& source, const MatrixRef& target);

// A new contiguous matrix with the same values.
MatrixRef clone(const MatrixRef& source);

// The elements of `matrix` as an array of its shape. A whole buffer is adopted, not copied, and
// must not be written afterwards.
Array to_array(const MatrixRef& matrix);

// Sets the diagonal of `target` to `diagonal`, and all other elements to `value`.
void fill(const MatrixRef& target, Scalar value, Scalar diagonal);
inline void fill(const MatrixRef& target, Scalar value) { fill(target, value, value); }

}  // namespace gpur
