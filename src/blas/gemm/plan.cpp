#include "blas/gemm/plan.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gpur::blas {
namespace {

// In cycles of one compute unit. The GPU's values are fitted to timings of an H200.
struct Costs {
  double tile_latency, step_latency;  // per work-group, unless other work-groups hide them
  double written_byte;   // of a tile; tripled if no other work-group overlaps the store
  double streamed_byte;  // of a split's operands, which get less cache reuse
  double reduce_launch, reduce_byte;  // of the split-K reduction kernel
};
constexpr Costs gpu_costs{3300, 500, 0.05, 0.004, 13000, 0.03};
constexpr Costs cpu_costs{0, 0, 0.1, 0, 60000, 0.3};

// The time of a square tile on the diagonal of a triangle, as a fraction of a full tile's. The
// tensor cores skip whole blocks, which for complex numbers have half as many rows.
double get_diagonal_fraction(const TileShape& shape, DType type) {
  return std::min(1.0, 0.5 + (is_complex(type) ? 10.0 : 20.0) / shape.rows);
}

// The cost of one problem with one tile shape, as a function of the split count.
class GemmCostModel {
 public:
  GemmCostModel(const GemmProblem& problem, GemmKernelKind kernel_kind, const TileShape& shape)
      : problem_(problem),
        shape_(shape),
        costs_(kernel_kind == GemmKernelKind::cpu_simd ? cpu_costs : gpu_costs),
        compute_units_(problem.device().info().compute_units) {
    const MatrixRef& c = problem.c;
    const Size tiles_m = ceil_div(c.rows, shape.rows), tiles_n = ceil_div(c.cols, shape.cols);
    tile_count_ = problem.fill_mode == FillMode::full
                      ? tiles_m * tiles_n
                      : (tiles_m * tiles_n + std::max(tiles_m, tiles_n)) / 2;
    tile_area_ = kernel_kind == GemmKernelKind::cpu_simd
                     ? to_double(c.length()) / to_double(tiles_m * tiles_n)
                     : shape.rows * shape.cols;
    if (kernel_kind == GemmKernelKind::tensor_core && problem.fill_mode != FillMode::full &&
        shape.rows == shape.cols) {
      mean_fraction_ -=
          (1 - get_diagonal_fraction(shape, c.type)) * to_double(tiles_m) / to_double(tile_count_);
    }
  }

  // The largest split count that gives no compute unit more than `waves` work-groups.
  Size get_max_split_count(Size waves) const { return waves * compute_units_ / tile_count_; }

  double estimate_cycles(Size split_count) const {
    const double groups = to_double(tile_count_ * split_count) / to_double(compute_units_),
                 max_groups = std::ceil(groups);
    // Tiles of unequal cost balance out, except for the last one.
    const double waves = tile_count_ == 1
                             ? max_groups * mean_fraction_
                             : std::clamp(groups * mean_fraction_ + 0.5, 1.0, max_groups);
    const double steps = to_double(ceil_div(ceil_div(problem_.k(), split_count), shape_.k));
    const double padded_k = steps * shape_.k, bytes = to_double(get_element_size(problem_.type()));
    const double element_cycles = padded_k / shape_.macs_per_cycle +
                                  bytes * costs_.written_byte * (1 + 2.0 / shape_.occupancy);
    const double work = (mean_fraction_ < 1 ? waves : max_groups) * tile_area_ * element_cycles;
    const double latency = std::ceil(max_groups / shape_.occupancy) *
                           (costs_.tile_latency + steps * costs_.step_latency);
    if (split_count == 1) return std::hypot(work, latency);
    const double streaming =
        max_groups * padded_k * (shape_.rows + shape_.cols) * costs_.streamed_byte;
    return std::hypot(work + streaming * bytes, latency) + costs_.reduce_launch +
           groups * tile_area_ * bytes * costs_.reduce_byte;
  }

 private:
  template <class Count>
  static double to_double(Count count) {
    return static_cast<double>(count);
  }

  const GemmProblem& problem_;
  const TileShape& shape_;
  const Costs& costs_;
  Size compute_units_, tile_count_;
  double tile_area_, mean_fraction_ = 1;
};

}  // namespace

GemmPlan plan_gemm(const GemmProblem& problem, const Tuning& tuning) {
  // The partial results use no more memory than the larger operand.
  const Size max_split_count = problem.k() / std::min(problem.c.rows, problem.c.cols);
  GemmPlan best{0, 1, std::numeric_limits<double>::infinity()};
  for (std::size_t shape_index = 0; shape_index < tuning.shapes.size(); ++shape_index) {
    const GemmCostModel model(problem, tuning.kernel_kind, tuning.shapes[shape_index]);
    const auto consider = [&](Size split_count) {
      const double cycles = model.estimate_cycles(split_count);
      if (cycles < best.cycles) best = {shape_index, split_count, cycles};
    };
    consider(1);
    for (const Size waves : {1, 2, 3, 4, 6, 8, 16}) {
      const Size split_count = std::min(model.get_max_split_count(waves), max_split_count);
      if (split_count > 1) consider(split_count);
      if (split_count == max_split_count) break;
    }
  }
  return best;
}

// The runtime slices a launch by work-groups, so only the time of one work-group needs a bound. The
// slowest compute units do about one multiply-add per cycle.
bool risks_watchdog(const GemmPlan& plan, const GemmProblem& problem, const Tuning& tuning) {
  constexpr Size max_group_macs = Size{1} << 28;
  if (!problem.device().info().has_watchdog) return false;
  const TileShape& shape = tuning.shapes[plan.shape_index];
  const Size macs_per_k = Size{shape.rows} * shape.cols * (is_complex(problem.type()) ? 4 : 1);
  return problem.k() / plan.split_count > max_group_macs / macs_per_k;
}

}  // namespace gpur::blas
