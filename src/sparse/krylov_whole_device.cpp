#include "sparse/krylov_whole_device.h"

#include <algorithm>
#include <memory>

#include "array/transfer.h"
#include "blas/work_group.h"
#include "runtime/progress.h"
#include "runtime/transfer/async_read.h"

namespace gpur::sparse {
namespace {

// As in sparse/krylov_drivers.cl.
enum class Phase : std::uint8_t { first, second, last, measure, initialize, normalize, finalize };

// A poll costs the device a few microseconds, and up to two intervals of steps are wasted.
Size choose_poll_interval(Size step_work) { return std::clamp<Size>((1 << 26) / step_work, 1, 8); }

// The host reads each status only after it has enqueued more steps, so the device never idles.
// Steps after termination change nothing.
void iterate_until_done(const MatrixRef& states, Size poll_interval,
                        const std::function<void()>& enqueue_step) {
  std::unique_ptr<AsyncIntRead> previous;
  Progress progress("Iterating");
  for (Size step_count = 0;;) {
    const Size next_poll = step_count + std::min(poll_interval, 2 + step_count / 8);
    for (; step_count < next_poll; ++step_count) enqueue_step();
    auto latest = std::make_unique<AsyncIntRead>(*states.buffer);
    if (previous && static_cast<SolverStatus>(previous->get()) != SolverStatus::running) return;
    previous = std::move(latest);
    progress.update(static_cast<double>(step_count), 0);
  }
}

}  // namespace

void solve_on_whole_device(KrylovWorkspace& workspace, const LinearOperator& apply,
                           std::optional<Size> product_work) {
  Device& device = workspace.device();
  const Size n = workspace.matrix_size(), local_size = get_work_group_size(device);
  // On a GPU, the registers of a compute unit limit its resident work-groups.
  const Size groups_per_unit = local_size == 1 ? 16 : workspace.is_cg() ? 4 : 2;
  const Size max_group_count = groups_per_unit * Size{device.info().compute_units};
  const Size elements_per_group =
      round_up(ceil_div(n, max_group_count), local_size == 1 ? 4096 : local_size);
  const Size group_count = ceil_div(n, elements_per_group);
  const Size poll_interval =
      product_work ? choose_poll_interval(workspace.estimate_step_work(*product_work)) : 1;
  const KrylovScratch scratch = workspace.allocate_scratch(1, group_count);
  const MatrixRef sums = MatrixRef::allocate(device, workspace.type(), 4 * group_count, 2);
  const MatrixRef p = scratch.vectors.block(0, 1, n, 1), output = scratch.vectors.block(0, 3, n, 1);
  Kernel& kernel = workspace.get_kernel("run_phase", local_size, 0);
  // The scalar updates of GMRES write to global memory, so only one work-group may run them.
  const bool updates_separately = !workspace.is_cg() && group_count > 1;

  std::optional<Progress> progress;
  if (workspace.system_count() > 1) progress.emplace("Solving");
  for (Size system = 0; system < workspace.system_count(); ++system) {
    if (progress)
      progress->update(static_cast<double>(system), static_cast<double>(workspace.system_count()));
    const Arguments full_arguments = workspace.make_arguments(scratch, system, true);
    const Arguments step_arguments = workspace.make_arguments(scratch, system, false);
    MatrixRef q = output;
    int parity = 0;
    const auto launch = [&](Phase phase, bool updates, bool sweeps) {
      Arguments arguments = phase > Phase::last ? full_arguments : step_arguments;
      arguments.insert(
          arguments.end(),
          {q.buffer, q.offset, sums.buffer, static_cast<int>(group_count), elements_per_group,
           static_cast<int>(phase), int{updates}, int{sweeps}, parity});
      kernel.launch(sweeps ? group_count : 1, local_size, arguments);
      parity = 1 - parity;
    };
    launch(Phase::measure, false, true);
    launch(Phase::initialize, true, true);
    launch(Phase::normalize, true, false);
    iterate_until_done(scratch.states, poll_interval, [&] {
      q = apply(system, p, output);
      launch(Phase::first, false, true);
      for (const Phase phase : {Phase::second, Phase::last}) {
        if (updates_separately) launch(phase, true, false);
        launch(phase, !updates_separately, true);
      }
    });
    launch(Phase::finalize, false, true);
    workspace.record_reports(download<int>(scratch.reports));
  }
}

}  // namespace gpur::sparse
