// The two products of iterative refinement for least squares. Both suffer cancellation, so for a
// few real columns of `b` they use compensated sums. Neither waits for the device.
#pragma once

#include "array/matrix_ref.h"

namespace gpur {

// b -= a x
void subtract_matmul_compensated(const MatrixRef& a, const MatrixRef& x, const MatrixRef& b);

// Partial sums of a^H b: the sum of column k is its element k.
MatrixRef compute_crossprod_partial_sums(const MatrixRef& a, const MatrixRef& b);

}  // namespace gpur
