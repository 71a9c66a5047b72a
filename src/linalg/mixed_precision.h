// Solves double-precision systems by a factorisation in float and iterative refinement. Each solver
// waits for the device, and returns nullopt where the factorisation in double is faster, or is
// needed for the accuracy or to decide whether the matrix is singular.
#pragma once

#include <optional>

#include "graph/array.h"

namespace gpur {

struct RefinedSolution {
  Array x;
  double a_norm;
};

// a^-1 b, for a square `a` whose reciprocal condition number is then known to exceed `tol`.
std::optional<RefinedSolution> try_solve_mixed(const Array& a, const MatrixRef& b, double tol);

// The least-squares solution for a real `a` with no more columns than rows, which is then known to
// have full rank at LINPACK's tolerance `tol`.
std::optional<Array> try_least_squares_mixed(const Array& a, const Array& b, double tol);

// The counters for this session.
struct RefinementStatistics {
  Size attempted_count = 0, converged_count = 0;  // systems
  Size step_count = 0;
};
RefinementStatistics& get_refinement_statistics();

}  // namespace gpur
