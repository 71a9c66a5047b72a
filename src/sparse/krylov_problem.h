// The input and the output of the Krylov solvers.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "graph/array.h"

namespace gpur::sparse {

enum class KrylovMethod : std::uint8_t { cg, gmres };

enum class SolverStatus : std::uint8_t {
  running,
  converged,
  iteration_limit,
  stagnated,   // a whole cycle did not reduce the true residual
  indefinite,  // CG found a direction without positive curvature
  breakdown,   // GMRES found the matrix singular
  not_finite,
};

// Systems of one size. The arrays have one real type; a single column is broadcast to all systems.
struct KrylovProblem {
  KrylovMethod method;
  Size matrix_size, system_count;
  Array b;
  std::optional<Array> initial_guess;
  std::optional<Array> diagonal;  // for Jacobi preconditioning; a zero counts as 1
  double tolerance;               // of |b - A x| / |b|
  int max_iterations, restart;
};

struct KrylovSolution {
  Array x;
  std::vector<SolverStatus> statuses;
  std::vector<int> iterations;
  std::vector<double> residuals;  // |b - A x| / |b|, computed from x
};

// Enqueues the product of the matrix of `system` with `p`, and returns its destination: `output`,
// or another contiguous vector. `p` is overwritten later, so no lazy array may keep reading it.
using LinearOperator =
    std::function<MatrixRef(Size system, const MatrixRef& p, const MatrixRef& output)>;

}  // namespace gpur::sparse
