// The sparsity pattern of a compressed matrix. "Row" means the outer axis: a column, for CSC
// storage.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "graph/array.h"

namespace gpur::sparse {

// Rows of up to this length are never split, and are summed sequentially.
inline constexpr Size max_short_row_length = 32;

// Merge-path tiles of equal work, in which each entry and each row counts as one step. Only long
// rows are split.
struct Tiling {
  Size tile_count;
  Array tile_starts;    // the first row and entry of each tile, and then the end
  Array first_columns;  // the column index of each tile's first entry
  Array split_rows;     // for each split row: its index, its first tile, and its number of carries
  Size max_tiles_per_row;             // the largest number of carries
  std::optional<Array> column_order;  // see get_column_order()
};

// The tiles in the order of their first columns.
const Array& get_column_order(Tiling& tiling);

// The row of each of `entry_count` entries, as integers. `offsets` is of DType::index.
Array expand_offsets(const Array& offsets, Size entry_count);

// The entries of row i are offsets[i] to offsets[i + 1] - 1. `indices` are 0-based and increase
// within a row. A Pattern is always valid, so kernels index by it unchecked. It caches what it
// derives.
class Pattern {
 public:
  // Waits for the device. Throws error_code::argument unless the arrays are valid for `inner_size`.
  // Offsets of DType::index are the core's own, and their `indices` are not validated.
  Pattern(const Array& offsets, Array indices, Size inner_size);

  Device& device() const { return offsets_.device(); }
  const Array& offsets() const { return offsets_; }  // of DType::index

  // The offsets as R holds them: integers, or doubles if there are 2^31 entries or more.
  const Array& starts() const { return starts_; }
  bool has_integer_starts() const { return starts_.type() == DType::integer; }

  const Array& indices() const { return indices_; }
  Size outer_size() const { return offsets_.length() - 1; }
  Size inner_size() const { return inner_size_; }
  Size nonzero_count() const { return indices_.length(); }
  Size max_row_length() const { return max_row_length_; }  // an upper bound

  // Whether adjacent rows have distant column indices, as in a graph and unlike a stencil.
  bool is_scattered() const { return is_scattered_; }

  bool uses_arrays(const Array& starts, const Array& indices, Size inner_size) const;
  bool equals(const Pattern& other) const;

  Array expand_outer_indices() const { return expand_offsets(offsets_, nonzero_count()); }

  // The entry index at each pair of integer subscripts, or -1 if it is not stored.
  Array find_entries(const Array& rows, const Array& columns) const;

  // The entry index of each diagonal element, or -1 if it is not stored.
  const Array& get_diagonal_indices();

  // Tiles of up to tile_length + max_unsplit_length steps.
  Tiling& get_tiling(Size tile_length, Size max_unsplit_length);

  // The pattern of the transpose, and for each of its entries the index of the original one within
  // its row, which fits an integer however many entries there are.
  struct TransposedPattern {
    std::shared_ptr<Pattern> pattern;
    Array row_entries;
  };
  const TransposedPattern& get_transposed();

 private:
  Array offsets_, starts_, indices_;
  Size inner_size_, max_row_length_ = max_short_row_length;
  bool is_scattered_ = false;
  std::optional<Array> diagonal_indices_;
  std::map<std::pair<Size, Size>, Tiling> tilings_;
  std::optional<TransposedPattern> transposed_;
};

}  // namespace gpur::sparse
