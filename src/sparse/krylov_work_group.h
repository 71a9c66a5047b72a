// Solves sparse systems concurrently, with one work-group for each and many steps in a launch.
#pragma once

#include "sparse/krylov_workspace.h"
#include "sparse/matrix.h"

namespace gpur::sparse {

// Whether solve_per_work_group() is expected to be faster than solve_on_whole_device().
bool prefers_work_groups(const KrylovWorkspace& workspace, const Pattern& pattern);

void solve_per_work_group(KrylovWorkspace& workspace, const CsrMatrix& a);

}  // namespace gpur::sparse
