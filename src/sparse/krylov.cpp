#include "sparse/krylov.h"

#include "algorithms/scaling.h"
#include "blas/gemm/gemm.h"
#include "sparse/krylov_scaling.h"
#include "sparse/krylov_whole_device.h"
#include "sparse/krylov_work_group.h"

namespace gpur::sparse {
namespace {

// All systems share `apply`, whose product reads `product_work` elements if that is known.
KrylovSolution solve_with_operator(const LinearOperator& apply, std::optional<Size> product_work,
                                   const KrylovProblem& problem) {
  return solve_with_rescaling(
      problem, [&] { return probe_operator(apply, problem); },
      [&](KrylovWorkspace& workspace, const std::vector<double>& scale_factors) {
        solve_on_whole_device(workspace, scale_operator(apply, scale_factors[0]), product_work);
      });
}

}  // namespace

KrylovSolution solve(const LinearOperator& apply, const KrylovProblem& problem) {
  return solve_with_operator(apply, std::nullopt, problem);
}

KrylovSolution solve(const MatrixRef& dense, const KrylovProblem& problem) {
  const LinearOperator apply = [&](Size, const MatrixRef& p, const MatrixRef& q) {
    gemm(1.0, dense, p, 0.0, q);
    return q;
  };
  return solve_with_operator(apply, dense.length(), problem);
}

KrylovSolution solve(const CsrMatrix& a, const KrylovProblem& problem) {
  const Pattern& pattern = *a.pattern;
  const bool is_batched = a.values.length() > pattern.nonzero_count();
  const Array values =
      a.values.reshape({pattern.nonzero_count(), is_batched ? problem.system_count : 1});
  const auto run = [&](KrylovWorkspace& workspace, const std::vector<double>& scale_factors) {
    const CsrMatrix scaled{a.pattern, apply_column_scale_factors(values, scale_factors)};
    if (pattern.has_integer_starts() && prefers_work_groups(workspace, pattern))
      return solve_per_work_group(workspace, scaled);
    const LinearOperator apply = [&](Size system, const MatrixRef& p, const MatrixRef& q) {
      multiply(scaled, is_batched ? system : 0, p, q);
      return q;
    };
    solve_on_whole_device(workspace, apply, pattern.nonzero_count());
  };
  return solve_with_rescaling(
      problem, [&] { return Array(values); }, run);
}

}  // namespace gpur::sparse
