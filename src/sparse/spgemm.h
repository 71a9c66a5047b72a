#pragma once

#include "sparse/restructure.h"

namespace gpur::sparse {

// a b, for conforming matrices of one real type. A sum that cancels stays as an explicit zero.
CsrArrays multiply_sparse(const CsrArrays& a, const CsrArrays& b);

}  // namespace gpur::sparse
