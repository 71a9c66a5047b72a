// QR factorisations without pivoting. Both wait for the device, to check each panel's condition.
#pragma once

#include <optional>

#include "linalg/cholesky_qr.h"
#include "linalg/householder.h"

namespace gpur {

// Overwrites the m x n matrix `a`, of any shape and strides, as LAPACK's geqrf does: R, whose
// diagonal is real, lies on and above the diagonal, and the min(m, n) reflectors of Q below it.
Reflectors householder_qr(const MatrixRef& a);

// a = Q r for m >= n, where Q has n orthonormal columns and is never formed. `a` is only read, but
// may be referenced, and so must not change during this object's lifetime.
class ThinQr {
 public:
  explicit ThinQr(const MatrixRef& a);

  // n x n, with zeros below the diagonal.
  const MatrixRef& r() const { return r_; }

  // Q c for c of n rows, and Q^H c for c of m rows, as new matrices. Each costs about one product.
  MatrixRef apply_q(const MatrixRef& c) const;
  MatrixRef apply_q_adjoint(const MatrixRef& c) const;

 private:
  std::optional<CholeskyQr> cholesky_qr_;
  Reflectors reflectors_;  // where there is no cholesky_qr_
  MatrixRef r_;
};

}  // namespace gpur
