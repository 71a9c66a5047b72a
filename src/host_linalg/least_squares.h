// The p x p steps of least squares, which run on the host. They compute in double precision for
// every element type, so they add no significant rounding error to a factor that was float.
//
// This directory is the only translation unit that parses Eigen; no header may include it.
#pragma once

#include <vector>

#include "array/dtype.h"

namespace gpur {

// Column-major. T is double or std::complex<double>.
template <class T>
struct HostMatrix {
  Size rows = 0, cols = 0;
  std::vector<T> values;
};

template <class T>
struct HostQr {
  HostMatrix<T> r;         // min(m, p) x p, with its columns in the order of `pivot`
  HostMatrix<T> effects;   // the first min(m, p) rows of Q^H y
  std::vector<int> pivot;  // from 0
  Size rank = 0;
};

// Householder QR of the m x p matrix `x`, with LINPACK's limited pivoting: a column whose residual
// norm is below `tol` times its original norm moves to the end. With `tol` = 0 none moves.
// Trailing zeros of a column are skipped, so a triangle of full rank takes O(p^2) and is unchanged.
template <class T>
HostQr<T> factorize_on_host(const HostMatrix<T>& x, const HostMatrix<T>& y, double tol);

// Both solvers return a row for each column of x, which is 0 for an aliased column. They throw
// error_code::numerical if the leading `rank` x `rank` block of R has a zero on its diagonal.

// Solves R b = Q^H y, and rounds b to the precision of `type`.
template <class T>
HostMatrix<T> solve_coefficients(const HostQr<T>& qr, DType type);

// Solves R'R b = rhs.
HostMatrix<double> solve_normal_equations(const HostQr<double>& qr, const HostMatrix<double>& rhs);

}  // namespace gpur
