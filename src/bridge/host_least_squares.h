// The host steps of R/linalg-tsqr.R. Every matrix here is a base R matrix.
#pragma once

#include "gpuR_types.h"

namespace gpur {

// A list of `r`, `effects`, `pivot` (from 1) and `rank`. `x` and `y` have the same type and rows.
Rcpp::List factorize_host_matrices(SEXP x, SEXP y, double tol);

// In these, `qr` is such a list.
Rcpp::RObject solve_host_coefficients(const Rcpp::List& qr, DType type);
Rcpp::RObject solve_host_normal_equations(const Rcpp::List& qr, SEXP rhs);

}  // namespace gpur
