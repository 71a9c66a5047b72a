// Square systems and determinants, with base R's checks. All wait for the device.
#pragma once

#include <optional>

#include "blas/trsm/trsm.h"
#include "graph/array.h"

namespace gpur {

struct SolveResult {
  Array x;
  double norm;  // of the matrix
};

// a^-1 b, or a^-1 without b, for a non-empty square `a` of b's type. Throws error_code::numerical
// where `a` is singular, or has a finite norm and a reciprocal condition number below `tol`.
SolveResult solve_checked(const Array& a, const std::optional<MatrixRef>& b, double tol);

// Solves with a triangle of the leading k x k block of `a`, or with its transpose, for the first k
// rows of `b`. A zero on the diagonal throws error_code::numerical, which names `caller`.
Array solve_triangular_checked(const Array& a, const Array& b, Size k, Triangle triangle,
                               bool is_transposed, const char* caller);

struct Determinant {
  double modulus;  // or its logarithm
  int sign;
};

// For a real square matrix.
Determinant compute_determinant(Array a, bool logarithm);

}  // namespace gpur
