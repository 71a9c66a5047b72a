#include "sparse/krylov_work_group.h"

#include <algorithm>

#include "array/transfer.h"
#include "blas/work_group.h"
#include "exec/scheduler.h"
#include "runtime/progress.h"

namespace gpur::sparse {
namespace {

// One work-item multiplies a whole row, so the longest row stalls its work-group.
Size estimate_group_step_work(const KrylovWorkspace& workspace, const Pattern& pattern) {
  return workspace.estimate_step_work(pattern.nonzero_count()) +
         pattern.max_row_length() * get_work_group_size(workspace.device());
}

Size count_concurrent_systems(const KrylovWorkspace& workspace) {
  const std::uint64_t scratch_budget =
      std::min<std::uint64_t>(workspace.device().memory().limit_bytes() / 8, 1 << 29);
  return std::clamp<Size>(static_cast<Size>(scratch_budget / workspace.get_scratch_bytes()), 1,
                          workspace.system_count());
}

// The capacity of each of the four vectors in local memory, or 0 if they stay in global memory.
Size choose_local_vector_length(const KrylovWorkspace& workspace) {
  Size length = 128;
  while (length < workspace.vector_stride()) length *= 2;
  const Device& device = workspace.device();
  const Size local_size = get_work_group_size(device);
  const std::uint64_t bytes = get_byte_size(workspace.type(), length + local_size, 4);
  return local_size > 1 && length <= 1024 && bytes < device.info().local_memory ? length : 0;
}

bool is_any_running(const std::vector<int>& reports) {
  for (std::size_t k = 0; k < reports.size(); k += 2) {
    if (static_cast<SolverStatus>(reports[k]) == SolverStatus::running) return true;
  }
  return false;
}

}  // namespace

bool prefers_work_groups(const KrylovWorkspace& workspace, const Pattern& pattern) {
  // The work that one work-group completes during the launch overhead of a whole-device step.
  constexpr Size launch_overhead_work = 1 << 16;
  const Size concurrent_count = count_concurrent_systems(workspace);
  const bool fills_device = concurrent_count >= 2 * Size{workspace.device().info().compute_units};
  return fills_device ||
         estimate_group_step_work(workspace, pattern) <= launch_overhead_work * concurrent_count;
}

void solve_per_work_group(KrylovWorkspace& workspace, const CsrMatrix& a) {
  const Pattern& pattern = *a.pattern;
  const Device& device = workspace.device();
  const Size local_vector_length = choose_local_vector_length(workspace);
  const Size local_size = std::min(get_work_group_size(device),
                                   local_vector_length > 0 ? local_vector_length / 2 : 256);
  const Size concurrent_count = count_concurrent_systems(workspace);
  const KrylovScratch scratch = workspace.allocate_scratch(concurrent_count, 0);
  Kernel& kernel = workspace.get_kernel("run_work_groups", local_size, local_vector_length);

  // A launch cannot be interrupted, and a display driver's watchdog kills one that takes seconds.
  constexpr Size work_per_launch = Size{1} << 26;
  const Size wave_count = ceil_div(concurrent_count, device.info().compute_units);
  const Size max_steps =
      std::clamp<Size>(work_per_launch / wave_count / estimate_group_step_work(workspace, pattern),
                       1, Size{1} << 12);
  const Size values_stride =
      a.values.length() > pattern.nonzero_count() ? pattern.nonzero_count() : 0;

  Progress progress("Solving");
  const bool has_one_batch = workspace.system_count() <= concurrent_count;
  Size step_count = 0;
  for (Size first = 0; first < workspace.system_count(); first += concurrent_count) {
    const Size count = std::min(concurrent_count, workspace.system_count() - first);
    std::vector<int> reports;
    do {
      progress.update(static_cast<double>(has_one_batch ? step_count : first),
                      static_cast<double>(has_one_batch ? 0 : workspace.system_count()));
      step_count += max_steps;
      Arguments arguments = workspace.make_arguments(scratch, first, true);
      arguments.insert(arguments.end(),
                       {evaluate(pattern.starts()).buffer, evaluate(pattern.indices()).buffer,
                        evaluate(a.values).buffer, values_stride, int{!reports.empty()},
                        static_cast<int>(max_steps)});
      kernel.launch(count, local_size, arguments);
      reports = download<int>(scratch.reports.col_range(0, count));
    } while (is_any_running(reports));
    workspace.record_reports(reports);
  }
}

}  // namespace gpur::sparse
