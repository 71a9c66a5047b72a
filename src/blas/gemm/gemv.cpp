// The product of a matrix, stored or fused, and a few vectors.
#include <algorithm>
#include <cstdlib>

#include "blas/gemm/fused_gemm.h"
#include "blas/gemm/problem.h"

namespace gpur {
namespace blas {
namespace {

// What the kernel needs to know of `a` besides its extents.
struct GemvOperand {
  bool is_k_major;
  bool is_transposed = false;        // from the fused input
  Size first_k = 0, input_rows = 0;  // of the fused input
};

// How a work-group divides its work; see gemv.cl.
struct GemvShape {
  Size local_size, item_rows, k_unroll;
  Size min_local_size_m;  // of a column-major matrix
};

// The rows of a work-item share its loads of `b`, and of the columns of a generated `a`. They take
// so many registers that smaller work-groups fill a compute unit better.
GemvShape choose_gemv_shape(const GemmProblem& problem) {
  if (problem.device().is_cpu()) return {1, 1024, 1, 1};
  const FusedInput* const input = problem.fused_input;
  const Size local_size = get_default_local_size(problem.device());
  const Size k_unroll = input != nullptr ? std::min(input->elements_in_flight(), 4) : 4;
  const Size small_size = std::min<Size>(local_size, 128);
  if (input != nullptr && input->is_generated())
    return {small_size, 4, std::min<Size>(k_unroll, 2), small_size};
  return input != nullptr && problem.c.cols > 2 ? GemvShape{small_size, 4, k_unroll, 8}
                                                : GemvShape{local_size, 2, k_unroll, 8};
}

// The extent of a GPU work-group along m. Its remaining factor divides k among the work-items.
Size choose_local_size_m(const GemvShape& shape, Size rows, Size k, bool k_major,
                         Size target_group_count) {
  Size local_size_m = shape.local_size;
  const auto get_local_size_k = [&] { return shape.local_size / local_size_m; };
  while (local_size_m > 1 && local_size_m * shape.item_rows >= 2 * rows) local_size_m /= 2;
  if (k_major) {
    // Adjacent work-items read along one row, and get four or more elements each if k allows.
    while (local_size_m > 1 && get_local_size_k() * (get_local_size_k() < 8 ? 2 : 8) <= k)
      local_size_m /= 2;
  } else {
    // Adjacent work-items read along one column, in segments that shrink only to add work-groups.
    while (local_size_m > shape.min_local_size_m && get_local_size_k() * 8 <= k &&
           rows < target_group_count * local_size_m * shape.item_rows) {
      local_size_m /= 2;
    }
  }
  return local_size_m;
}

void launch_gemv(const GemmProblem& problem, const GemvOperand& operand) {
  Device& device = problem.device();
  const MatrixRef& a = problem.a;
  const FusedInput* const input = problem.fused_input;
  const bool is_cpu = device.is_cpu();
  const Size repeat_count = input != nullptr ? 1 : problem.c.cols;
  const Size target_group_count =
      ceil_div((is_cpu ? 4 : 32) * Size{device.info().compute_units}, repeat_count);
  const GemvShape shape = choose_gemv_shape(problem);
  const Size local_size = shape.local_size, item_rows = shape.item_rows;
  const Size local_size_m =
      choose_local_size_m(shape, a.rows, a.cols, operand.is_k_major, target_group_count);

  GemmGrid grid{ceil_div(a.rows, local_size_m * item_rows), local_size};
  grid.repeat_count = repeat_count;
  grid.k_step = 4 * local_size / local_size_m;
  if (4 * grid.group_count < target_group_count) {
    // A split must save more than the cost of the reduction's launch.
    const Size min_k_per_split =
        is_cpu ? ceil_div(1 << 16, std::min(a.rows, item_rows)) : 4 * grid.k_step;
    const Size max_split_count = a.cols / min_k_per_split;
    if (max_split_count > 2)
      grid.split_count = std::min(target_group_count / grid.group_count, max_split_count);
  }
  const Defines defines = {{"LOCAL_SIZE", local_size},
                           {"ITEM_ROWS", item_rows},
                           {"COLS", problem.c.cols / repeat_count},
                           {"K_UNROLL", shape.k_unroll},
                           {"FUSED", input != nullptr},
                           {"TRANSPOSED", operand.is_transposed}};
  Arguments arguments = pack_arguments(static_cast<int>(local_size_m), int{operand.is_k_major});
  if (input != nullptr) arguments.insert(arguments.end(), {operand.first_k, operand.input_rows});
  launch_gemm_kernel(get_gemm_kernel(problem, {"blas_common", "gemv"}, "gemv", defines), problem,
                     grid, arguments);
}

}  // namespace

void run_gemv(const GemmProblem& problem) {
  const MatrixRef& a = problem.a;
  launch_gemv(problem,
              {a.rows == 1 || (a.cols > 1 && std::abs(a.col_stride) < std::abs(a.row_stride))});
}

}  // namespace blas

void multiply_fused_operand(const FusedInput& input, bool is_transposed, const MatrixRef& b,
                            const MatrixRef& c) {
  const Size m = c.rows, k = b.rows;
  // An input that is never stored has no limit on its size, and a launch cannot be interrupted.
  const Size max_length = Size{1} << (c.device().is_cpu() ? 28 : 32);
  const Size max_k = std::max<Size>(max_length / m, 1);
  const bool is_k_major = m == 1 || (is_transposed && k > 1 && !input.is_generated());
  blas::GemmProblem problem{1, {nullptr, c.type, m, k}, b.transposed(), 0, c};
  problem.fused_input = &input;
  problem.fused_operands = OperandSet::left;
  for (Size first_k = 0; first_k < k; first_k += max_k) {
    blas::launch_gemv(problem.k_range(first_k, std::min(max_k, k - first_k)),
                      {is_k_major, is_transposed, first_k, is_transposed ? k : m});
  }
}

}  // namespace gpur
