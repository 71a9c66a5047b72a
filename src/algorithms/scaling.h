// Power-of-two scaling, which keeps the intermediate results of an algorithm on huge or tiny values
// in range and adds no rounding error. Kernels use get_scale_factor() of primitives/real.cl.
#pragma once

#include <vector>

#include "graph/array.h"

namespace gpur {

struct MagnitudeSummary {
  bool all_finite = true;
  bool has_extreme = false;  // is_extreme() holds for some element
};

// Waits for the device.
MagnitudeSummary summarize_magnitudes(const Array& x);

// Whether a sum of squares of values of this finite magnitude may overflow or underflow in `type`.
bool is_extreme(double magnitude, DType type);

// Whether even a sum of values of this magnitude, which may be infinite, may overflow or underflow.
bool is_near_limit(double magnitude, DType type);

// The power of two that brings a finite `magnitude` near 1; it and its reciprocal are normal.
double get_scale_factor(double magnitude, DType type);

// get_scale_factor() for an extreme magnitude, and otherwise 1.
double get_scale_factor_if_extreme(double magnitude, DType type);

// get_scale_factor_if_extreme() of the largest finite magnitude in x. Waits for the device.
double find_scale_factor(const Array& x);

// get_scale_factor() of the largest magnitude in each column of the real matrix x, which may be
// infinite. It is 1 for 0, NaN, and exponents up to `max_unscaled_exponent` in absolute value.
// Waits for the device.
std::vector<double> find_column_scale_factors(const Array& x, int max_unscaled_exponent);

// Scales the extreme rows, and then columns, of the finite real n x n matrix `a` to a largest
// magnitude near 1. Returns e such that the original determinant is 2^e times the new one.
int equilibrate(Array& a, Size n);

// The parts of Reduction::moments, from a result of Reduction::scaled_moments. They have the range
// of a double even if the input was float.
std::vector<double> download_moments(const Array& scaled_moments);

// x * factor, lazily.
Array apply_scale_factor(const Array& x, double factor);

// Whether any factor differs from 1.
bool changes_scale(const std::vector<double>& factors);

// Column j of the real matrix x times factors[j], lazily. Returns x unless changes_scale(factors).
Array apply_column_scale_factors(const Array& x, const std::vector<double>& factors);

// For each column of `x`, a power of four that keeps a factorisation of its elements, and their
// reciprocals, clear of subnormal numbers. Empty unless the device flushes those and a column needs
// it.
std::vector<double> find_flush_scale_factors(const Array& x);

}  // namespace gpur
