// Split-K: divides k among work-groups, so that a small result still occupies the whole device.
#include <algorithm>

#include "blas/gemm/problem.h"

namespace gpur::blas {
namespace {

// The kernels hold the length of a split in an int.
constexpr Size max_k_per_split = Size{1} << 30;

}  // namespace

void reduce_splits(const GemmProblem& problem, const std::shared_ptr<Buffer>& partial,
                   Size split_count) {
  Device& device = problem.device();
  const MatrixRef& c = problem.c;
  const Size local_size = get_default_local_size(device);
  const Size target_group_count = device.is_cpu() ? 0 : 4 * Size{device.info().compute_units};
  Size group_elements = local_size;
  while (group_elements > 8 && 4 * (local_size / group_elements) < split_count &&
         c.length() < target_group_count * group_elements)
    group_elements /= 2;
  get_typed_kernel(device, c.type, {"blas_common", "split_k_reduce"}, "reduce_splits",
                   {{"LOCAL_SIZE", local_size}})
      .launch(ceil_div(c.length(), group_elements), local_size,
              pack_arguments(c.rows, c.cols, static_cast<int>(split_count), int{problem.fill_mode},
                             make_scalar_argument(problem.alpha, c.type), partial,
                             make_scalar_argument(problem.beta, c.type), c,
                             static_cast<int>(group_elements)));
}

void scale_output(const GemmProblem& problem) {
  GemmProblem scaling = problem;
  scaling.alpha = 0;
  reduce_splits(scaling, nullptr, 0);
}

void launch_gemm_kernel(Kernel& kernel, const GemmProblem& problem, const GemmGrid& grid,
                        const Arguments& extra_arguments) {
  const MatrixRef &a = problem.a, &b = problem.b, &c = problem.c;
  const Size k = problem.k();
  const Size k_per_split =
      std::min(round_up(ceil_div(k, grid.split_count), grid.k_step), max_k_per_split);
  const Size split_count = ceil_div(k, k_per_split);

  const auto launch = [&](Scalar alpha, Scalar beta, const MatrixRef& target) {
    Arguments arguments = pack_arguments(c.rows, c.cols, k, k_per_split, c.length(),
                                         int{problem.fill_mode}, int{a.conjugated != b.conjugated},
                                         int{a.conjugated}, make_scalar_argument(alpha, c.type), a,
                                         b, make_scalar_argument(beta, c.type), target);
    arguments.insert(arguments.end(), extra_arguments.begin(), extra_arguments.end());
    const NDRange group_count{grid.group_count, split_count, grid.repeat_count};
    if (problem.fused_input != nullptr) {
      problem.fused_input->launch(kernel, group_count, grid.local_size, std::move(arguments));
    } else {
      kernel.launch(group_count, grid.local_size, arguments);
    }
  };
  // If the columns of `c` are not contiguous, it is also written through the partial results.
  if (split_count == 1 && (c.row_stride == 1 || c.cols == 1)) {
    launch(problem.alpha, problem.beta, c);
    return;
  }
  const MatrixRef partial =
      MatrixRef::allocate(problem.device(), c.type, c.rows, c.cols * split_count);
  launch(1, 0, partial);
  reduce_splits(problem, partial.buffer, split_count);
}

}  // namespace gpur::blas
