// LU factorisation with partial pivoting, in 2 n^3 / 3 operations.
#pragma once

#include <cstdint>

#include "blas/trsm/trsm.h"

namespace gpur {

// Row i of l u is row permutation[i] of the matrix.
struct LuFactorization {
  MatrixRef factors;
  MatrixRef permutation;  // DType::integer, from 0

  TriangularRef l() const { return {factors, Triangle::lower, Diagonal::unit}; }
  TriangularRef u() const { return {factors, Triangle::upper}; }
};

// Only reads the square matrix `a`. A singular one leaves a zero on the diagonal of u.
LuFactorization factorize_lu(const MatrixRef& a);

// a^-1 (b, p) as a new matrix, where p is `probe_count` deterministic pseudo-random columns,
// uniform on (-1, 1).
MatrixRef solve(const LuFactorization& lu, const MatrixRef& b, Size probe_count = 0);

MatrixRef invert(const LuFactorization& lu);

// A new matrix whose column j is column permutation[j] of `a`; `scatter` applies the inverse.
enum class PermutationDirection : std::uint8_t { gather, scatter };
MatrixRef permute_columns(const MatrixRef& a, const MatrixRef& permutation,
                          PermutationDirection direction);

}  // namespace gpur
