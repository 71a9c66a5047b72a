#include "sparse/spgemm.h"

#include <algorithm>

#include "algorithms/sort.h"
#include "array/transfer.h"
#include "exec/scheduler.h"
#include "sparse/entry_kernels.h"
#include "sparse/pattern.h"

namespace gpur::sparse {
namespace {

// Expands every term, and sorts the terms of each row.
CsrArrays accumulate_by_sorting(const CsrArrays& a, const CsrArrays& b) {
  const CsrArrays factors = select_rows(b, a.indices);  // a row for each entry of a
  const Size count = factors.entry_count();
  const Array offsets = gather(factors.offsets, a.offsets);
  const Array terms =
      elementwise("*", {gather(a.values, expand_offsets(factors.offsets, count)), factors.values});
  const Array order = sort_by_keys({{expand_offsets(offsets, count)}, {factors.indices}}).indices;
  const MatrixRef columns = MatrixRef::allocate(a.device(), DType::integer, count);
  const MatrixRef sums = MatrixRef::allocate(a.device(), a.values.type(), count);
  EntryKernel(a.device(), sums.type, "sparse_spgemm", "sum_sorted_terms")
      .launch_entries(offsets, count,
                      {columns.buffer, sums.buffer, evaluate(factors.indices).buffer,
                       evaluate(terms).buffer, evaluate(order).buffer});
  return {offsets, to_array(columns), to_array(sums), b.cols};
}

// Gustavson's method, with a dense accumulator for each row.
CsrArrays accumulate_dense_rows(const CsrArrays& a, const CsrArrays& b) {
  const MatrixRef columns = MatrixRef::allocate(a.device(), DType::integer, a.rows() * b.cols);
  const MatrixRef sums = MatrixRef::allocate(a.device(), a.values.type(), columns.rows);
  const EntryKernel kernel(a.device(), sums.type, "sparse_spgemm", "accumulate_dense_rows");
  kernel.launch_elements(
      a.rows() * kernel.local_size(),
      {columns.buffer, sums.buffer, b.cols, evaluate(a.offsets).buffer, evaluate(a.indices).buffer,
       evaluate(a.values).buffer, evaluate(b.offsets).buffer, evaluate(b.indices).buffer,
       evaluate(b.values).buffer});
  const Array offsets = iota(a.device(), IndexMap::linear(0, b.cols), a.rows() + 1);
  return {offsets, to_array(columns), to_array(sums), b.cols};
}

}  // namespace

CsrArrays multiply_sparse(const CsrArrays& a, const CsrArrays& b) {
  Device& device = a.device();
  // The number of terms before each row, or of accumulators if those are dense.
  std::vector<Size> work =
      download<Size>(evaluate(gather(get_selection_offsets(b, a.indices), a.offsets)));
  constexpr Size min_terms_per_entry = 16;
  const bool is_dense = a.rows() * b.cols <= work.back() &&
                        a.rows() >= device.info().compute_units &&
                        work.back() >= min_terms_per_entry * a.entry_count();
  for (Size row = 0; is_dense && row <= a.rows(); ++row) work[row] = row * b.cols;

  const auto chunk_length = static_cast<Size>(get_chunk_bytes(device) / sizeof(double));
  std::vector<CsrArrays> parts;
  Size first = 0;
  do {
    const Size fitting_end =
        std::upper_bound(work.begin(), work.end(), work[first] + chunk_length) - work.begin() - 1;
    const Size count = std::min(std::max(fitting_end, first + 1), a.rows()) - first;
    const CsrArrays rows =
        count == a.rows()
            ? a
            : select_rows(a, cast(iota(device, IndexMap::linear(first), count), DType::integer));
    const CsrArrays sums =
        is_dense ? accumulate_dense_rows(rows, b) : accumulate_by_sorting(rows, b);
    parts.push_back(filter_entries(sums, mark_valid_indices(sums.indices)));
    first += count;
  } while (first < a.rows());
  return stack_rows(parts);
}

}  // namespace gpur::sparse
