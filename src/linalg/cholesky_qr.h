// CholeskyQR2: QR from the Cholesky factor of a^H a, which needs only matrix products and no
// reduction for each column. A pass loses orthogonality as the square of the condition number, so a
// result is accepted only if its basis was measured to be nearly orthogonal. It is then as stable
// as Householder QR.
#pragma once

#include <optional>

#include "blas/trsm/trsm.h"

namespace gpur {

// a = Q r, where Q = basis correction^-1 has orthonormal columns.
struct CholeskyQr {
  MatrixRef basis;  // m x n; `a` itself if its columns were nearly orthogonal
  TriangularRef correction;
  MatrixRef r;  // n x n, with zeros below the diagonal
};

// Only reads `a`, and waits for the device. Returns nullopt if `a` is too ill-conditioned, is not
// finite, or has squares that are out of range.
std::optional<CholeskyQr> try_cholesky_qr(const MatrixRef& a);

// Overwrites `a`, which `qr` factors, with the packed result of Householder QR, and sets `tau`.
void reconstruct_reflectors(const CholeskyQr& qr, const MatrixRef& a, const MatrixRef& tau);

}  // namespace gpur
