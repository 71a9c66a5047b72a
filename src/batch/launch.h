// Selects and launches the batch kernels.
#pragma once

#include "array/typed_kernel.h"
#include "batch/batch.h"

namespace gpur::batch {

enum class BatchOp : std::uint8_t { matmul, solve, invert, determinant, cholesky, triangular };

// The four parameters that BATCH_PARAMETERS(name) declares.
void append_argument(Arguments& arguments, const Batch& batch);

inline Size broadcast_batch_size(const Batch& a, const Batch& b) {
  return a.batch_size == 1 ? b.batch_size : a.batch_size;
}

// Whether the kernels' 32-bit indices can address a member of this shape.
constexpr bool is_addressable(Size rows, Size cols) { return rows * cols < Size{1} << 30; }

constexpr Size next_power_of_two(Size minimum) { return Size{1} << ceil_log2(minimum); }

// A kernel with inline PTX, or null; see try_build_ptx_kernel().
Kernel* try_build_warp_kernel(const MatrixRef& prototype, KernelFiles files, const char* name,
                              Defines defines);

// Solves tiny systems with one right-hand side, one for each work-item. Returns false and launches
// nothing for other systems, on a CPU, or if the batch is too small to fill the device.
bool try_launch_per_work_item(const MatrixRef& a, Size batch_size, Size rhs_count,
                              const Arguments& arguments);

// Runs `operation` in registers, on members with the shape of the square `a`. Returns false and
// launches nothing if they are too large for that, or on a CPU.
bool try_launch_per_sub_group(BatchOp operation, const MatrixRef& a, Size batch_size,
                              Size rhs_count, const Arguments& arguments);

// Runs `operation` with one work-group for each member. Each work-group gets a workspace of
// `workspace_length` elements, if that is positive.
void launch_per_work_group(BatchOp operation, const MatrixRef& a, Size batch_size,
                           Size workspace_length, Arguments arguments);

}  // namespace gpur::batch
