// Eigenvalues and singular values, with their vectors. Both functions wait for the device, accept a
// non-empty matrix of any floating type, and throw error_code::numerical if it is not finite.
#pragma once

#include "graph/array.h"

namespace gpur {

// x = u diag(values) v^H, with real values in decreasing order. A component that was not requested
// has no buffer.
struct SpectralDecomposition {
  MatrixRef values, u, v;
};

// For the Hermitian matrix that has the lower triangle of x. It returns no u, which equals v.
SpectralDecomposition compute_symmetric_eigen(const Array& x, bool with_vectors);

// With the first nu <= rows columns of u and nv <= cols of v.
SpectralDecomposition compute_svd(const Array& x, Size nu, Size nv);

}  // namespace gpur
