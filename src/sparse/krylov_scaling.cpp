#include "sparse/krylov_scaling.h"

#include <cmath>

#include "algorithms/scaling.h"
#include "exec/scheduler.h"

namespace gpur::sparse {
namespace {

// The limit is below that of is_extreme() in float, because the curvature of CG multiplies three
// scales: that of the matrix, and twice that of the preconditioner.
std::vector<double> find_solver_scale_factors(const Array& columns) {
  return find_column_scale_factors(columns, is_single(columns.type()) ? 20 : 200);
}

}  // namespace

KrylovSolution solve_with_rescaling(const KrylovProblem& problem,
                                    const std::function<Array()>& sample_values,
                                    const KrylovDriver& run_driver) {
  const auto count = static_cast<std::size_t>(problem.system_count);
  const std::vector<SolverStatus> all_converged(count, SolverStatus::converged);
  if (problem.matrix_size * problem.system_count == 0) {
    return {make_constant(problem.b.device(), problem.b.type(), 0.0, 0), all_converged,
            std::vector(count, 0), std::vector(count, 0.0)};
  }
  const auto run = [&](const KrylovProblem& input, const std::vector<double>& scale_factors) {
    KrylovWorkspace workspace(input, scale_factors);
    run_driver(workspace, scale_factors);
    return workspace.read_solution();
  };
  KrylovSolution unscaled = run(problem, {1});
  if (unscaled.statuses == all_converged) return unscaled;

  const std::vector<double> matrix_factors = find_solver_scale_factors(sample_values());
  bool needs_retry = changes_scale(matrix_factors);
  KrylovProblem scaled = problem;
  if (problem.diagonal) {
    const Size n = problem.matrix_size;
    const Array diagonals = problem.diagonal->reshape({n, problem.diagonal->length() / n});
    const std::vector<double> diagonal_factors = find_solver_scale_factors(diagonals);
    scaled.diagonal = apply_column_scale_factors(diagonals, diagonal_factors);
    needs_retry = needs_retry || changes_scale(diagonal_factors);
  }
  return needs_retry ? run(scaled, matrix_factors) : unscaled;
}

Array probe_operator(const LinearOperator& apply, const KrylovProblem& problem) {
  Device& device = problem.b.device();
  const DType type = problem.b.type();
  const Size n = problem.matrix_size;
  const Array probe = elementwise("sin", {cast(strided_iota(device, n, 1, {1}), type)});
  return to_array(apply(0, evaluate(probe), MatrixRef::allocate(device, type, n)));
}

LinearOperator scale_operator(const LinearOperator& apply, double factor) {
  if (factor == 1) return apply;
  // With half of the exponent on each side, neither the operand nor the product is extreme.
  const double operand_factor = std::ldexp(1.0, std::ilogb(factor) / 2);
  return [=](Size system, const MatrixRef& p, const MatrixRef& output) {
    const MatrixRef operand = evaluate(apply_scale_factor(to_array(p), operand_factor));
    const MatrixRef product = apply(system, operand, output);
    return evaluate(apply_scale_factor(to_array(product), factor / operand_factor));
  };
}

}  // namespace gpur::sparse
