// QR with column pivoting, as in base R. The permutation is computed from the small triangular
// factor where possible, and householder_qr() then factors the permuted matrix.
#pragma once

#include <optional>
#include <vector>

#include "graph/array.h"

namespace gpur {

struct PivotedQr {
  MatrixRef packed;        // r and the reflectors, column-major
  MatrixRef qraux;         // tau, in the format of `packed`
  std::vector<int> pivot;  // from 0
  Size rank = 0;
};

// Both only read `a`, which has at least one element.

// Moves to the end each column whose component orthogonal to the preceding columns is below `tol`
// times its norm.
PivotedQr linpack_qr(const MatrixRef& a, double tol);

// Selects at each step the column with the largest remaining norm.
PivotedQr lapack_qr(const MatrixRef& a);

// The x that minimises |a x - b|, for `a` with no more columns than rows, or nullopt if
// linpack_qr() would move a column. It only reads its operands, and avoids forming the reflectors
// where possible.
std::optional<Array> try_solve_least_squares(const MatrixRef& a, const MatrixRef& b, double tol);

}  // namespace gpur
