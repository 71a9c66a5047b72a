#include "exec/external.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>
#include <numeric>

#include "array/host_array.h"
#include "array/na.h"
#include "array/transfer.h"
#include "exec/memory_budget.h"
#include "graph/cast.h"
#include "primitives/copy.h"
#include "runtime/memory/fallback.h"
#include "runtime/progress.h"

namespace gpur {
namespace {

Region get_full_region(const MatrixSource& source) {
  return {source.layout.rows, 0, 0, source.layout.rows, source.layout.cols};
}

// Splits `region` along the grid of the source.
std::vector<Region> split_into_blocks(const MatrixSource::Layout& layout, const Region& region) {
  const auto get_extent = [](Size first, Size end, Size block) {
    return std::min(end - first, block - first % block);
  };
  std::vector<Region> blocks;
  const Size row_end = region.row + region.rows, col_end = region.col + region.cols;
  for (Size col = region.col, cols = 0; col < col_end; col += cols) {
    cols = get_extent(col, col_end, layout.block_cols);
    for (Size row = region.row; row < row_end; row += blocks.back().rows) {
      blocks.push_back({layout.rows, row, col, get_extent(row, row_end, layout.block_rows), cols});
    }
  }
  return blocks;
}

// Calls `consume` with each block of `region` and its elements, while that returns true.
bool read_blocks(const MatrixSource& source, const Region& region,
                 const std::function<bool(const Region&, const void*)>& consume) {
  const std::vector<Region> blocks = split_into_blocks(source.layout, region);
  Progress progress("Reading");
  for (std::size_t step = 0; step < blocks.size(); ++step) {
    progress.update(static_cast<double>(step), static_cast<double>(blocks.size()));
    const Region& block = blocks[step];
    std::vector<Size> rows(block.rows), cols(block.cols);
    std::iota(rows.begin(), rows.end(), block.row);
    std::iota(cols.begin(), cols.end(), block.col);
    if (!consume(block, source.read(rows, cols).get())) return false;
  }
  return true;
}

// Each returns whether all `count` values have an exact form as DType::int8.
bool narrow_to_bytes(const int* values, std::int8_t* bytes, std::size_t count) {
  unsigned inexact = 0;
  for (std::size_t k = 0; k < count; ++k) {
    const int value = values[k];
    const bool is_na = value == na_integer;
    inexact |= static_cast<unsigned>(!is_na && (value < -max_int8 || value > max_int8));
    bytes[k] = is_na ? na_int8 : static_cast<std::int8_t>(value);
  }
  return inexact == 0;
}

// The bits are compared, since -0 and a NaN other than NA have no such form.
bool narrow_to_bytes(const double* values, std::int8_t* bytes, std::size_t count) {
  for (std::size_t k = 0; k < count; ++k) {
    const double value = values[k];
    const bool is_in_range = std::abs(value) <= max_int8;
    bytes[k] = is_in_range ? static_cast<std::int8_t>(value) : na_int8;
    const bool is_exact = is_in_range ? bit_cast<std::uint64_t>(static_cast<double>(bytes[k])) ==
                                            bit_cast<std::uint64_t>(value)
                                      : is_na_double(value);
    if (!is_exact) return false;
  }
  return true;
}

// upload(), except that it returns false if the type of `target` is DType::int8 and is inexact.
bool try_upload(const void* values, DType values_type, const MatrixRef& target) {
  if (target.type != DType::int8) {
    upload(values, values_type, target);
    return true;
  }
  std::atomic<bool> is_exact = true;
  const auto fill = [&](void* staging, std::size_t first, std::size_t count) {
    auto* const bytes = static_cast<std::int8_t*>(staging);
    if (!(values_type == DType::float64
              ? narrow_to_bytes(static_cast<const double*>(values) + first, bytes, count)
              : narrow_to_bytes(static_cast<const int*>(values) + first, bytes, count))) {
      is_exact = false;
    }
  };
  target.device().staging().write(*target.buffer, target.offset, target.length(), fill);
  return is_exact;
}

bool try_upload_region(const MatrixSource& source, const Region& region, const MatrixRef& target) {
  const MatrixRef matrix = target.reshaped(region.rows, region.cols);
  return read_blocks(source, region, [&](const Region& block, const void* values) {
    const MatrixRef part =
        matrix.block(block.row - region.row, block.col - region.col, block.rows, block.cols);
    if (part.is_contiguous()) return try_upload(values, source.type, part);
    const MatrixRef staged = MatrixRef::allocate(part.device(), part.type, part.rows, part.cols);
    if (!try_upload(values, source.type, staged)) return false;
    copy(staged, part);
    return true;
  });
}

// The distinct rows, or columns, of a submatrix, in the order of their first use.
class IndexSet {
 public:
  explicit IndexSet(Size extent) : slots_(extent, absent) {}

  const std::vector<Size>& get_indices() const { return indices_; }
  Size get_size() const { return static_cast<Size>(indices_.size()); }
  Size get_size_with(Size index) const { return get_size() + (slots_[index] == absent ? 1 : 0); }
  Size get_slot(Size index) const { return slots_[index]; }

  void insert(Size index) {
    if (slots_[index] != absent) return;
    slots_[index] = static_cast<int>(indices_.size());
    indices_.push_back(index);
  }

  void clear() {
    for (const Size index : indices_) slots_[index] = absent;
    indices_.clear();
  }

 private:
  static constexpr int absent = -1;
  std::vector<int> slots_;
  std::vector<Size> indices_;
};

}  // namespace

Array load_matrix(Device& device, const std::shared_ptr<MatrixSource>& source, DType type,
                  bool may_stream) {
  const Region region = get_full_region(*source);
  const auto stream = [&] {
    return make_leaf(device, type, {region.rows, region.cols}, storage::External{source});
  };
  const auto load = [&] {
    for (const DType stored_type : {DType::int8, type}) {
      if (stored_type == DType::int8 && is_complex(type)) continue;
      const std::uint64_t bytes = get_byte_size(stored_type, region.rows, region.cols);
      if (may_stream && exceeds_device_capacity(device, bytes)) break;
      const MatrixRef target = MatrixRef::allocate(device, stored_type, region.rows, region.cols);
      if (try_upload_region(*source, region, target)) return cast(to_array(target), type);
    }
    return stream();
  };
  require_dtype_support(device, type);
  if (device.is_host()) {
    const auto elements = std::make_shared<HostArray>(type, region.rows * region.cols);
    read_source(*source, type, elements->at(0), type);
    return make_host_leaf(device, elements).reshape({region.rows, region.cols});
  }
  return run_with_fallback(load, stream, [&] { return may_stream; });
}

std::optional<Region> find_source_region(const MatrixSource& source, const IndexMap& map,
                                         Size length) {
  const Size parent_rows = source.layout.rows;
  const Size row = map.offset % parent_rows, col = map.offset / parent_rows;
  const bool is_contiguous = map.is_linear() && map.col_stride == 1;
  const bool is_block = (map.is_linear() || map.row_stride == 1) && map.col_stride == parent_rows;
  const Size rows = is_contiguous ? std::min(length, parent_rows) : map.rows;
  if (!(is_contiguous || is_block) || row + rows > parent_rows || length % rows != 0) {
    return std::nullopt;
  }
  return Region{parent_rows, row, col, rows, length / rows};
}

void upload_region(const MatrixSource& source, const Region& region, const MatrixRef& target) {
  try_upload_region(source, region, target);
}

void upload_source(const MatrixSource& source, const MatrixRef& target) {
  upload_region(source, get_full_region(source), target);
}

// Each read is the submatrix that spans a range of `indices`. A range ends before that would exceed
// a block, or be mostly elements that are not requested.
void upload_elements(const MatrixSource& source, const std::vector<Size>& indices,
                     const MatrixRef& target) {
  constexpr Size min_read_length = Size{1} << 16, max_read_amplification = 4;
  const MatrixSource::Layout& layout = source.layout;
  const Size count = static_cast<Size>(indices.size());
  const Size block_length = layout.block_rows * layout.block_cols;
  const std::size_t element_bytes = get_element_size(source.type);
  const Scalar na = encode_na(source.type);
  const auto is_valid = [&](Size index) { return index >= 0 && index < layout.rows * layout.cols; };
  Progress progress("Reading");
  IndexSet rows(layout.rows), cols(layout.cols);
  for (Size first = 0, end = 0; first < count; first = end, rows.clear(), cols.clear()) {
    progress.update(static_cast<double>(first), static_cast<double>(count));
    for (; end < count && end - first < block_length; ++end) {
      if (!is_valid(indices[end])) continue;
      const Size row = indices[end] % layout.rows, col = indices[end] / layout.rows;
      const Size max_length = std::max(min_read_length, max_read_amplification * (end - first));
      if (rows.get_size_with(row) * cols.get_size_with(col) > std::min(max_length, block_length)) {
        break;
      }
      rows.insert(row);
      cols.insert(col);
    }
    const std::shared_ptr<const void> block =
        rows.get_size() > 0 ? source.read(rows.get_indices(), cols.get_indices()) : nullptr;
    const auto find_element = [&](Size index) -> const void* {
      if (!is_valid(index)) return &na;
      const Size slot =
          rows.get_slot(index % layout.rows) + cols.get_slot(index / layout.rows) * rows.get_size();
      return static_cast<const std::byte*>(block.get()) + slot * element_bytes;
    };
    const HostArray values(source.type, end - first);
    for (Size k = first; k < end; ++k) {
      std::memcpy(values.at(k - first), find_element(indices[k]), element_bytes);
    }
    upload(values.at(0), source.type, target.reshaped(count, 1).row_range(first, end - first));
  }
}

void read_source(const MatrixSource& source, DType type, void* values, DType values_type) {
  const HostArray rounded(type, source.layout.block_rows);
  read_blocks(source, get_full_region(source), [&](const Region& block, const void* elements) {
    for (Size col = 0; col < block.cols; ++col) {
      const Size offset = block.get_offset() + col * block.parent_rows;
      convert_on_host(
          static_cast<const std::byte*>(elements) + get_byte_size(source.type, block.rows, col),
          source.type, rounded.at(0), type, block.rows);
      convert_on_host(rounded.at(0), type,
                      static_cast<std::byte*>(values) + get_byte_size(values_type, offset),
                      values_type, block.rows);
    }
    return true;
  });
}

}  // namespace gpur
