#include "linalg/mixed_precision.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <random>

#include "algorithms/scaling.h"
#include "array/transfer.h"
#include "exec/download.h"
#include "exec/scheduler.h"
#include "linalg/condition.h"
#include "linalg/lu.h"
#include "linalg/qr.h"
#include "linalg/refinement.h"
#include "runtime/error.h"

namespace gpur {
namespace {

constexpr double double_epsilon = std::numeric_limits<double>::epsilon();

DType to_single_dtype(DType type) { return is_complex(type) ? DType::complex64 : DType::float32; }

// The cost of a solver, in the cycles of estimate_gemm_cycles().
struct SolverCost {
  double in_double, in_float;  // the factorisation
  double step;                 // of refinement
};

// GPUR_MIXED_PRECISION overrides the cost model. A margin covers the attempts that fall back.
template <class Estimate>
bool prefers_mixed_precision(const Array& a, const Estimate& estimate_cost) {
  constexpr double typical_step_count = 5, max_time_fraction = 0.75, min_multiplications = 1e8;
  if (!is_double(a.type())) return false;
  const char* const variable = std::getenv("GPUR_MIXED_PRECISION");
  const std::string_view request = variable == nullptr ? "" : variable;
  if (request == "on" || request == "off") return request == "on";
  if (!request.empty()) {
    fail(error_code::argument, "GPUR_MIXED_PRECISION is '", request,
         "'. Unset it, or use 'on' or 'off'");
  }
  if (static_cast<double>(a.length()) * static_cast<double>(a.cols()) < min_multiplications)
    return false;
  const SolverCost cost = estimate_cost();
  return cost.in_float + typical_step_count * cost.step < max_time_fraction * cost.in_double;
}

// The launches of one step, its wait, and the latency of two triangular solves of size n.
double estimate_step_latency(Size n) { return 4e5 + 300 * static_cast<double>(n); }

SolverCost estimate_lu_cost(const MatrixRef& a, Size rhs_count) {
  // A typical trailing update, of which there are about n / width.
  const Size n = a.rows, side = n * 4 / 7, width = std::min<Size>(n / 2, 512);
  const auto estimate_factorization = [&](DType type) {
    return estimate_gemm_cycles(a, type, side, side, width) * static_cast<double>(n) /
           static_cast<double>(width);
  };
  const DType single = to_single_dtype(a.type);
  const double double_pass = estimate_gemm_cycles(a, a.type, n, rhs_count, n);
  const double float_pass = estimate_gemm_cycles(a, single, n, rhs_count, n);
  return {estimate_factorization(a.type) + double_pass, estimate_factorization(single),
          double_pass + 2 * float_pass + estimate_step_latency(n)};
}

// CholeskyQR2 is two Gram matrices and a triangular solve, each half a product. A compensated
// residual takes about as long as a product with the 8 columns of a narrow tile.
SolverCost estimate_qr_cost(const MatrixRef& a, Size rhs_count) {
  const auto estimate_factorization = [&](DType type) {
    return estimate_gemm_cycles(a, type, a.cols, a.cols, a.rows) +
           estimate_gemm_cycles(a, type, a.rows, a.cols, a.cols) / 2;
  };
  const Size residual_cols = std::max(rhs_count, 8 * std::min<Size>(rhs_count, 8));
  return {estimate_factorization(a.type), estimate_factorization(DType::float32),
          estimate_gemm_cycles(a, a.type, a.rows, residual_cols, a.cols) +
              estimate_gemm_cycles(a, a.type, a.cols, rhs_count, a.rows) +
              estimate_step_latency(a.cols)};
}

// Calls `step`, which returns a backward error, until that is at the unit roundoff or stalls.
// Returns whether it is then within the rounding error of a residual of `term_count` terms.
template <class Step>
bool refine_until_converged(Size term_count, const Step& step) {
  constexpr double min_reduction = 4;
  const double max_error = double_epsilon * (2 + std::sqrt(static_cast<double>(term_count)) / 2);
  for (double previous = std::numeric_limits<double>::infinity();;) {
    ++get_refinement_statistics().step_count;
    const double error = step();
    if (!(error > double_epsilon / 2 && error * min_reduction < previous))
      return error <= max_error;
    previous = error;
  }
}

// The largest of errors / scales, where 0 / 0 is 0. A scale that is not finite gives Inf.
double find_max_ratio(const Array& errors, const Array& scales) {
  const auto constant = [&](double value) {
    return make_constant(errors.device(), errors.type(), value);
  };
  const Array divisors = elementwise(
      "ifelse",
      {elementwise("is.finite", {scales}),
       elementwise("pmax", {scales, constant(std::numeric_limits<double>::min())}), constant(0)});
  return read_scalar(reduce_all(Reduction::max, elementwise("/", {errors, divisors}))).real();
}

Array compute_abs(const Array& x) { return elementwise("abs", {x}); }

// (b * factor, p), where p is probe_count deterministic random columns.
MatrixRef append_probes(const MatrixRef& b, double factor) {
  std::minstd_rand generator;
  std::vector<Scalar> values(b.rows * probe_count);
  for (Scalar& value : values) value = 0x1p-30 * static_cast<double>(generator()) - 1;
  const MatrixRef result = MatrixRef::allocate(b.device(), b.type, b.rows, b.cols + probe_count);
  const MatrixRef probes = MatrixRef::allocate(b.device(), b.type, b.rows, probe_count);
  upload_scalars(values, probes);
  copy(evaluate_matrix(apply_scale_factor(to_array(b), factor)), result.col_range(0, b.cols));
  copy(probes, result.col_range(b.cols, probe_count));
  return result;
}

// Both sides are scaled to a norm near 1. The backward error is componentwise,
// max |b - a x| / (|a| |x| + |b|), so it also exposes elements that float flushed to 0.
std::optional<RefinedSolution> refine_lu_solution(const Array& a, const MatrixRef& b, double tol) {
  const DType type = a.type(), single = to_single_dtype(type);
  const Size n = a.rows();
  const double a_norm = compute_norm(a, Norm::one), b_norm = compute_norm(to_array(b), Norm::one);
  for (const double norm : {a_norm, b_norm}) {
    if (!(std::isfinite(norm) && norm > 0) || is_extreme(norm, type)) return std::nullopt;
  }
  const double a_factor = get_scale_factor(a_norm, type), b_factor = get_scale_factor(b_norm, type);
  const auto narrow_matrix = [&] { return cast(apply_scale_factor(a, a_factor), single); };
  const LuFactorization lu = factorize_lu(evaluate_matrix(narrow_matrix()));
  const MatrixRef matrix = evaluate_matrix(a),
                  magnitudes = evaluate_matrix(compute_abs(narrow_matrix()));
  const Array rhs = to_array(append_probes(b, b_factor));

  Array x = make_constant(a.device(), type, 0, {n, rhs.cols()}), residual = rhs;
  const bool has_converged = refine_until_converged(n, [&] {
    const Array correction = to_array(solve(lu, evaluate_matrix(cast(residual, single))));
    const MatrixRef next = copy_matrix(elementwise("+", {x, cast(correction, type)}));
    const MatrixRef difference = copy_matrix(rhs);
    gemm(-a_factor, matrix, next, 1, difference);
    x = to_array(next);
    residual = to_array(difference);
    const Array products =
        to_array(gpur::matmul(magnitudes, evaluate_matrix(cast(compute_abs(x), DType::float32))));
    return find_max_ratio(compute_abs(residual),
                          elementwise("+", {cast(products, DType::float64), compute_abs(rhs)}));
  });
  if (!has_converged) return std::nullopt;

  const MatrixRef solutions = evaluate_matrix(x);
  double square_sum = 0;
  for (const Scalar value : download_scalars(clone(solutions.col_range(b.cols, probe_count))))
    square_sum += std::norm(value);
  const double condition_bound = a_norm * a_factor * bound_inverse_norm(n, std::sqrt(square_sum));
  if (!(condition_bound * std::max(tol, double_epsilon) < 1)) return std::nullopt;
  const Array scaled = to_array(solutions.col_range(0, b.cols));
  return RefinedSolution{to_array(copy_matrix(apply_scale_factor(scaled, a_factor / b_factor))),
                         a_norm};
}

Array compute_column_squares(const Array& x) {
  return reduce(Reduction::sum, elementwise("*", {x, x}), 0);
}

// The corrected semi-normal equations: x += r^-1 r^-T a' (b - a x), all in double but for the
// factorisation. Each step reduces the error by about float's epsilon times the condition number.
std::optional<Array> refine_qr_solution(const Array& a, const Array& b, double tol) {
  // A singular matrix that is rounded to float has about 1e-7.
  constexpr double min_rcond = 1e-4, rank_margin = 100;
  const MagnitudeSummary summary = summarize_magnitudes(b);
  if (!summary.all_finite || summary.has_extreme) return std::nullopt;
  std::vector<double> factors, inverse_factors;  // that bring each column to a norm near 1
  for (const double square_sum : download_reals(evaluate(compute_column_squares(a)))) {
    const double norm = std::sqrt(square_sum);
    if (!(std::isfinite(norm) && norm > 0) || is_extreme(norm, a.type())) return std::nullopt;
    factors.push_back(get_scale_factor(norm, a.type()));
    inverse_factors.push_back(1 / factors.back());
  }
  const MatrixRef scaled_r =
      ThinQr(evaluate_matrix(cast(apply_column_scale_factors(a, factors), DType::float32))).r();
  const double rcond = estimate_rcond({{scaled_r, Triangle::upper}}, 1, Norm::one);
  if (!(rcond > std::max(min_rcond, rank_margin * tol))) return std::nullopt;

  const Array widened_r = cast(to_array(scaled_r), a.type());
  const TriangularRef r{evaluate_matrix(apply_column_scale_factors(widened_r, inverse_factors)),
                        Triangle::upper};
  const Array column_norms = to_array(upload_reals(a.device(), a.type(), inverse_factors));
  const MatrixRef matrix = evaluate_matrix(a);
  std::optional<Array> x;
  const bool has_converged = refine_until_converged(a.rows(), [&] {
    const MatrixRef residual = copy_matrix(b);
    if (x) subtract_matmul_compensated(matrix, evaluate_matrix(*x), residual);
    const MatrixRef effects = gpur::matmul(matrix.transposed(), residual);
    solve_left(r.transposed(), effects);
    const MatrixRef correction = clone(effects);
    solve_left(r, correction);
    x = x ? to_array(copy_matrix(elementwise("+", {*x, to_array(correction)})))
          : to_array(correction);
    // Q' residual would be 0, but for the rounding errors of x and of a' residual.
    const auto find_column_maxima = [](const Array& values) {
      return reduce(Reduction::max, compute_abs(values), 0);
    };
    const Array residual_norms = elementwise("sqrt", {compute_column_squares(to_array(residual))});
    return find_max_ratio(
        find_column_maxima(to_array(effects)),
        elementwise("+", {find_column_maxima(elementwise("*", {*x, column_norms})),
                          apply_scale_factor(residual_norms, 1 / rcond)}));
  });
  return has_converged ? x : std::nullopt;
}

// The factorisation in double may fit where the copies in float do not.
template <class Refine>
auto run_refinement(const Refine& refine) {
  ++get_refinement_statistics().attempted_count;
  auto solution = run_with_fallback(refine, [] { return decltype(refine())(); });
  if (solution) ++get_refinement_statistics().converged_count;
  return solution;
}

}  // namespace

std::optional<RefinedSolution> try_solve_mixed(const Array& a, const MatrixRef& b, double tol) {
  const auto estimate_cost = [&] {
    return estimate_lu_cost(evaluate_matrix(a), b.cols + probe_count);
  };
  if (!prefers_mixed_precision(a, estimate_cost)) return std::nullopt;
  return run_refinement([&] { return refine_lu_solution(a, b, tol); });
}

std::optional<Array> try_least_squares_mixed(const Array& a, const Array& b, double tol) {
  const auto estimate_cost = [&] { return estimate_qr_cost(evaluate_matrix(a), b.cols()); };
  if (!prefers_mixed_precision(a, estimate_cost)) return std::nullopt;
  return run_refinement([&] { return refine_qr_solution(a, b, tol); });
}

RefinementStatistics& get_refinement_statistics() {
  static RefinementStatistics statistics;
  return statistics;
}

}  // namespace gpur
