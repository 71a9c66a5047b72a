#pragma once

#include "gpuR_types.h"

namespace gpur {

// Uploads the values of a list of dgCMatrix or of dsCMatrix objects as one device vector, with the
// device and the type of `prototype`. If an element differs from the first in class, size or
// pattern, returns the 1-based index of the first such element instead, as an integer.
SEXP upload_sparse_list(SEXP list, const Array& prototype);

}  // namespace gpur
