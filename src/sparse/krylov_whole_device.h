#pragma once

#include "sparse/krylov_workspace.h"

namespace gpur::sparse {

// Solves the systems sequentially, each on the whole device with a launch for each sweep.
// `product_work` is the number of elements that `apply` reads, if that is known.
void solve_on_whole_device(KrylovWorkspace& workspace, const LinearOperator& apply,
                           std::optional<Size> product_work);

}  // namespace gpur::sparse
