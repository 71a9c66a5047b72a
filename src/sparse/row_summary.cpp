#include "sparse/row_summary.h"

#include <algorithm>

#include "exec/scheduler.h"
#include "sparse/entry_kernels.h"

namespace gpur::sparse {

RowSummary summarize_rows(const CsrMatrix& a, const std::optional<Array>& fill, bool na_rm) {
  const Pattern& pattern = *a.pattern;
  Device& device = pattern.device();
  const Size rows = a.rows();
  const EntryKernel kernel(device, a.values.type(), "sparse_summary", "summarize_rows");
  // A work-item reads about 16 entries of a typical row, and at most 1024 of the longest.
  const Size target_lane_count = std::max(pattern.nonzero_count() / std::max<Size>(rows, 1) / 16,
                                          pattern.max_row_length() / 1024);
  Size lane_count = 1;
  while (lane_count < std::min(kernel.local_size(), target_lane_count)) lane_count *= 2;

  const MatrixRef results = MatrixRef::allocate(device, a.values.type(), rows, 5);
  const MatrixRef counts = MatrixRef::allocate(device, DType::integer, rows);
  kernel.launch_elements(
      rows * lane_count,
      {results.buffer, counts.buffer, evaluate(a.values).buffer,
       fill ? evaluate(*fill).buffer : nullptr, evaluate(pattern.offsets()).buffer, rows,
       static_cast<int>(a.cols()), static_cast<int>(lane_count), static_cast<int>(na_rm)});
  const auto get_column = [&](Size column) { return to_array(results.col_range(column, 1)); };
  return {to_array(counts), get_column(0), get_column(1),
          get_column(2),    get_column(3), get_column(4)};
}

}  // namespace gpur::sparse
