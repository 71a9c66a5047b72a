#include "batch/launch.h"

#include <array>

#include "array/ptx_kernel.h"

namespace gpur::batch {
namespace {

constexpr std::array kernel_names{
    "matmul", "solve", "invert", "compute_determinant", "factor_cholesky", "solve_triangular"};

const char* get_kernel_name(BatchOp operation) {
  return kernel_names.at(static_cast<std::size_t>(operation));
}

bool is_elimination(BatchOp operation) {
  return operation >= BatchOp::solve && operation <= BatchOp::determinant;
}

Defines make_operation_defines(BatchOp operation, Size local_size) {
  const auto to_value = [](BatchOp enumerator) { return static_cast<Size>(enumerator); };
  return {{"OPERATION", to_value(operation)},
          {"MATMUL", to_value(BatchOp::matmul)},
          {"SOLVE", to_value(BatchOp::solve)},
          {"INVERT", to_value(BatchOp::invert)},
          {"DETERMINANT", to_value(BatchOp::determinant)},
          {"CHOLESKY", to_value(BatchOp::cholesky)},
          {"TRIANGULAR", to_value(BatchOp::triangular)},
          {"LOCAL_SIZE", local_size}};
}

// Programs are built for only a few orders.
Size round_up_order(Size n) { return n <= 4 ? 4 : round_up(n, n <= 48 ? 8 : 16); }

}  // namespace

void append_argument(Arguments& arguments, const Batch& batch) {
  const MatrixRef& first = batch.first;
  arguments.insert(arguments.end(),
                   {first.buffer, batch.batch_size == 1 ? Size{0} : batch.stride,
                    static_cast<int>(first.row_stride), static_cast<int>(first.col_stride)});
}

Kernel* try_build_warp_kernel(const MatrixRef& prototype, KernelFiles files, const char* name,
                              Defines defines) {
  Device& device = prototype.device();
  return try_build_ptx_kernel(device, "batches", [&]() -> Kernel& {
    defines.emplace_back("COMPUTE_CAPABILITY", device.info().compute_capability);
    return get_typed_kernel(device, prototype.type, files, name, defines);
  });
}

bool try_launch_per_work_item(const MatrixRef& a, Size batch_size, Size rhs_count,
                              const Arguments& arguments) {
  Device& device = a.device();
  const Size local_size = std::min<Size>(64, get_default_local_size(device));
  const bool fills_device = batch_size >= 32 * Size{device.info().compute_units};
  if (device.is_cpu() || a.rows > 8 || rhs_count != 1 || !fills_device) return false;
  get_typed_kernel(device, a.type, {"batch", "batch_work_item"}, "solve",
                   {{"LOCAL_SIZE", local_size}, {"ORDER", a.rows}})
      .launch(ceil_div(batch_size, local_size), local_size, arguments);
  return true;
}

bool try_launch_per_sub_group(BatchOp operation, const MatrixRef& a, Size batch_size,
                              Size rhs_count, const Arguments& arguments) {
  constexpr Size local_size = 64;
  Device& device = a.device();
  if (device.is_cpu() || a.rows > local_size || get_default_local_size(device) < local_size)
    return false;
  const Size order = round_up_order(a.rows), lane_count = next_power_of_two(order);
  const Size rhs_block_width = rhs_count <= 4 ? 4 : std::clamp<Size>(lane_count, 8, 16),
             members_per_group = local_size / lane_count;
  const Size local_element_count =
      members_per_group * (order * (order + 1) + 3 * std::max(lane_count, rhs_block_width) + 4);
  if (get_byte_size(a.type, local_element_count) > device.info().local_memory) return false;

  Defines defines = make_operation_defines(operation, local_size);
  defines.insert(defines.end(),
                 {{"ORDER", order}, {"LANES", lane_count}, {"RHS_BLOCK_WIDTH", rhs_block_width}});
  const KernelFiles files = {
      "batch", "batch_sub_group",
      is_elimination(operation) ? "batch_sub_group_lu" : "batch_sub_group_triangular"};
  Kernel* kernel = try_build_warp_kernel(a, files, get_kernel_name(operation), defines);
  if (kernel == nullptr)
    kernel = &get_typed_kernel(device, a.type, files, get_kernel_name(operation), defines);
  kernel->launch(ceil_div(batch_size, members_per_group), local_size, arguments);
  return true;
}

void launch_per_work_group(BatchOp operation, const MatrixRef& a, Size batch_size,
                           Size workspace_length, Arguments arguments) {
  Device& device = a.device();
  const Size compute_unit_count = std::max(device.info().compute_units, 1);
  // Small work-groups keep more members in flight, but an elimination needs a work-item for each
  // row.
  const Size default_size = is_elimination(operation) ? 128 : 64;
  const Size preferred_size =
      a.rows > 128 || batch_size < 2 * compute_unit_count ? 256 : default_size;
  const bool is_sequential = device.is_cpu() || get_default_local_size(device) < 16;
  const Size local_size =
      is_sequential ? 1 : std::min(preferred_size, get_default_local_size(device));

  // With a workspace, launch only enough work-groups to fill the device a few times.
  Size max_group_count =
      workspace_length > 0 || is_sequential ? 16 * compute_unit_count : batch_size;
  constexpr Size max_workspace_length = Size{1} << 27;
  if (workspace_length > 0)
    max_group_count = std::min(
        max_group_count, std::max(compute_unit_count, max_workspace_length / workspace_length));
  const Size members_per_group = ceil_div(batch_size, max_group_count),
             group_count = ceil_div(batch_size, members_per_group);
  arguments.emplace_back(static_cast<int>(members_per_group));
  if (workspace_length > 0)
    arguments.emplace_back(
        MatrixRef::allocate(device, a.type, workspace_length, group_count).buffer);
  const KernelFiles files = {
      "batch", "batch_work_group",
      is_elimination(operation) ? "batch_work_group_lu" : "batch_work_group_triangular"};
  get_typed_kernel(device, a.type, files, get_kernel_name(operation),
                   make_operation_defines(operation, local_size))
      .launch(group_count, local_size, arguments);
}

}  // namespace gpur::batch
