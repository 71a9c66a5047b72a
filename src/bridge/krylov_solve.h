// gpuCG() and gpuGMRES(), for each kind of operator. `problem` is the list that
// run_krylov_solver() builds in R. The result is a list of x, iterations, residual and status.
#pragma once

#include "gpuR_types.h"

namespace gpur {

Rcpp::List solve_sparse_system(SEXP a, const Rcpp::List& problem);

// `values` holds the values of each system's matrix consecutively. Each entry of the gpuSparse
// `value_indices` is the 0-based index of its value among those of one matrix.
Rcpp::List solve_sparse_systems(SEXP value_indices, SEXP values, const Rcpp::List& problem);

Rcpp::List solve_dense_system(SEXP a, const Rcpp::List& problem);

// `apply_operator` accepts an unclassed device vector, and returns real values of the same length.
Rcpp::List solve_matrix_free_system(const Rcpp::Function& apply_operator,
                                    const Rcpp::List& problem);

}  // namespace gpur
