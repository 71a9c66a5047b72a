#include "batch/launch.h"

#include "graph/ops.h"
#include "runtime/device/device_traits.h"

namespace gpur::batch {
namespace {

// A power of two up to 8, a multiple of 8 up to 40, and otherwise 32.
Size choose_tile_extent(Size extent) {
  if (extent <= 8) return next_power_of_two(extent);
  return extent <= 40 ? round_up(extent, 8) : 32;
}

// A work-group has `sub_group_count` sub-groups, each of which computes a rows x cols tile.
struct TileConfig {
  Size rows, cols, depth, sub_group_size = 0, sub_group_count = 0;
  Kernel* kernel = nullptr;

  Defines make_defines(const MatrixRef& a, const MatrixRef& b) const {
    return {{"ROWS", rows},
            {"COLS", cols},
            {"DEPTH", depth},
            {"SUB_GROUP_SIZE", sub_group_size},
            {"LOCAL_SIZE", sub_group_size * sub_group_count},
            {"A_ALONG_DEPTH", a.row_stride != 1},
            {"B_ALONG_DEPTH", b.row_stride == 1}};
  }
};

// For GPUs with full-rate fp64 tensor cores. A warp needs the accumulators of at least two
// instructions; see blas/gemm/gemm_ptx.cl.
TileConfig choose_tensor_core_config(const MatrixRef& a, const MatrixRef& b, TileConfig config) {
  const int capability = a.device().info().compute_capability;
  const DeviceTraits traits = get_device_traits(a.device().info());
  if (!traits.has_fp64_tensor_cores || std::min(config.rows, config.cols) < 16 || config.depth < 4)
    return config;
  config.sub_group_size = 32;
  config.sub_group_count = 4;
  const bool ends_in_half_step = config.depth == 16 && (a.cols - 1) % 16 < 8;
  if (ends_in_half_step && is_double(a.type)) config.depth = 8;

  const auto max_pack = static_cast<Size>(16 / get_element_size(a.type));
  const auto divides = [&](Size pack) {
    return a.rows % pack + a.cols % pack + config.rows % (8 * pack) + config.depth % (4 * pack) ==
           0;
  };
  Size pack = b.row_stride == 1 ? max_pack : 1;
  while (!divides(pack)) pack /= 2;

  // One warp for a whole member of doubles would leave too few loads in flight.
  const bool is_small = get_byte_size(a.type, a.cols, a.rows + b.cols) <= std::uint64_t{256} * 1024;
  const bool is_streamed = capability >= 90 && pack == max_pack && is_small && is_double(a.type);
  if (is_streamed && b.cols == 32) config.cols = 16;
  // Slower memory, as on an H100, is saturated without prefetching, unless many warps share a
  // member.
  const bool saturates_memory = traits.saturates_without_prefetch && a.rows <= 64;
  const bool prefetches = is_streamed && !saturates_memory;
  Defines defines = config.make_defines(a, b);
  defines.insert(defines.end(), {{"PACK", pack}, {"PREFETCHES", prefetches}});
  config.kernel = try_build_warp_kernel(a, {"batch", "batch_matmul"}, "matmul", defines);
  return config;
}

// `kernel` is null on a CPU, or if the device's work-groups are too small.
TileConfig choose_tile_config(const MatrixRef& a, const MatrixRef& b) {
  constexpr Size max_local_bytes = Size{24} * 1024;
  Device& device = a.device();
  const Size rows = choose_tile_extent(a.rows), cols = choose_tile_extent(b.cols);
  TileConfig config{rows, cols, std::clamp<Size>(next_power_of_two(a.cols), 2, 16)};
  if (device.is_cpu()) return config;
  if (const TileConfig tensor_core = choose_tensor_core_config(a, b, config);
      tensor_core.kernel != nullptr)
    return tensor_core;

  const Size lane_rows = cols <= 4 ? rows : std::min<Size>(rows, 8);
  config.sub_group_size = lane_rows * (rows <= 4 && cols > 4 ? cols : ceil_div(cols, 4));
  if (config.sub_group_size > get_default_local_size(device)) return config;
  // A work-item stages at most about 16 elements at a time.
  config.depth =
      std::min(config.depth,
               std::max<Size>(4, next_power_of_two(16 * config.sub_group_size / (rows + cols))));
  const auto staged_bytes =
      static_cast<Size>(get_byte_size(a.type, config.depth, (rows | 1) + (cols | 1)));
  const Size local_size = std::min<Size>(128, get_default_local_size(device));
  config.sub_group_count = std::max<Size>(
      1, std::min(local_size / config.sub_group_size, max_local_bytes / staged_bytes));
  Defines defines = config.make_defines(a, b);
  defines.emplace_back("LANE_ROWS", lane_rows);
  config.kernel = &get_typed_kernel(device, a.type, {"batch", "batch_matmul"}, "matmul", defines);
  return config;
}

// Whether a dense GEMM for each member is faster despite its launches: for large members, and for a
// few with a long inner dimension, where it uses split-K.
bool should_multiply_sequentially(const MatrixRef& a, const MatrixRef& b, Size batch_size) {
  const Size rows = a.rows, cols = b.cols, depth = a.cols;
  const bool addressable =
      is_addressable(rows, depth) && is_addressable(depth, cols) && is_addressable(rows, cols);
  if (!addressable) return true;
  const Device& device = a.device();
  const Size work = rows * cols * depth;
  if (device.is_cpu())
    return work >= Size{1} << (batch_size < device.info().compute_units ? 18 : 23);
  return work >= Size{1} << 26 || depth > 256 * std::max<Size>(batch_size, 2);
}

}  // namespace

Array matmul(const Batch& a, const Batch& b) {
  Device& device = a.first.device();
  const Size batch_size = broadcast_batch_size(a, b);
  const Size rows = a.first.rows, cols = b.first.cols, depth = a.first.cols;
  const Batch c = Batch::allocate(a.first, rows, cols, batch_size);
  if (c.stride * batch_size == 0 || depth == 0) {
    return make_constant(device, a.first.type, 0, c.stride * batch_size);
  }
  if (a.batch_size == 1 && b.first.is_contiguous() && std::min(rows, depth) > 64) {
    matmul_into(a.first, b.first.reshaped(depth, cols * batch_size),
                c.first.reshaped(rows, cols * batch_size));
  } else if (should_multiply_sequentially(a.first, b.first, batch_size)) {
    for (Size k = 0; k < batch_size; ++k)
      matmul_into(a.get_matrix(k), b.get_matrix(k), c.get_matrix(k));
  } else {
    const Arguments arguments =
        pack_arguments(batch_size, static_cast<int>(rows), static_cast<int>(cols),
                       static_cast<int>(depth), a, b, c.first.buffer);
    const TileConfig config = choose_tile_config(a.first, b.first);
    const Size tile_count =
        config.kernel ? batch_size * ceil_div(rows, config.rows) * ceil_div(cols, config.cols) : 0;
    if (tile_count > 0 && tile_count < Size{1} << 31) {
      config.kernel->launch(ceil_div(tile_count, config.sub_group_count),
                            config.sub_group_size * config.sub_group_count, arguments);
    } else {
      launch_per_work_group(BatchOp::matmul, a.first, batch_size, 0, arguments);
    }
  }
  return c.to_array();
}

}  // namespace gpur::batch
