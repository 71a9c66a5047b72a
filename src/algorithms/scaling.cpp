#include "algorithms/scaling.h"

#include <algorithm>
#include <cmath>

#include "array/na.h"
#include "array/transfer.h"
#include "exec/download.h"
#include "exec/scheduler.h"

namespace gpur {
namespace {

// The largest e for which both 2^e and 2^-e are normal.
int get_max_exponent(DType type) { return is_single(type) ? 126 : 1022; }

Array compute_magnitudes(const Array& x) {
  return elementwise("abs", {is_complex(x.type()) ? apply_scale_factor(x, 0.5) : x});
}

std::vector<double> download_values(const Array& x) { return download_reals(evaluate(x)); }

Array make_constant_like(const Array& prototype, double value) {
  return make_constant(prototype.device(), prototype.type(), value);
}

Array replace_non_finite(const Array& x, double replacement) {
  return elementwise("ifelse",
                     {elementwise("is.finite", {x}), x, make_constant_like(x, replacement)});
}

}  // namespace

MagnitudeSummary summarize_magnitudes(const Array& x) {
  if (x.length() == 0) return {};
  // Built anew for each pass, since a lazy value that is read twice is materialized.
  const auto non_zero_magnitudes = [&] {
    const Array magnitudes = compute_magnitudes(x);
    const Array is_zero = elementwise("==", {magnitudes, make_constant_like(magnitudes, 0)});
    return elementwise("ifelse", {is_zero, make_constant_like(magnitudes, 1), magnitudes});
  };
  std::vector<double> range = download_values(reduce_all(Reduction::range, non_zero_magnitudes()));
  const bool all_finite = std::isfinite(range[1]);
  if (!all_finite) {
    range =
        download_values(reduce_all(Reduction::range, replace_non_finite(non_zero_magnitudes(), 1)));
  }
  return {all_finite, is_extreme(range[0], x.type()) || is_extreme(range[1], x.type())};
}

bool is_extreme(double magnitude, DType type) {
  const double limit = is_single(type) ? 0x1p35 : 0x1p200;
  return std::isfinite(magnitude) && magnitude > 0 && (magnitude > limit || magnitude < 1 / limit);
}

bool is_near_limit(double magnitude, DType type) {
  const double limit = is_single(type) ? 0x1p100 : 0x1p970;
  return magnitude > limit || (magnitude > 0 && magnitude < 1 / limit);
}

double get_scale_factor(double magnitude, DType type) {
  const int max_exponent = get_max_exponent(type);
  if (magnitude == 0) return std::ldexp(1.0, max_exponent);
  return std::ldexp(1.0, -std::clamp(std::ilogb(magnitude), -max_exponent, max_exponent));
}

double get_scale_factor_if_extreme(double magnitude, DType type) {
  return is_extreme(magnitude, type) ? get_scale_factor(magnitude, type) : 1;
}

double find_scale_factor(const Array& x) {
  const Array magnitudes = replace_non_finite(compute_magnitudes(x), 0);
  const double largest = read_scalar(reduce_all(Reduction::max, magnitudes)).real();
  return get_scale_factor_if_extreme(largest, x.type());
}

std::vector<double> find_column_scale_factors(const Array& x, int max_unscaled_exponent) {
  const Array magnitudes = compute_magnitudes(x).reshape({x.rows(), x.cols()});
  std::vector<double> factors;
  for (const double largest : download_values(reduce(Reduction::max, magnitudes, 0))) {
    const double factor = largest > 0 ? get_scale_factor(largest, x.type()) : 1;
    factors.push_back(std::abs(std::ilogb(factor)) > max_unscaled_exponent ? factor : 1);
  }
  return factors;
}

std::vector<double> find_flush_scale_factors(const Array& x) {
  if (!x.device().info().flushes_subnormals || !is_single(x.type()) || x.length() == 0) return {};
  std::vector<double> factors;
  for (const double largest : download_values(reduce(Reduction::max, compute_magnitudes(x), 0))) {
    // Each flush loses up to 2^-126, which is negligible if the largest element is 2^-90.
    const bool is_tiny = largest > 0 && largest < 0x1p-90;
    factors.push_back(is_tiny ? 0x1p64 : largest > 0x1p120 && std::isfinite(largest) ? 0x1p-8 : 1);
  }
  if (!changes_scale(factors)) factors.clear();
  return factors;
}

// It works on exponents, since scaling by rows alone could flush a tiny column to 0.
int equilibrate(Array& a, Size n) {
  const auto constant = [&](double value) { return make_constant_like(a, value); };
  const Array logarithms = to_array(evaluate(elementwise("log2", {compute_magnitudes(a)})));
  Array shifts = constant(0);
  int total = 0;
  for (const std::size_t axis : {1, 0}) {
    const Array shifted = elementwise("+", {logarithms, shifts});
    std::vector<double> exponents =
        download_values(reduce(Reduction::max, shifted.reshape({n, n}), axis));
    for (double& exponent : exponents) {
      const double magnitude = std::exp2(std::clamp(exponent, -1000.0, 1000.0));
      exponent =
          std::isfinite(exponent) && is_extreme(magnitude, a.type()) ? std::floor(exponent) : 0;
      total += static_cast<int>(exponent);
    }
    const Array uploaded = to_array(upload_reals(a.device(), a.type(), exponents));
    shifts = elementwise(
        "-", {shifts, broadcast(uploaded.reshape(axis == 1 ? Shape{n, 1} : Shape{1, n}), {n, n})});
  }
  // In two steps, each of which is in range. Only a zero element can have a larger shift.
  shifts = elementwise("pmin", {shifts, constant(2 * get_max_exponent(a.type()))});
  const Array half = elementwise("floor", {apply_scale_factor(shifts, 0.5)});
  for (const Array& step : {half, elementwise("-", {shifts, half})}) {
    a = elementwise("*", {a, elementwise("^", {constant(2), step})});
  }
  return total;
}

std::vector<double> download_moments(const Array& scaled_moments) {
  std::vector<double> moments(scaled_moments.length());
  download(scaled_moments, moments.data(), DType::float64);
  const std::size_t count = moments.size() / count_results(Reduction::scaled_moments);
  for (std::size_t k = 0; k < count; ++k) {
    const double variance = moments[2 * count + k], scale = moments[3 * count + k];
    moments[k] *= scale;
    moments[count + k] *= scale;
    // A negative variance marks fewer than two elements.
    moments[2 * count + k] = variance < 0 ? na_double() : variance * scale * scale;
    moments[3 * count + k] = variance < 0 ? 0 : std::sqrt(variance) * scale;
  }
  return moments;
}

Array apply_scale_factor(const Array& x, double factor) {
  if (factor == 1) return x;
  return elementwise("*", {x, make_constant(x.device(), to_real_dtype(x.type()), factor)});
}

bool changes_scale(const std::vector<double>& factors) {
  return std::any_of(factors.begin(), factors.end(), [](double factor) { return factor != 1; });
}

Array apply_column_scale_factors(const Array& x, const std::vector<double>& factors) {
  if (!changes_scale(factors)) return x;
  const Array row = to_array(upload_reals(x.device(), x.type(), factors)).reshape({1, x.cols()});
  return elementwise("*", {x, broadcast(row, {x.rows(), x.cols()})});
}

}  // namespace gpur
