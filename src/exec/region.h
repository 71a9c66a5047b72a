// Ways to split an array into chunks.
#pragma once

#include <vector>

#include "graph/array.h"

namespace gpur {

// A block of a column-major matrix that has `parent_rows` rows.
struct Region {
  Size parent_rows, row, col, rows, cols;

  Size get_offset() const { return row + col * parent_rows; }
  IndexMap get_index_map() const { return {get_offset(), rows, 1, parent_rows}; }
  bool operator==(const Region& other) const {
    return row == other.row && col == other.col && rows == other.rows && cols == other.cols;
  }
};

// Splits a matrix into blocks of at most block_rows x block_cols, in column-major order.
std::vector<Region> split_matrix(Size rows, Size cols, Size block_rows, Size block_cols);

// Splits `array` into contiguous ranges of at most `max_length` elements, in order. Each is whole
// columns or a part of one, so that it composes with the graph's broadcasts and transposes.
std::vector<Region> split_into_ranges(const Array& array, Size max_length);

// Splits `array` into the chunks for which the host reads its inputs fastest.
std::vector<Region> split_into_chunks(const Array& array);

}  // namespace gpur
