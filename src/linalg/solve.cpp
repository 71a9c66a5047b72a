#include "linalg/solve.h"

#include <array>
#include <cmath>
#include <cstdio>

#include "algorithms/scaling.h"
#include "array/transfer.h"
#include "blas/work_group.h"
#include "exec/scheduler.h"
#include "linalg/cholesky.h"
#include "linalg/condition.h"
#include "linalg/lu.h"
#include "linalg/mixed_precision.h"
#include "primitives/copy.h"
#include "runtime/error.h"

namespace gpur {
namespace {

std::string format_number(double x) {
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%g", x);
  return digits.data();
}

int compute_permutation_sign(std::vector<int> permutation) {
  int sign = 1;
  for (int i = 0; i < static_cast<int>(permutation.size()); ++i) {
    for (; permutation[i] != i; sign = -sign)
      std::swap(permutation[i], permutation[permutation[i]]);
  }
  return sign;
}

// What the checks of a solution need, so that they wait for the device only once.
struct SolveSummary {
  double a_norm, x_norm;  // 1-norms
  double x_frobenius_bound;
  Size zero_pivot;  // the index of the first, from 1; 0 if there is none
};

SolveSummary summarize_solve(const MatrixRef& a, const LuFactorization& lu, const MatrixRef& x) {
  const Size n = a.rows;
  const DType real = to_real_dtype(a.type);
  const MatrixRef columns = MatrixRef::allocate(a.device(), real, 2, n + x.cols);
  const MatrixRef summary = MatrixRef::allocate(a.device(), real, 4);
  launch_work_groups(a, "lu", "measure_columns", columns.cols,
                     pack_arguments(n, a, x, columns.buffer));
  launch_work_groups(a, "lu", "summarize_solve", 1,
                     pack_arguments(n, x.cols, columns.buffer, lu.factors, summary.buffer));
  const std::vector<double> fields = download_reals(summary);
  return {fields[0], fields[1], fields[2], static_cast<Size>(fields[3])};
}

// Solves (a * a_factor) y = b * b_factor, and returns y * a_factor / b_factor.
SolveResult solve_scaled(const Array& a, double a_factor, const std::optional<MatrixRef>& b,
                         double tol) {
  const double b_factor = b ? find_scale_factor(to_array(*b)) : 1;
  std::optional<MatrixRef> scaled_b;
  if (b) scaled_b = evaluate_matrix(apply_scale_factor(to_array(*b), b_factor));
  SolveResult solution = solve_checked(apply_scale_factor(a, a_factor), scaled_b, tol);
  // In two steps, since the quotient of the factors may be out of range.
  const int exponent = std::ilogb(a_factor) - std::ilogb(b_factor);
  for (const int step : {exponent / 2, exponent - exponent / 2}) {
    solution.x = apply_scale_factor(solution.x, std::ldexp(1.0, step));
  }
  return solution;
}

}  // namespace

SolveResult solve_checked(const Array& a, const std::optional<MatrixRef>& b, double tol) {
  const Size n = a.rows();
  const MatrixRef matrix = evaluate_matrix(a);
  if (const auto refined = b ? try_solve_mixed(a, *b, tol) : std::nullopt)
    return {refined->x, refined->a_norm};
  const LuFactorization lu = factorize_lu(matrix);
  const MatrixRef x = b ? solve(lu, *b, probe_count) : invert(lu);
  const SolveSummary summary =
      summarize_solve(matrix, lu, b ? x.col_range(b->cols, probe_count) : x);
  SolveResult solution{to_array(x.col_range(0, b ? b->cols : n)), summary.a_norm};
  const double a_norm = solution.norm;
  // Scaling down can flush tiny elements to 0, which matters only if the condition is not checked.
  if (is_near_limit(a_norm, a.type()) && (tol > 0 || a_norm < 1 || std::isinf(a_norm))) {
    const double factor = find_scale_factor(a);
    if (factor != 1) return solve_scaled(a, factor, b, tol);
  }
  // Substitution can overflow in float where base R's does not.
  if (b && is_single(a.type()) && is_near_limit(compute_norm(to_array(*b), Norm::one), a.type()) &&
      find_scale_factor(to_array(*b)) != 1) {
    return solve_scaled(a, 1, b, tol);
  }
  if (const Size zero = summary.zero_pivot) {
    fail(error_code::numerical, "system is exactly singular: U[", zero, ",", zero, "] = 0");
  }
  if (!(tol > 0) || !std::isfinite(a_norm)) return solution;

  const double inverse_bound =
      b ? bound_inverse_norm(n, summary.x_frobenius_bound) : summary.x_norm;
  if (a_norm * inverse_bound * tol < 1) return solution;
  const double estimate = estimate_rcond({lu.l(), lu.u()}, a_norm, Norm::one);
  if (estimate < tol) {
    fail(error_code::numerical,
         "system is computationally singular: reciprocal condition number = ",
         format_number(estimate),
         is_single(a.type()) ? ". Use double precision, or a smaller 'tol'." : "");
  }
  return solution;
}

Array solve_triangular_checked(const Array& a, const Array& b, Size k, Triangle triangle,
                               bool is_transposed, const char* caller) {
  const TriangularRef t{evaluate_matrix(a).block(0, 0, k, k), triangle};
  if (const Size index =
          is_last_cholesky_factor(a) ? 0 : find_first_on_diagonal(DiagonalCheck::zero, t.matrix)) {
    fail(error_code::numerical, "singular matrix in '", caller, "'. First zero in diagonal [",
         index, "]");
  }
  const MatrixRef x = clone(evaluate_matrix(b).row_range(0, k));
  solve_left(is_transposed ? t.transposed() : t, x);
  return to_array(x);
}

Determinant compute_determinant(Array a, bool logarithm) {
  const MagnitudeSummary summary = summarize_magnitudes(a);
  const int exponent = summary.all_finite && summary.has_extreme ? equilibrate(a, a.rows()) : 0;
  const LuFactorization lu = factorize_lu(evaluate_matrix(a));
  Determinant result{logarithm ? 0.0 : 1.0,
                     compute_permutation_sign(download<int>(lu.permutation))};
  for (const Scalar pivot : download_scalars(clone(lu.factors.diagonal()))) {
    const double magnitude = std::abs(pivot.real());
    if (magnitude == 0) return {logarithm ? std::log(magnitude) : 0, 1};
    result.modulus = logarithm ? result.modulus + std::log(magnitude) : result.modulus * magnitude;
    if (pivot.real() < 0) result.sign = -result.sign;
  }
  result.modulus =
      logarithm ? result.modulus + exponent * std::log(2.0) : std::ldexp(result.modulus, exponent);
  return result;
}

}  // namespace gpur
