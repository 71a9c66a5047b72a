// Uploads many sparse matrices that should share one pattern.
#pragma once

#include <optional>
#include <vector>

#include "array/matrix_ref.h"

namespace gpur::sparse {

// A matrix in the host's memory.
struct HostMatrix {
  const int *offsets, *indices;
  const double* values;
};

// Fills each column of `destination` with the values of one matrix. All have `outer_size` and
// destination.rows entries. Returns the index of the first matrix whose pattern differs from that
// of matrices[0], if any.
std::optional<Size> upload_batch(const std::vector<HostMatrix>& matrices, Size outer_size,
                                 const MatrixRef& destination);

}  // namespace gpur::sparse
