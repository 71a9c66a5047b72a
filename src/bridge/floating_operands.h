// The operands of linalg/ and stats/: matrices of one floating type, on one device. A vector
// becomes one column.
#pragma once

#include <optional>
#include <vector>

#include "gpuR_types.h"

namespace gpur {

std::vector<Array> convert_to_floating_matrices(const std::vector<SEXP>& values);

inline Array convert_to_floating_matrix(SEXP x) { return convert_to_floating_matrices({x})[0]; }

struct MatrixPair {
  Array first;
  std::optional<Array> second;
};

// `second` may be NULL.
MatrixPair convert_to_floating_pair(SEXP first, SEXP second);

}  // namespace gpur
