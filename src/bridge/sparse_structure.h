// Operations on gpuSparse objects as they are stored: CSR matrices whose rows are the outer axis.
// Subscripts count from 0. A new matrix is returned as the list of make_sparse_slots().
#pragma once

#include "gpuR_types.h"

namespace gpur {

// The elements at pairs of integer subscripts, with 0 for those that are not stored.
Array look_up_elements(SEXP x, SEXP outer, SEXP inner);

// CSC to CSR, or the reverse.
Rcpp::List convert_storage_format(SEXP x);

Rcpp::List select_outer(SEXP x, SEXP indices);

// `index_map` has the new index of each inner one, or -1. The new indices increase.
Rcpp::List select_inner(SEXP x, SEXP index_map, Size inner_size);

// The entries where `keep` is not FALSE.
Rcpp::List filter_sparse_entries(SEXP x, SEXP keep);

Rcpp::List concatenate_sparse(const Rcpp::List& matrices, bool along_outer);

// `x` with an explicit zero wherever only `y` has an entry.
Rcpp::List extend_sparse_pattern(SEXP x, SEXP y);

Rcpp::List multiply_stored_matrices(SEXP x, SEXP y);

// The fields of sparse::RowSummary. `fill` may be NULL.
Rcpp::List summarize_outer(SEXP x, SEXP fill, bool na_rm);

}  // namespace gpur
