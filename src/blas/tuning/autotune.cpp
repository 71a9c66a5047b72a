#include "blas/tuning/autotune.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "array/transfer.h"
#include "blas/gemm/gemm.h"
#include "blas/gemm/tile_kernel.h"
#include "blas/int8/int8_configs.h"
#include "blas/int8/int8_dispatch.h"
#include "blas/tuning/timing.h"
#include "blas/tuning/tuning_cache.h"
#include "primitives/copy.h"
#include "primitives/random.h"
#include "runtime/error.h"
#include "runtime/progress.h"
#include "runtime/string_utils.h"

namespace gpur {
namespace {

using namespace blas;

// Long enough to hide a launch, and short enough for a GPU that drives a display.
constexpr double trial_seconds = 0.008;

// Uniform on (-1, 1) in each component. On regular data a GPU draws less power, and runs faster.
MatrixRef make_random_matrix(Device& device, DType type, Size rows, Size cols,
                             std::uint32_t stream) {
  const Size component_count = is_complex(type) ? 2 : 1;
  MatrixRef x = generate_random(device, to_real_dtype(type), component_count * rows * cols,
                                {false, -1, 2}, {{}, {stream, 0}});
  x.type = type;
  x.offset /= component_count;
  return x.reshaped(rows, cols);
}

GemmProblem make_random_problem(Device& device, DType type, Size matrix_size) {
  return {1, make_random_matrix(device, type, matrix_size, matrix_size, 1),
          make_random_matrix(device, type, matrix_size, matrix_size, 2).transposed(), 0,
          MatrixRef::allocate(device, type, matrix_size, matrix_size)};
}

// A random problem for which `run` takes about trial_seconds, or as large as memory allows.
GemmProblem make_trial_problem(Device& device, DType type,
                               const std::function<void(const GemmProblem&)>& run) {
  const std::uint64_t max_bytes =
      std::min(device.memory().limit_bytes() / 12, device.info().max_allocation);
  for (Size matrix_size = 256;;) {
    GemmProblem problem = make_random_problem(device, type, matrix_size);
    matrix_size = round_up(matrix_size * 7 / 5, 256);
    if (measure_seconds(device, [&] { run(problem); }) > trial_seconds ||
        get_byte_size(type, matrix_size, matrix_size) > max_bytes) {
      return problem;
    }
  }
}

// Freivalds's test: c v must be a (b' v), to within rounding.
bool verify_result(const GemmProblem& problem) {
  const DType type = problem.type();
  const MatrixRef v = make_random_matrix(problem.device(), type, problem.c.cols, 1, 3);
  const MatrixRef residual = gpur::matmul(problem.c, v);
  gemm(-1, problem.a, gpur::matmul(problem.b.transposed(), v), 1, residual);
  std::vector<double> components(residual.length() * (is_complex(type) ? 2 : 1));
  download(residual, components.data(), to_host_dtype(type));
  const double tolerance = std::ldexp(std::pow(problem.k(), 1.5), is_single(type) ? -21 : -50);
  return std::all_of(components.begin(), components.end(),
                     [&](double x) { return std::abs(x) <= tolerance; });
}

class Tuner {
 public:
  Tuner(Device& device, const std::function<void(const TuningTrial&)>& report)
      : device_(device), report_(report), rates_(load_tuning_results(device)) {}

  // Selects the best tuning by its first shape, then times its other shapes and the extra ones.
  void tune_tiles(DType type) {
    erase_rates(str_cat(get_dtype_name(type), ", "));
    const GemmProblem problem = make_trial_problem(device_, type, run_tiled_gemm);
    const std::vector<Tuning> rows = list_tunings(device_.info(), type);
    const Tuning* best = nullptr;
    Result fastest;
    for (const Tuning& row : rows) {
      if (rows[0].kernel_kind == GemmKernelKind::cpu_simd &&
          row.kernel_kind != GemmKernelKind::cpu_simd)
        continue;
      const Result result = try_shape(problem, row, row.shapes[0]);
      if (!is_clearly_faster(result, fastest)) continue;
      best = &row;
      fastest = result;
    }
    if (best == nullptr) return;
    select_result(fastest);
    for (std::size_t index = 1; index < best->shapes.size(); ++index) {
      const Result result = try_shape(problem, *best, best->shapes[index]);
      select_result(result);
      if (result.seconds < fastest.seconds) fastest = result;
    }
    Result fastest_overall = fastest;
    for (const TileShape& shape : list_extra_tile_shapes(*best, device_.info(), type)) {
      const Result result = try_shape(problem, *best, shape);
      if (is_clearly_faster(result, fastest_overall)) fastest_overall = result;
    }
    select_result(fastest_overall);
  }

  // Selects the best int8 configuration, then derives the bandwidth of the Ozaki scheme's other
  // kernels from the time of the whole scheme.
  void tune_int8(DType type) {
    erase_rates("int8");
    Int8KernelConfig best{};
    Result fastest;
    std::optional<GemmProblem> problem;
    for (Int8KernelConfig config : list_int8_configs(device_.info())) {
      const Result result =
          run_trial("int8", config.name, make_tuning_key(config), [&](TuningTrial& trial) {
            if (!passes_self_test(device_, type, config)) return reject_trial(trial);
            const auto run = [&](const GemmProblem& bytes) { launch_int8_trial(bytes, config); };
            if (!problem) problem = make_trial_problem(device_, type, run);
            const double seconds =
                time_trial(trial, *problem, trial_plane_count, [&] { run(*problem); });
            config.macs_per_cycle = fit_int8_rate(*problem, config, seconds);
            return Result{seconds, config.macs_per_cycle};
          });
      if (!is_clearly_faster(result, fastest)) continue;
      best = config;
      fastest = result;
    }
    if (!problem || fastest.rate == 0) return;
    const Result scheme =
        run_trial(get_dtype_name(type), str_cat("int8 scheme, ", best.name), int8_bandwidth_key,
                  [&](TuningTrial& trial) {
                    best.bytes_per_cycle = 1;
                    fill(problem->c, 0);
                    const double seconds =
                        time_trial(trial, *problem, 1, [&] { force_int8_gemm(*problem, best); });
                    if (!verify_result(*problem)) return reject_trial(trial);
                    const Int8Statistics& last = get_int8_statistics();
                    return Result{seconds, fit_int8_bandwidth(*problem, best, last.modulus_count,
                                                              last.blocking, seconds)};
                  });
    if (scheme.rate == 0) return;
    select_result(fastest);
    select_result(scheme);
  }

  const TuningResults& rates() const { return rates_; }
  const std::vector<TuningTrial>& trials() const { return trials_; }

 private:
  struct Result {
    double seconds = std::numeric_limits<double>::infinity(), rate = 0;
    std::string name = {};
    std::size_t trial = 0;
  };

  static bool is_clearly_faster(const Result& a, const Result& b) {
    return a.seconds * min_speedup < b.seconds;
  }

  static Result reject_trial(TuningTrial& trial) {
    trial.ops_per_second = 0;
    trial.error_message = "the result was incorrect";
    return {};
  }

  void erase_rates(const std::string& prefix) {
    for (auto entry = rates_.begin(); entry != rates_.end();) {
      entry = starts_with(entry->first, prefix) ? rates_.erase(entry) : std::next(entry);
    }
  }

  void select_result(const Result& result) {
    if (result.rate == 0) return;
    rates_[result.name] = result.rate;
    trials_[result.trial].selected = true;
  }

  double time_trial(TuningTrial& trial, const GemmProblem& problem, int count,
                    const std::function<void()>& run) {
    const double seconds = measure_seconds(device_, run);
    trial.matrix_size = problem.k();
    trial.ops_per_second =
        (is_complex(problem.type()) ? 8 : 2) * count * std::pow(trial.matrix_size, 3) / seconds;
    return seconds;
  }

  // A candidate that fails to build or launch is skipped.
  Result run_trial(const std::string& type, const std::string& candidate, const std::string& name,
                   const std::function<Result(TuningTrial&)>& measure) {
    TuningTrial trial;
    trial.type = type;
    trial.candidate = candidate;
    Result result;
    try {
      result = measure(trial);
    } catch (const Error& error) {
      if (!error.is(error_code::build) && !error.is(error_code::driver)) throw;
      const std::string message = error.what();
      trial.ops_per_second = 0;
      trial.error_message = message.substr(0, message.find('\n'));
    }
    result.name = name;
    result.trial = trials_.size();
    trials_.push_back(trial);
    report_(trial);
    progress_.update(static_cast<double>(trials_.size()), 0);
    return result;
  }

  Result try_shape(const GemmProblem& problem, const Tuning& row, const TileShape& shape) {
    const DType type = problem.type();
    const std::string name = make_tuning_key(type, row, shape);
    return run_trial(
        get_dtype_name(type), name.substr(name.find(' ') + 1), name, [&](TuningTrial& trial) {
          const GemmVariant variant = select_gemm_variant(problem, row.kernel_kind, shape);
          Kernel& kernel = get_verified_tile_kernel(problem, row, shape, variant);
          fill(problem.c, 0);
          const double seconds =
              time_trial(trial, problem, 1, [&] { launch_tile_kernel(kernel, problem, shape, 1); });
          if (!verify_result(problem)) return reject_trial(trial);
          return Result{seconds, fit_tile_rate(problem, row, shape, seconds)};
        });
  }

  Device& device_;
  const std::function<void(const TuningTrial&)>& report_;
  TuningResults rates_;
  std::vector<TuningTrial> trials_;
  Progress progress_{"Tuning"};
};

}  // namespace

AutotuneResult autotune(Device& device, const std::vector<DType>& types,
                        const std::function<void(const TuningTrial&)>& report) {
  Tuner tuner(device, report);
  for (const DType type : types) tuner.tune_tiles(type);
  const auto real = std::find_if_not(types.begin(), types.end(), is_complex);
  if (real != types.end()) tuner.tune_int8(*real);
  return {tuner.trials(), apply_tuning_results(device, tuner.rates())};
}

bool apply_tuning_results(Device& device, const TuningResults& rates) {
  const bool saved = save_tuning_results(device, rates);
  clear_tiling_cache(device);
  clear_int8_config_cache(device);
  return saved;
}

}  // namespace gpur
