// Bindings of gpuSparse objects and of the Krylov solvers.
#include "algorithms/concatenate.h"
#include "bridge/altrep/deferred_vector.h"
#include "bridge/krylov_solve.h"
#include "bridge/operands.h"
#include "bridge/sparse_cache.h"
#include "bridge/sparse_list.h"
#include "bridge/sparse_operations.h"
#include "bridge/sparse_slots.h"
#include "bridge/sparse_structure.h"

using namespace gpur;

// [[Rcpp::export(rng = false)]]
SEXP cpp_sparse_new_cache(SEXP like) { return make_sparse_cache(like); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_new_deferred_vector(SEXP compute, SEXP prototype, double length) {
  return make_deferred_vector(compute, TYPEOF(prototype), length);
}

// Throws unless the slots describe a matrix. Without `on_device`, checks only types and lengths.
// [[Rcpp::export(rng = false)]]
void cpp_sparse_validate(SEXP x, bool on_device) {
  read_sparse_layout(x);
  if (on_device) get_stored_matrix(x);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_sparse_align_values(SEXP x, SEXP y) { return align_sparse_values(x, y); }

// [[Rcpp::export(rng = false)]]
gpur::Array cpp_sparse_gather_dense(SEXP x, SEXP dense) {
  return gather_dense_at_entries(x, dense);
}

// [[Rcpp::export(rng = false)]]
gpur::Array cpp_sparse_to_dense(SEXP x) { return convert_sparse_to_dense(x); }

// [[Rcpp::export(rng = false)]]
gpur::Array cpp_sparse_get_diagonal(SEXP x) { return sparse::get_diagonals(get_stored_matrix(x)); }

// [[Rcpp::export(rng = false)]]
gpur::Array cpp_sparse_sum_margin(SEXP x, bool of_rows) { return sum_sparse_margin(x, of_rows); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_sparse_matmul(const char* operation, SEXP x, SEXP y) {
  return multiply_sparse_by_dense(operation, x, y);
}

// The next bindings work on matrices as they are stored, with subscripts that count from 0; see
// bridge/sparse_structure.h. R has checked the shapes and the bounds.

// [[Rcpp::export(rng = false)]]
gpur::Array cpp_sparse_expand_starts(SEXP x) {
  return get_stored_matrix(x).pattern->expand_outer_indices();
}

// [[Rcpp::export(rng = false)]]
gpur::Array cpp_sparse_lookup(SEXP x, SEXP outer, SEXP inner) {
  return look_up_elements(x, outer, inner);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sparse_reformat(SEXP x) { return convert_storage_format(x); }

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sparse_select_outer(SEXP x, SEXP indices) { return select_outer(x, indices); }

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sparse_select_inner(SEXP x, SEXP index_map, gpur::Size inner_size) {
  return select_inner(x, index_map, inner_size);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sparse_filter(SEXP x, SEXP keep) { return filter_sparse_entries(x, keep); }

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sparse_concatenate(Rcpp::List matrices, bool along_outer) {
  return concatenate_sparse(matrices, along_outer);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sparse_extend_pattern(SEXP x, SEXP y) { return extend_sparse_pattern(x, y); }

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sparse_multiply(SEXP x, SEXP y) { return multiply_stored_matrices(x, y); }

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sparse_summarize(SEXP x, SEXP fill, bool na_rm) {
  return summarize_outer(x, fill, na_rm);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_upload_batch_values(Rcpp::List list, gpur::Array like) {
  return upload_sparse_list(list, like);
}

// [[Rcpp::export(rng = false)]]
gpur::Array cpp_concatenate_vectors(Rcpp::List vectors) {
  return concatenate(convert_operand_list(vectors));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_solve_sparse(SEXP a, Rcpp::List problem) { return solve_sparse_system(a, problem); }

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_solve_sparse_batch(SEXP places, SEXP values, Rcpp::List problem) {
  return solve_sparse_systems(places, values, problem);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_solve_dense(SEXP a, Rcpp::List problem) { return solve_dense_system(a, problem); }

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_solve_matrix_free(Rcpp::Function product, Rcpp::List problem) {
  return solve_matrix_free_system(product, problem);
}
