// Selects a tile shape for a problem, and falls back to the next tuning if a kernel fails.
#include <map>
#include <string>
#include <utility>

#include "blas/gemm/plan.h"
#include "blas/gemm/tile_kernel.h"
#include "blas/tuning/first_use.h"
#include "runtime/error.h"

namespace gpur::blas {
namespace {

// The state for one device, element type and set of measured rates.
struct Tiling {
  std::vector<Tuning> tunings;                             // the first is in use
  std::map<std::pair<std::size_t, int>, Kernel*> kernels;  // verified, by shape and variant
};

using DeviceTilings = std::map<std::pair<DType, const TuningResults*>, Tiling>;

std::map<Device*, DeviceTilings>& get_tiling_cache() {
  static std::map<Device*, DeviceTilings> cache;
  return cache;
}

Tiling& get_tiling(Device& device, DType type, const TuningResults& rates) {
  Tiling& tiling = get_tiling_cache()[&device][{type, &rates}];
  if (tiling.tunings.empty()) tiling.tunings = list_tunings(device.info(), type, rates);
  return tiling;
}

Tiling& get_tiling(const GemmProblem& problem) {
  return get_tiling(problem.device(), problem.type(),
                    select_tuning_results(problem, get_dtype_name(problem.type())));
}

void fall_back_to_next_tuning(Tiling& tiling, Device& device, DType type,
                              const std::string& reason) {
  device.add_diagnostic(str_cat("The ", get_dtype_name(type), " product's tuning '",
                                tiling.tunings[0].name, "' failed; falling back to '",
                                tiling.tunings[1].name, "': ", reason.substr(0, 300)));
  tiling.tunings.erase(tiling.tunings.begin());
  tiling.kernels.clear();
}

// Returns false, with nothing written, if the current tuning failed and was dropped.
bool try_launch(Tiling& tiling, GemmProblem problem, const GemmPlan& plan) {
  const Tuning& tuning = tiling.tunings.front();
  ensure_unit_strides(problem, tuning.kernel_kind);
  const TileShape& shape = tuning.shapes[plan.shape_index];
  const GemmVariant variant = select_gemm_variant(problem, tuning.kernel_kind, shape);
  Kernel*& verified = tiling.kernels[{plan.shape_index, variant.index()}];
  const bool is_fused = problem.fused_input != nullptr;
  if (verified != nullptr && !is_fused) {
    launch_tile_kernel(*verified, problem, shape, plan.split_count);
    return true;
  }
  try {
    // A prologue changes no inline PTX, so the self-test of the kernel without it stands for both.
    if (verified == nullptr && !(is_fused && tuning.kernel_kind < GemmKernelKind::async_copy)) {
      verified = &get_verified_tile_kernel({1, {}, {}, 0, problem.c}, tuning, shape, variant);
    }
    launch_tile_kernel(is_fused ? get_tile_kernel(problem, tuning, shape, variant) : *verified,
                       problem, shape, plan.split_count);
    return true;
  } catch (const Error& error) {
    if (tiling.tunings.size() == 1 ||
        !(error.is(error_code::build) || error.is(error_code::driver)))
      throw;
    fall_back_to_next_tuning(tiling, problem.device(), problem.type(), error.what());
    return false;
  }
}

}  // namespace

const Tuning& get_current_tuning(const GemmProblem& problem) {
  return get_tiling(problem).tunings.front();
}

const Tuning& get_current_tuning(Device& device, DType type) {
  return get_tiling(device, type, load_tuning_results(device)).tunings.front();
}

NativeGemmEstimate estimate_native_gemm(const GemmProblem& problem) {
  const Tuning& tuning = get_current_tuning(problem);
  return {plan_gemm(problem, tuning).cycles,
          is_single(problem.type()) && tuning.kernel_kind == GemmKernelKind::tensor_core};
}

bool needs_several_launches(const GemmProblem& problem) {
  const Tuning& tuning = get_current_tuning(problem);
  return risks_watchdog(plan_gemm(problem, tuning), problem, tuning);
}

void clear_tiling_cache(Device& device) { get_tiling_cache().erase(&device); }

void run_tiled_gemm(const GemmProblem& problem) {
  Tiling& tiling = get_tiling(problem);
  const GemmPlan plan = plan_gemm(problem, tiling.tunings.front());
  if (risks_watchdog(plan, problem, tiling.tunings.front())) {
    const Size half = round_up(problem.k() / 2, 32);
    run_tiled_gemm(problem.k_range(0, half));
    run_tiled_gemm(problem.k_range(half, problem.k() - half));
  } else if (!try_launch(tiling, problem, plan)) {
    run_tiled_gemm(problem);
  }
}

}  // namespace gpur::blas
