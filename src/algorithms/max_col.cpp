#include "algorithms/max_col.h"

#include "algorithms/concatenate.h"
#include "exec/row_stream.h"
#include "exec/scheduler.h"

namespace gpur {
namespace {

Array mark_all_tied(const Array& x) {
  return make_constant(x.device(), DType::integer, 0.0, x.rows());
}

Array scan_rows(const Array& x) {
  const MatrixRef indices = MatrixRef::allocate(x.device(), DType::integer, x.rows());
  const Size local_size = get_default_local_size(x.device());
  fuse({x}).launch(x.type(), {"max_col"}, "find_untied_maxima", {}, ceil_div(x.rows(), local_size),
                   local_size, {indices.buffer, x.rows(), x.cols()});
  return to_array(indices);
}

Array scan_row_blocks(const Array& x) {
  if (x.cols() > get_block_length(x)) return mark_all_tied(x);
  std::vector<Array> parts;
  RowStream stream({x});
  for (std::vector<Array> blocks; !(blocks = stream.advance()).empty();) {
    parts.push_back(scan_rows(blocks[0]));
  }
  return concatenate_rows(parts, 1, true);
}

}  // namespace

Array find_untied_maxima(const Array& x, bool may_spill) {
  // One work-item scans a row. A longer row would take long, and nearly always has a tie.
  constexpr Size max_row_length = Size{1} << 17;
  if (x.cols() > max_row_length) return mark_all_tied(x);
  return run_in_core_or_chunked(
      x, may_spill, [&] { return scan_rows(x); }, [&] { return scan_row_blocks(x); });
}

}  // namespace gpur
