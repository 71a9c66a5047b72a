#include "linalg/condition.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "algorithms/scaling.h"
#include "array/transfer.h"
#include "exec/download.h"
#include "exec/scheduler.h"
#include "linalg/lu.h"

namespace gpur {
namespace {

using Vector = std::vector<Scalar>;

double sum_magnitudes(const Vector& x) {
  return std::accumulate(x.begin(), x.end(), 0.0,
                         [](double sum, Scalar z) { return sum + std::abs(z); });
}

Vector get_signs(Vector x) {
  for (Scalar& z : x) z = z == 0.0 ? 1 : z / std::abs(z);
  return x;
}

std::size_t find_max_index(const Vector& x) {
  const auto is_smaller = [](Scalar a, Scalar b) { return std::abs(a) < std::abs(b); };
  return std::max_element(x.begin(), x.end(), is_smaller) - x.begin();
}

// A lower bound for the 1-norm of b, by Hager's method with Higham's safeguards. multiply(x, false)
// is b x, and multiply(x, true) is b^H x.
template <class Multiply>
double estimate_one_norm(std::size_t n, const Multiply& multiply) {
  const auto real_n = static_cast<double>(n);
  Vector y = multiply(Vector(n, 1 / real_n), false);
  double estimate = sum_magnitudes(y);
  if (n == 1 || !std::isfinite(estimate)) return estimate;

  Vector signs = get_signs(y);
  std::size_t column = n;
  for (int iteration = 0; iteration < 4; ++iteration) {
    const Vector gradient = multiply(signs, true);
    const std::size_t steepest = find_max_index(gradient);
    if (column < n && std::abs(gradient[column]) == std::abs(gradient[steepest])) break;
    column = steepest;
    Vector unit(n);
    unit[column] = 1;
    y = multiply(unit, false);
    const double previous = std::exchange(estimate, sum_magnitudes(y));
    if (!(estimate > previous) || get_signs(y) == signs) break;
    signs = get_signs(y);
  }

  Vector alternating(n);
  for (std::size_t i = 0; i < n; ++i) {
    alternating[i] = (i % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(i) / (real_n - 1));
  }
  return std::max(estimate, 2 * sum_magnitudes(multiply(alternating, false)) / (3 * real_n));
}

}  // namespace

double compute_norm(const Array& a, Norm norm) {
  const Array sums = reduce(Reduction::sum, elementwise("abs", {a}).reshape({a.rows(), a.cols()}),
                            norm == Norm::one ? 0 : 1);
  return read_scalar(reduce_all(Reduction::max, sums)).real();
}

double estimate_rcond(const std::vector<TriangularRef>& factors, double a_norm, Norm norm) {
  if (a_norm == 0 || !std::isfinite(a_norm)) return 0;
  // The inverse of a tiny matrix can overflow where its condition number does not.
  const double scale = a_norm < 1 ? 1 / get_scale_factor(std::sqrt(a_norm), DType::float64) : 1;
  const MatrixRef& prototype = factors.front().matrix;
  const auto multiply = [&](Vector values, bool adjoint) {
    for (Scalar& z : values) z *= scale;
    const MatrixRef x = MatrixRef::allocate(prototype.device(), prototype.type, prototype.rows);
    upload_scalars(values, x);
    if (adjoint == (norm == Norm::infinity)) {
      for (const TriangularRef& t : factors) solve_left(t, x);
    } else {
      std::for_each(factors.rbegin(), factors.rend(),
                    [&](const TriangularRef& t) { solve_left(t.adjoint(), x); });
    }
    return download_scalars(x);
  };
  const double estimate = estimate_one_norm(prototype.rows, multiply);
  return std::isfinite(estimate) && estimate > 0 ? scale / a_norm / estimate : 0;
}

// A probe p has |a^-1 p| < |a^-1| / margin, in the 2-norm, with a probability under 1.5 / margin;
// that holds for all the probes with a probability under 4e-9.
double bound_inverse_norm(Size n, double solution_norm) {
  constexpr double margin = 1000;
  return margin * std::sqrt(static_cast<double>(n)) * solution_norm;
}

double compute_rcond(Array a, Norm norm, std::optional<Triangle> triangle) {
  if (triangle) {
    const MatrixRef triangular = copy_matrix(a);
    zero_outside_triangle(*triangle, triangular);
    a = to_array(triangular);
  }
  a = apply_scale_factor(a, find_scale_factor(a));
  const MatrixRef matrix = evaluate_matrix(a);
  const double a_norm = compute_norm(a, norm);
  if (triangle) return estimate_rcond({{matrix, *triangle}}, a_norm, norm);
  const LuFactorization lu = factorize_lu(matrix);
  return estimate_rcond({lu.l(), lu.u()}, a_norm, norm);
}

}  // namespace gpur
