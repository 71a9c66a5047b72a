#include "stats/neighbor_filter.h"

#include "blas/gemm/plan.h"
#include "blas/gemm/tile_kernel.h"

namespace gpur {

void NeighborFilter::launch(const EncodedPoints& queries, PointRange query_range,
                            const EncodedPoints& references, PointRange reference_range, Size cols,
                            const CandidateLists& lists) const {
  const auto to_int = [](Size count) { return static_cast<int>(count); };
  const auto launch_tiles = [&](Kernel& kernel, Size tile_rows, Size tile_cols, Size local_size) {
    kernel.launch(
        {ceil_div(query_range.count, tile_rows), ceil_div(reference_range.count, tile_cols)},
        local_size,
        {queries.operand.buffer, queries.operand.rows, to_int(query_range.first),
         to_int(query_range.count), references.operand.buffer, references.operand.rows,
         to_int(reference_range.first), to_int(reference_range.count), to_int(cols),
         references.biases.buffer, lists.thresholds.buffer, lists.counts.buffer,
         lists.positions.buffer, to_int(lists.positions.rows)});
  };
  if (tuning) {
    const blas::TileShape& shape = tuning->shapes.front();
    launch_tiles(blas::get_tile_kernel({1, {}, {}, 0, queries.operand}, *tuning, shape, {}, {},
                                       {"neighbor_candidates", "neighbor_filter"}),
                 shape.rows, shape.cols, shape.local_size());
    return;
  }
  constexpr Size local_size = 128, group_cols = 1024;
  launch_tiles(
      get_typed_kernel(queries.operand.device(), DType::float32,
                       {"neighbor_candidates", "neighbor_filter_mma"}, "neighbor_filter_mma",
                       {{"LOCAL_SIZE", local_size},
                        {"GROUP_COLS", group_cols},
                        {"RESIDENT_STEPS", count_resident_steps(cols)}}),
      2 * local_size, group_cols, local_size);
}

std::vector<NeighborFilter> list_neighbor_filters(Device& device) {
  std::vector<NeighborFilter> filters;
  // The product's tuning reflects GPUR_TUNING, and whether inline PTX has failed.
  if (device.info().compute_capability >= 80 &&
      blas::get_current_tuning(device, DType::float32).kernel_kind >=
          blas::GemmKernelKind::async_copy) {
    filters.emplace_back();
  }
  for (const blas::Tuning& tuning : blas::list_tunings(device.info(), DType::float32)) {
    if (tuning.kernel_kind < blas::GemmKernelKind::async_copy) filters.push_back({tuning});
  }
  return filters;
}

Size count_resident_steps(Size cols) { return cols <= 64 ? ceil_div(cols, 16) : 0; }

}  // namespace gpur
