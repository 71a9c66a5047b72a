#include "bridge/krylov_solve.h"

#include "bridge/altrep/device_vector.h"
#include "bridge/operands.h"
#include "bridge/profiler.h"
#include "bridge/sparse_cache.h"
#include "bridge/sparse_slots.h"
#include "exec/scheduler.h"
#include "sparse/krylov.h"

namespace gpur {
namespace {

// The operator's values and the problem, on one device. The problem has their common real type.
struct SolverInput {
  Array values;
  sparse::KrylovProblem problem;
  bool uses_jacobi;
};

SolverInput parse_solver_input(SEXP values, const Rcpp::List& fields) {
  SEXP b = fields["b"], x0 = fields["x0"], diagonal = fields["diagonal"];
  std::vector<SEXP> operands{values};
  for (SEXP operand : {b, x0, diagonal}) {
    if (operand != R_NilValue) operands.push_back(operand);
  }
  std::vector<Array> arrays = convert_operands(operands);
  DType type = promote_types(arrays[0].type(), arrays[1].type());
  if (!is_floating(type)) type = get_default_real_dtype(arrays[0].device());

  const bool is_cg = Rcpp::as<std::string>(fields["method"]) == "CG";
  const auto tolerances = Rcpp::as<std::vector<double>>(fields["tolerances"]);
  sparse::KrylovProblem problem{is_cg ? sparse::KrylovMethod::cg : sparse::KrylovMethod::gmres,
                                Rcpp::as<Size>(fields["matrix_size"]),
                                Rcpp::as<Size>(fields["system_count"]),
                                cast(arrays[1], type),
                                std::nullopt,
                                std::nullopt,
                                tolerances.at(is_single(type) ? 0 : 1),
                                Rcpp::as<int>(fields["maxit"]),
                                Rcpp::as<int>(fields["restart"])};
  if (x0 != R_NilValue) problem.initial_guess = cast(arrays[2], type);
  if (diagonal != R_NilValue) problem.diagonal = cast(arrays.back(), type);
  return {arrays[0], problem, Rcpp::as<bool>(fields["jacobi"])};
}

Rcpp::List wrap_krylov_solution(const sparse::KrylovSolution& solution) {
  std::vector<int> statuses;
  statuses.reserve(solution.statuses.size());
  for (const auto status : solution.statuses) statuses.push_back(static_cast<int>(status));
  return Rcpp::List::create(
      Rcpp::Named("x") = solution.x, Rcpp::Named("iterations") = solution.iterations,
      Rcpp::Named("residual") = solution.residuals, Rcpp::Named("status") = statuses);
}

Rcpp::List solve_csr_systems(sparse::CsrMatrix a, Size matrix_count, SolverInput& input) {
  a.values = cast(a.values, input.problem.b.type());
  if (input.uses_jacobi) input.problem.diagonal = sparse::get_diagonals(a, matrix_count);
  return wrap_krylov_solution(sparse::solve(a, input.problem));
}

}  // namespace

Rcpp::List solve_sparse_system(SEXP a, const Rcpp::List& problem) {
  SolverInput input = parse_solver_input(get_sparse_values(a), problem);
  return solve_csr_systems(get_csr_matrix(a, input.values), 1, input);
}

Rcpp::List solve_sparse_systems(SEXP value_indices, SEXP values, const Rcpp::List& problem) {
  SolverInput input = parse_solver_input(values, problem);
  const Size system_count = input.problem.system_count;
  sparse::CsrMatrix a = get_csr_matrix(
      value_indices, convert_operand(get_sparse_values(value_indices), input.values.device()));
  a.values = sparse::gather_batched(input.values, system_count, cast(a.values, DType::integer));
  return solve_csr_systems(a, system_count, input);
}

Rcpp::List solve_dense_system(SEXP a, const Rcpp::List& problem) {
  SolverInput input = parse_solver_input(a, problem);
  const Size n = input.problem.matrix_size;
  const MatrixRef dense =
      evaluate_matrix(cast(input.values, input.problem.b.type()).reshape({n, n}));
  if (input.uses_jacobi) input.problem.diagonal = to_array(clone(dense.diagonal()));
  return wrap_krylov_solution(sparse::solve(dense, input.problem));
}

Rcpp::List solve_matrix_free_system(const Rcpp::Function& apply_operator,
                                    const Rcpp::List& problem) {
  const SolverInput input = parse_solver_input(problem["b"], problem);
  const sparse::LinearOperator apply = [&](Size, const MatrixRef& p, const MatrixRef&) {
    // A copy, since the R function may keep its argument and `p` is overwritten.
    const Rcpp::Shield<SEXP> argument(make_device_vector(to_array(clone(p))));
    report_activity_before_callback();
    const Rcpp::Shield<SEXP> result(
        call_r_function(apply_operator, Rcpp::List::create(SEXP(argument))));
    const Array q = convert_operands({argument, result})[1];
    if (q.length() != p.rows) {
      fail(error_code::internal, "the operator returned ", q.length(), " values; expected ",
           p.rows);
    }
    return evaluate(cast(q, p.type));
  };
  return wrap_krylov_solution(sparse::solve(apply, input.problem));
}

}  // namespace gpur
