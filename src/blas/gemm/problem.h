// A GEMM problem as the kernels see it, and the algorithms that compute it. Internal to blas/.
#pragma once

#include "array/typed_kernel.h"
#include "blas/gemm/operands.h"
#include "primitives/fused_input.h"

namespace gpur::blas {

// The part of `c` that is computed. The kernels depend on these values.
enum FillMode : std::int8_t { upper = -1, full = 0, lower = 1 };

// c = alpha a b' + beta c, within `fill_mode`. Since `b` is transposed, both operands have k()
// columns: `a` is m x k and `b` is n x k.
struct GemmProblem {
  Scalar alpha;
  MatrixRef a, b;
  Scalar beta;
  MatrixRef c;
  FillMode fill_mode = FillMode::full;
  // A center to subtract from each row of both operands. The row sums of the centered `a` are then
  // stored in the column that follows `c`. Only run_tiled_gemm() supports this.
  std::shared_ptr<Buffer> centers = nullptr;
  // A contiguous column with a weight for each k index. Only run_tiled_gemm() supports this.
  MatrixRef weights{};
  OperandSet weighted_operands = OperandSet::none;
  // Replaces `fused_operands`, which then have strides but no buffer. With none, it is the
  // epilogue.
  const FusedInput* fused_input = nullptr;
  OperandSet fused_operands = OperandSet::none;

  Device& device() const { return c.device(); }
  DType type() const { return c.type; }
  Size k() const { return a.cols; }
  GemmProblem transposed() const {
    return {alpha, b, a, beta, c.transposed(), static_cast<FillMode>(-fill_mode)};
  }
  // The subproblem for `count` k indices from `first` on. Only the first range applies beta.
  GemmProblem k_range(Size first, Size count) const {
    GemmProblem subproblem = *this;
    subproblem.a = a.col_range(first, count);
    subproblem.b = b.col_range(first, count);
    subproblem.weights.offset += first;
    if (first > 0) subproblem.beta = 1;
    return subproblem;
  }
};

// The launch geometry of a kernel with GEMM_PARAMETERS. k is divided into about `split_count`
// splits, each a multiple of `k_step`, and each split gets `group_count` work-groups.
struct GemmGrid {
  Size group_count, local_size;
  Size split_count = 1, k_step = 1;
  Size repeat_count = 1;  // grid axis 2
};

// get_typed_kernel() for the device, the type and the fused input of `problem`.
inline Kernel& get_gemm_kernel(const GemmProblem& problem, KernelFiles files, const char* name,
                               const Defines& defines) {
  return problem.fused_input != nullptr
             ? problem.fused_input->get_kernel(problem.type(), files, name, defines)
             : get_typed_kernel(problem.device(), problem.type(), files, name, defines);
}

// c = alpha * (the sum of the `split_count` results in `partial`) + beta c
void reduce_splits(const GemmProblem& problem, const std::shared_ptr<Buffer>& partial,
                   Size split_count);

// Launches `kernel` with `extra_arguments` last, and reduces its splits in a fixed order.
void launch_gemm_kernel(Kernel& kernel, const GemmProblem& problem, const GemmGrid& grid,
                        const Arguments& extra_arguments = {});

// The algorithms. Each requires a non-empty `c`.
void scale_output(const GemmProblem& problem);  // c = beta c
void run_gemv(const GemmProblem& problem);      // reads `a` again for each column of c
void run_tiled_gemm(const GemmProblem& problem);

// The cost and precision of run_tiled_gemm().
struct NativeGemmEstimate {
  double cycles;
  bool accumulates_in_double;  // although the elements are floats
};
NativeGemmEstimate estimate_native_gemm(const GemmProblem& problem);

// Whether run_tiled_gemm() divides k among launches, which a fused input does not allow.
bool needs_several_launches(const GemmProblem& problem);

// Makes the next tiled product reload the saved tuning results.
void clear_tiling_cache(Device& device);

// The size of the grid into which blas/gemm/gemm_swizzle.cl folds a triangle of side x side tiles.
constexpr Size count_folded_triangle_tiles(Size side) { return (side + 1) * ceil_div(side, 2); }

}  // namespace gpur::blas
