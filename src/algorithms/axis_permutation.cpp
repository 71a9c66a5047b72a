#include "algorithms/axis_permutation.h"

#include <algorithm>
#include <climits>
#include <numeric>

#include "array/transfer.h"
#include "exec/scheduler.h"

namespace gpur {
namespace {

// An axis of the result, after adjacent ones are collapsed.
struct TiledAxis {
  Size extent, source_stride, target_stride;
  Size tile_extent = 1;
  Size staged_stride = 0;  // in the tile, which is staged in the order of the source

  Size count_tiles() const { return ceil_div(extent, tile_extent); }
};

// The same axes, from the one with adjacent elements in the source or in the target.
using AxisOrder = std::vector<TiledAxis*>;

// How many adjacent elements a tile covers, and the axis that limits them, if any does.
std::pair<Size, TiledAxis*> measure_tile_run(const AxisOrder& order) {
  Size length = 1;
  for (TiledAxis* axis : order) {
    length *= axis->tile_extent;
    if (axis->tile_extent < axis->extent) return {length, axis};
  }
  return {length, nullptr};
}

// Doubles the shorter of a tile's two runs until it has about `capacity` elements, which it
// returns.
Size choose_tile_extents(const AxisOrder& source_order, const AxisOrder& target_order,
                         Size capacity) {
  Size volume = 1;
  const auto resize = [&](TiledAxis& axis, Size tile_extent) {
    volume = volume / axis.tile_extent * tile_extent;
    axis.tile_extent = tile_extent;
  };
  const auto try_grow = [&](TiledAxis* axis) {
    if (axis == nullptr) return false;
    const Size limit = capacity / (volume / axis->tile_extent);
    // A multiple of 8 starts each run on a memory sector.
    const Size tile_extent =
        std::min({2 * axis->tile_extent, axis->extent, limit > 8 ? limit / 8 * 8 : limit});
    if (tile_extent <= axis->tile_extent) return false;
    resize(*axis, tile_extent);
    return true;
  };
  for (bool has_grown = true; has_grown;) {
    auto shorter = measure_tile_run(target_order), longer = measure_tile_run(source_order);
    if (longer.first < shorter.first) std::swap(shorter, longer);
    has_grown = try_grow(shorter.second) || try_grow(longer.second);
  }
  // The last tile of an axis overlaps the previous one, which matters where there are few.
  for (TiledAxis* axis : source_order) {
    if (axis->count_tiles() < 16) resize(*axis, ceil_div(axis->extent, axis->count_tiles()));
  }
  return volume;
}

// Appends the offset of each element of a tile, in `order`, and pads the list to `capacity`.
void append_tile_offsets(const AxisOrder& order, Size TiledAxis::*stride, Size capacity,
                         std::vector<Size>& table) {
  const std::size_t first = table.size();
  table.push_back(0);
  for (const TiledAxis* axis : order) {
    const std::size_t period = table.size() - first;
    for (std::size_t k = 0; k < period * (axis->tile_extent - 1); ++k) {
      table.push_back(table[first + k] + axis->*stride);
    }
  }
  table.resize(first + capacity);
}

// One element of padding after every 2^shift makes `stride` odd, and so free of bank conflicts.
int choose_padding_shift(Size stride) {
  return stride % 2 != 0 ? 30 : std::max(4, floor_log2(stride & -stride));
}

MatrixRef permute_in_tiles(const Array& x, const std::vector<StridedAxis>& strided_axes) {
  Device& device = x.device();
  std::vector<TiledAxis> axes;
  Size target_stride = 1;
  for (const StridedAxis& axis : strided_axes) {
    axes.push_back({axis.extent, axis.stride, target_stride});
    target_stride *= axis.extent;
  }
  AxisOrder target_order(axes.size());
  std::iota(target_order.begin(), target_order.end(), axes.data());
  AxisOrder source_order = target_order;
  std::sort(source_order.begin(), source_order.end(), [](const TiledAxis* a, const TiledAxis* b) {
    return a->source_stride < b->source_stride;
  });

  const Size local_size = get_default_local_size(device);
  const Size per_item = get_element_size(x.type()) > 8 ? 4 : 8, capacity = local_size * per_item;
  const Size volume = choose_tile_extents(source_order, target_order, capacity);
  Size staged_stride = 1, tile_count = 1;
  for (TiledAxis* axis : source_order) {
    axis->staged_stride = std::exchange(staged_stride, staged_stride * axis->tile_extent);
    tile_count *= axis->count_tiles();
  }

  std::vector<Size> table;
  append_tile_offsets(source_order, &TiledAxis::source_stride, capacity, table);
  append_tile_offsets(target_order, &TiledAxis::target_stride, capacity, table);
  append_tile_offsets(target_order, &TiledAxis::staged_stride, capacity, table);
  int grid_rank = 0;
  for (const TiledAxis* axis : target_order) {
    if (axis->count_tiles() == 1) continue;
    table.insert(table.end(), {axis->count_tiles(), axis->tile_extent, axis->extent,
                               axis->source_stride, axis->target_stride});
    ++grid_rank;
  }
  const bool is_long = x.length() > INT_MAX;
  const MatrixRef device_table =
      is_long ? upload(device, DType::index, table)
              : upload(device, DType::integer, std::vector<int>(table.begin(), table.end()));

  MatrixRef result = MatrixRef::allocate(device, x.type(), x.length());
  fuse({x}).launch(x.type(), {"axis_permutation"}, "permute_tiles",
                   {{"LOCAL_SIZE", local_size}, {"PER_ITEM", per_item}, {"LONG_OFFSETS", is_long}},
                   tile_count, local_size,
                   {result.buffer, device_table.buffer, grid_rank, static_cast<int>(volume),
                    choose_padding_shift(axes[0].staged_stride)});
  return result;
}

}  // namespace

Array permute_coalesced(const Array& x, const std::vector<std::size_t>& axes) {
  // Below `min_length` the source stays in the cache, and the tiles' table would cost more.
  constexpr Size min_length = Size{1} << 15;
  const Array lazy = permute_axes(x, axes);
  if (x.device().is_host() || x.length() < min_length ||
      lazy.node()->get_op<op::Gather>() == nullptr)
    return lazy;
  std::vector<Size> strides(axes.size());
  std::transform(axes.begin(), axes.end(), strides.begin(),
                 [&](std::size_t axis) { return x.shape().multiply_extents(0, axis); });
  const std::vector<StridedAxis> collapsed = collapse_axes(lazy.shape(), strides);
  if (compute_footprint({x}, 1).requires_chunks(true)) return lazy;
  return run_with_fallback(
      [&] { return to_array(permute_in_tiles(x, collapsed)).reshape(lazy.shape()); },
      [&] { return lazy; }, [] { return true; });
}

}  // namespace gpur
