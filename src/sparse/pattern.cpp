#include "sparse/pattern.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "algorithms/sort.h"
#include "array/transfer.h"
#include "exec/download.h"
#include "exec/scheduler.h"
#include "runtime/error.h"
#include "sparse/entry_kernels.h"
#include "sparse/restructure.h"

namespace gpur::sparse {
namespace {

EntryKernel get_pattern_kernel(Device& device, const char* name) {
  return {device, DType::integer, "sparse_pattern", name};
}

Array convert_to_starts(const Array& offsets, Size entry_count) {
  if (offsets.type() != DType::index) return offsets;
  const bool fits_integer = get_index_dtype(entry_count) == DType::integer;
  return cast(offsets, fits_integer ? DType::integer : DType::float64);
}

// Null subscripts are those of the diagonal.
Array launch_entry_search(const Pattern& pattern, Size count, const std::shared_ptr<Buffer>& rows,
                          const std::shared_ptr<Buffer>& columns) {
  const MatrixRef entries = MatrixRef::allocate(pattern.device(), DType::index, count);
  get_pattern_kernel(pattern.device(), "find_entries")
      .launch_elements(
          count, {entries.buffer, count, rows, columns, evaluate(pattern.offsets()).buffer,
                  evaluate(pattern.indices()).buffer, static_cast<int>(pattern.outer_size())});
  return to_array(entries);
}

// The transpose of `count` entries from `first`, with TransposedPattern::row_entries as its values.
// It has no columns, so that stack_columns() leaves its indices unchanged.
CsrArrays transpose_entries(const Pattern& pattern, Size first, Size count) {
  Device& device = pattern.device();
  const Array keys =
      count == pattern.nonzero_count() ? pattern.indices() : slice(pattern.indices(), first, count);
  const SortResult sorted = sort({keys}, true);  // stable, so the new indices ascend
  const MatrixRef offsets = MatrixRef::allocate(device, DType::index, pattern.inner_size() + 1);
  get_pattern_kernel(device, "compress_indices")
      .launch_elements(offsets.rows,
                       {offsets.buffer, offsets.rows, evaluate(sorted.values).buffer, count});
  const MatrixRef rows = MatrixRef::allocate(device, DType::integer, count);
  const MatrixRef row_entries = MatrixRef::allocate(device, DType::integer, count);
  get_pattern_kernel(device, "locate_entries")
      .launch_elements(
          count, {rows.buffer, row_entries.buffer, evaluate(sorted.indices).buffer, first, count,
                  evaluate(pattern.offsets()).buffer, pattern.outer_size()});
  return {to_array(offsets), to_array(rows), to_array(row_entries), 0};
}

bool are_equal(const Array& a, const Array& b) {
  if (a.length() != b.length()) return false;
  if (a.node() == b.node() || a.length() == 0) return true;
  return read_scalar(reduce_all(Reduction::all, elementwise("==", {a, b}))) == 1.0;
}

[[noreturn]] void fail_invalid_pattern(const std::string& reason) {
  fail(error_code::argument, "the sparse matrix is damaged: ", reason,
       ". Recreate the matrix, and do not modify its slots.");
}

}  // namespace

Array expand_offsets(const Array& offsets, Size entry_count) {
  const MatrixRef rows = MatrixRef::allocate(offsets.device(), DType::integer, entry_count);
  get_pattern_kernel(offsets.device(), "expand_offsets")
      .launch_entries(offsets, entry_count, {rows.buffer});
  return to_array(rows);
}

const Array& get_column_order(Tiling& tiling) {
  if (tiling.column_order) return *tiling.column_order;
  return tiling.column_order.emplace(sort({tiling.first_columns}, true).indices);
}

Pattern::Pattern(const Array& offsets, Array indices, Size inner_size)
    : offsets_(cast(offsets, DType::index)),
      starts_(convert_to_starts(offsets, indices.length())),
      indices_(std::move(indices)),
      inner_size_(inner_size) {
  require_same_device(device(), indices_.device());
  if ((!has_integer_starts() && starts_.type() != DType::float64) ||
      indices_.type() != DType::integer || outer_size() < 0 ||
      outer_size() > std::numeric_limits<int>::max()) {
    fail_invalid_pattern("'starts' and 'indices' must be integer vectors of valid lengths");
  }
  const MatrixRef result =
      upload(device(), DType::integer, std::vector<int>{0, 0, max_short_row_length, 0});
  get_pattern_kernel(device(), "validate_offsets")
      .launch_elements(offsets_.length(),
                       {result.buffer, evaluate(indices_).buffer, int{max_short_row_length},
                        evaluate(offsets_).buffer, outer_size(), nonzero_count()});
  if (offsets.type() != DType::index) {
    get_pattern_kernel(device(), "validate_indices")
        .launch_entries(offsets_, nonzero_count(),
                        {result.buffer, evaluate(indices_).buffer, static_cast<int>(inner_size)});
  }
  const std::vector<int> summary = download<int>(result);
  if (summary[0] != 0)
    fail_invalid_pattern(str_cat("'starts' must be non-decreasing from 0 to ", nonzero_count()));
  if (summary[1] != 0) {
    fail_invalid_pattern(str_cat("'indices' must be between 0 and ", inner_size - 1,
                                 " and increase within each row or column"));
  }
  max_row_length_ = summary[2];
  is_scattered_ = summary[3] < 0;
}

bool Pattern::uses_arrays(const Array& starts, const Array& indices, Size inner_size) const {
  return starts.node() == starts_.node() && indices.node() == indices_.node() &&
         inner_size == inner_size_;
}

bool Pattern::equals(const Pattern& other) const {
  return inner_size_ == other.inner_size_ && are_equal(offsets_, other.offsets_) &&
         are_equal(indices_, other.indices_);
}

Array Pattern::find_entries(const Array& rows, const Array& columns) const {
  return launch_entry_search(*this, rows.length(), evaluate(rows).buffer, evaluate(columns).buffer);
}

const Array& Pattern::get_diagonal_indices() {
  if (diagonal_indices_) return *diagonal_indices_;
  return diagonal_indices_.emplace(
      launch_entry_search(*this, std::min(outer_size(), inner_size_), nullptr, nullptr));
}

Tiling& Pattern::get_tiling(Size tile_length, Size max_unsplit_length) {
  if (const auto cached = tilings_.find({tile_length, max_unsplit_length});
      cached != tilings_.end()) {
    return cached->second;
  }
  const Size tile_count = ceil_div(outer_size() + nonzero_count(), tile_length);
  const MatrixRef tile_starts = MatrixRef::allocate(device(), DType::index, 2, tile_count + 1);
  const MatrixRef boundary_rows = MatrixRef::allocate(device(), DType::integer, tile_count + 1);
  const MatrixRef first_columns = MatrixRef::allocate(device(), DType::integer, tile_count);
  get_pattern_kernel(device(), "partition_merge_path")
      .launch_elements(tile_count + 1,
                       {tile_starts.buffer, boundary_rows.buffer, first_columns.buffer,
                        static_cast<int>(tile_count), static_cast<int>(tile_length),
                        static_cast<int>(max_unsplit_length), evaluate(indices_).buffer,
                        evaluate(offsets_).buffer, outer_size(), nonzero_count()});
  const std::vector<int> host_boundary_rows =
      max_row_length_ > max_unsplit_length ? download<int>(boundary_rows) : std::vector<int>();
  std::vector<int> split_rows;
  int max_tiles_per_row = 0;
  for (std::size_t boundary = 1; boundary < host_boundary_rows.size(); ++boundary) {
    const int row = host_boundary_rows[boundary];
    if (row < 0) continue;
    if (row != host_boundary_rows[boundary - 1]) {
      split_rows.insert(split_rows.end(), {row, static_cast<int>(boundary - 1), 0});
    }
    max_tiles_per_row = std::max(max_tiles_per_row, ++split_rows.back());
  }
  const Tiling tiling{tile_count,
                      to_array(tile_starts),
                      to_array(first_columns),
                      to_array(upload(device(), DType::integer, split_rows)),
                      max_tiles_per_row,
                      std::nullopt};
  return tilings_.emplace(std::pair(tile_length, max_unsplit_length), tiling).first->second;
}

const Pattern::TransposedPattern& Pattern::get_transposed() {
  if (transposed_) return *transposed_;
  // Chunks bound the sort's workspace. Each also needs an offset for every column.
  const Size chunk_length = std::min<Size>(
      std::max(static_cast<Size>(get_chunk_bytes(device()) / sizeof(int)), 8 * inner_size_),
      std::numeric_limits<int>::max());
  std::vector<CsrArrays> chunks;
  for (Size first = 0; first == 0 || first < nonzero_count(); first += chunk_length) {
    chunks.push_back(
        transpose_entries(*this, first, std::min(chunk_length, nonzero_count() - first)));
  }
  const CsrArrays whole = stack_columns(chunks);
  return transposed_.emplace(TransposedPattern{
      std::make_shared<Pattern>(whole.offsets, whole.indices, outer_size()), whole.values});
}

}  // namespace gpur::sparse
