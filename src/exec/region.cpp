#include "exec/region.h"

#include <algorithm>

#include "exec/memory_budget.h"
#include "graph/indexing.h"
#include "graph/traversal.h"

namespace gpur {
namespace {

// The index maps in a graph follow the shape of its node. A vector may have been given one since.
const Shape& get_matrix_shape(const Array& array) {
  return array.node()->shape.cols() > 1 ? array.node()->shape : array.shape();
}

bool has_transposed_read(const Array& array) {
  const std::vector<FusedNode> nodes = list_fused_nodes(array);
  return std::any_of(nodes.begin(), nodes.end(), [](const FusedNode& node) {
    return find_transposing_map(*node.array) != nullptr;
  });
}

}  // namespace

std::vector<Region> split_matrix(Size rows, Size cols, Size block_rows, Size block_cols) {
  std::vector<Region> regions;
  for (Size col = 0; col < cols; col += block_cols) {
    for (Size row = 0; row < rows; row += block_rows) {
      regions.push_back(
          {rows, row, col, std::min(block_rows, rows - row), std::min(block_cols, cols - col)});
    }
  }
  return regions;
}

std::vector<Region> split_into_ranges(const Array& array, Size max_length) {
  if (array.length() == 0) return {};
  const Shape& shape = get_matrix_shape(array);
  return split_matrix(shape.rows(), shape.cols(), max_length,
                      std::max<Size>(max_length / shape.rows(), 1));
}

std::vector<Region> split_into_chunks(const Array& array) {
  const Size length = get_chunk_length(array);
  if (!has_transposed_read(array)) return split_into_ranges(array, length);
  constexpr Size min_cols = 32;  // so that the transpose reads whole cache lines of the host
  const Shape& shape = get_matrix_shape(array);
  const Size cols = std::min({shape.cols(), length, std::max(length / shape.rows(), min_cols)});
  return split_matrix(shape.rows(), shape.cols(), length / cols, cols);
}

}  // namespace gpur
