// Norms, and estimates of the reciprocal condition number. All wait for the device.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "blas/trsm/trsm.h"
#include "graph/array.h"

namespace gpur {

// The largest sum of magnitudes in a column, or in a row.
enum class Norm : std::uint8_t { one, infinity };

double compute_norm(const Array& a, Norm norm);

// 1 / (a_norm * |a^-1|), where `a` is the product of `factors`. It follows LAPACK's estimator,
// about five solves, and so nearly always returns the same value.
double estimate_rcond(const std::vector<TriangularRef>& factors, double a_norm, Norm norm);

// That estimate costs ten triangular solves, so a cheaper bound comes first. It needs the solutions
// for this many probes: random columns, uniform on (-1, 1).
constexpr Size probe_count = 3;

// An upper bound on the 1-norm of the n x n inverse, from the Frobenius norm of those solutions.
double bound_inverse_norm(Size n, double solution_norm);

// R's rcond() of the square matrix `a`, or of one triangle of it.
double compute_rcond(Array a, Norm norm, std::optional<Triangle> triangle);

}  // namespace gpur
