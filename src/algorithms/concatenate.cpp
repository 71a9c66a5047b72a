#include "algorithms/concatenate.h"

#include <algorithm>
#include <cstring>

#include "array/host_array.h"
#include "exec/download.h"
#include "exec/scheduler.h"
#include "primitives/copy.h"
#include "primitives/fused_input.h"

namespace gpur {
namespace {

std::pair<DType, Size> get_concatenated_type_and_length(const std::vector<Array>& parts) {
  DType type = DType::logical;
  Size length = 0;
  for (const Array& part : parts) {
    type = promote_types(type, part.type());
    length += part.length();
  }
  return {type, length};
}

MatrixRef allocate_concatenated(const std::vector<Array>& parts, Size cols) {
  const auto [type, length] = get_concatenated_type_and_length(parts);
  return MatrixRef::allocate(parts.at(0).device(), type, cols == 0 ? 0 : length / cols, cols);
}

Array fill_by_rows(const MatrixRef& result, const std::vector<Array>& parts) {
  Size row = 0;
  for (const Array& part : parts) {
    if (part.length() == 0) continue;
    const MatrixRef block = result.row_range(row, part.length() / result.cols);
    const Array converted = cast(part, result.type);
    if (block.is_contiguous()) {
      fuse({converted}).store(block);
    } else {
      copy(evaluate_matrix(converted.reshape({block.rows, block.cols})), block);
    }
    row += block.rows;
  }
  return to_array(result);
}

Array stack_on_device(const std::vector<Array>& parts, Size cols) {
  // Single rows, written one by one, would each touch every cache line of the result.
  const auto is_row = [&](const Array& part) { return part.length() <= cols; };
  if (cols > 0 && std::all_of(parts.begin(), parts.end(), is_row)) {
    const Array columns = concatenate(parts);
    return transpose(columns.reshape({cols, columns.length() / cols}));
  }
  return fill_by_rows(allocate_concatenated(parts, cols), parts);
}

Array stack_on_host(const std::vector<Array>& parts, Size cols) {
  const auto [type, length] = get_concatenated_type_and_length(parts);
  const auto result = std::make_shared<HostArray>(type, length);
  Size row = 0;
  for (const Array& part : parts) {
    if (part.length() == 0) continue;
    const Array converted = cast(part, type);
    const Size rows = part.length() / cols;
    if (cols == 1) {
      download(converted, result->at(row), type);
    } else {
      const auto block =
          converted.get_host_array() ? converted.get_host_array() : copy_to_host(converted);
      for (Size col = 0; col < cols; ++col) {
        std::memcpy(result->at(row + col * (length / cols)), block->at(col * rows),
                    get_byte_size(type, rows));
      }
    }
    row += rows;
  }
  return make_host_leaf(parts.at(0).device(), result);
}

}  // namespace

Array concatenate(const std::vector<Array>& parts) {
  if (parts.at(0).device().is_host()) return stack_on_host(parts, 1);
  return fill_by_rows(allocate_concatenated(parts, 1), parts);
}

Array concatenate_rows(const std::vector<Array>& parts, Size cols, bool may_spill) {
  if (parts.at(0).device().is_host()) return stack_on_host(parts, cols);
  if (!may_spill) return stack_on_device(parts, cols);
  return run_with_fallback([&] { return stack_on_device(parts, cols); },
                           [&] { return stack_on_host(parts, cols); });
}

}  // namespace gpur
