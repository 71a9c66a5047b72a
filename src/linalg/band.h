// The real tridiagonal and bidiagonal matrices to which eigen() and svd() reduce their input.
#pragma once

#include <vector>

#include "array/matrix_ref.h"

namespace gpur {

// On the host, in double whatever the device's type. No magnitude is far above sqrt(size()).
struct BandMatrix {
  bool symmetric = true;        // tridiagonal; otherwise upper bidiagonal
  std::vector<double> entries;  // diagonal and superdiagonal, interleaved, with a trailing 0

  Size size() const { return static_cast<Size>(entries.size()) / 2; }
  double diagonal(Size i) const { return entries[2 * i]; }
  double off_diagonal(Size i) const { return entries[2 * i + 1]; }
};

// The eigenvalues, or singular values, times `factor`, in decreasing order. Singular values have
// high relative accuracy, however small they are.
MatrixRef compute_band_values(Device& device, DType type, const BandMatrix& band, double factor);

// Real vectors in the order of compute_band_values(). A symmetric band has only right vectors.
struct BandVectors {
  MatrixRef left, right;
};
BandVectors compute_band_vectors(Device& device, DType type, const BandMatrix& band,
                                 Size left_count, Size right_count);

}  // namespace gpur
