#include "bridge/sparse_structure.h"

#include <algorithm>

#include "bridge/objects.h"
#include "bridge/operands.h"
#include "bridge/sparse_cache.h"
#include "bridge/sparse_slots.h"
#include "sparse/row_summary.h"
#include "sparse/spgemm.h"

namespace gpur {
namespace {

// The stored matrices on one device, in their promoted real type.
std::vector<sparse::CsrMatrix> convert_stored_matrices(const std::vector<SEXP>& objects) {
  std::vector<SEXP> slots(objects.size());
  std::transform(objects.begin(), objects.end(), slots.begin(), get_sparse_values);
  const std::vector<Array> values = convert_operands(slots);
  Device& device = values.at(0).device();
  DType type = DType::logical;
  for (const Array& part : values) type = promote_types(type, part.type());
  if (!is_floating(type)) type = get_default_real_dtype(device);
  std::vector<sparse::CsrMatrix> matrices;
  matrices.reserve(objects.size());
  for (std::size_t k = 0; k < objects.size(); ++k)
    matrices.push_back({get_sparse_pattern(objects[k], device), cast(values[k], type)});
  return matrices;
}

Array convert_integers(SEXP values, const sparse::CsrMatrix& a) {
  return cast(convert_operand(values, a.values.device()), DType::integer);
}

Rcpp::List wrap_csr_arrays(const sparse::CsrArrays& arrays) {
  return make_sparse_slots(sparse::make_csr_matrix(arrays));
}

// Keeps the pattern of `source`, with all that it caches, if `arrays` has the same.
Rcpp::List wrap_csr_arrays(const sparse::CsrArrays& arrays, const sparse::CsrMatrix& source) {
  const bool is_unchanged = arrays.entry_count() == source.pattern->nonzero_count();
  return is_unchanged ? make_sparse_slots(source) : wrap_csr_arrays(arrays);
}

}  // namespace

Array look_up_elements(SEXP x, SEXP outer, SEXP inner) {
  const sparse::CsrMatrix a = get_stored_matrix(x);
  return sparse::gather_batched(
      a.values, 1, a.pattern->find_entries(convert_integers(outer, a), convert_integers(inner, a)));
}

Rcpp::List convert_storage_format(SEXP x) {
  const sparse::CsrMatrix a = get_stored_matrix(x);
  return make_sparse_slots(get_csr_matrix(x, a.values, read_sparse_layout(x).by_rows), a);
}

Rcpp::List select_outer(SEXP x, SEXP indices) {
  const sparse::CsrMatrix a = get_stored_matrix(x);
  return wrap_csr_arrays(sparse::select_rows(a.get_arrays(), convert_integers(indices, a)));
}

Rcpp::List select_inner(SEXP x, SEXP index_map, Size inner_size) {
  const sparse::CsrMatrix a = get_stored_matrix(x);
  const Array map = convert_integers(index_map, a);
  sparse::CsrArrays result = sparse::filter_entries(
      a.get_arrays(), sparse::mark_valid_indices(gather(map, a.pattern->indices())), map);
  result.cols = inner_size;
  return wrap_csr_arrays(result);
}

Rcpp::List filter_sparse_entries(SEXP x, SEXP keep) {
  const sparse::CsrMatrix a = get_stored_matrix(x);
  const Array mask = recycle(convert_operand(keep, a.values.device()), a.values.length());
  return wrap_csr_arrays(sparse::filter_entries(a.get_arrays(), mask), a);
}

Rcpp::List concatenate_sparse(const Rcpp::List& matrices, bool along_outer) {
  std::vector<sparse::CsrArrays> parts;
  for (const sparse::CsrMatrix& part : convert_stored_matrices({matrices.begin(), matrices.end()}))
    parts.push_back(part.get_arrays());
  return wrap_csr_arrays(along_outer ? sparse::stack_rows(parts) : sparse::stack_columns(parts));
}

Rcpp::List extend_sparse_pattern(SEXP x, SEXP y) {
  const std::vector<sparse::CsrMatrix> matrices = convert_stored_matrices({x, y});
  const sparse::CsrMatrix& a = matrices[0];
  sparse::CsrArrays zeros = matrices[1].get_arrays();
  zeros.values = make_constant(zeros.device(), a.values.type(), 0.0, zeros.entry_count());
  const Array entries =
      a.pattern->find_entries(matrices[1].pattern->expand_outer_indices(), zeros.indices);
  zeros = sparse::filter_entries(zeros, elementwise("!", {sparse::mark_valid_indices(entries)}));
  return wrap_csr_arrays(sparse::merge_disjoint(a.get_arrays(), zeros), a);
}

Rcpp::List multiply_stored_matrices(SEXP x, SEXP y) {
  const std::vector<sparse::CsrMatrix> matrices = convert_stored_matrices({x, y});
  return wrap_csr_arrays(
      sparse::multiply_sparse(matrices[0].get_arrays(), matrices[1].get_arrays()));
}

Rcpp::List summarize_outer(SEXP x, SEXP fill, bool na_rm) {
  const sparse::CsrMatrix a = convert_stored_matrices({x})[0];
  std::optional<Array> row_fill;
  if (fill != R_NilValue)
    row_fill = recycle(cast(convert_operand(fill, a.values.device()), a.values.type()), a.rows());
  const sparse::RowSummary summary = sparse::summarize_rows(a, row_fill, na_rm);
  return make_device_vector_list({summary.count, summary.mean, summary.variance,
                                  summary.standard_deviation, summary.min, summary.max});
}

}  // namespace gpur
