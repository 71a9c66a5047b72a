#include "blas/tuning/first_use.h"

#include <algorithm>
#include <cstdlib>
#include <random>

#include "array/transfer.h"
#include "blas/gemm/self_test.h"
#include "blas/gemm/tile_kernel.h"
#include "blas/tuning/timing.h"
#include "primitives/copy.h"
#include "runtime/error.h"
#include "runtime/stopwatch.h"
#include "runtime/string_utils.h"

namespace gpur::blas {
namespace {

constexpr double min_large_multiplications = 0x1p31;

// Nearly all of a step's time is the build of its kernel.
constexpr double max_tuning_seconds = 2.8;

constexpr double min_trial_seconds = 0.003;
constexpr Size min_trial_size = 256, max_trial_size = 2048;

// Large enough that a copy of one half to the other exceeds the last-level cache.
constexpr std::uint64_t max_output_bytes = std::uint64_t{256} << 20;

// The bandwidth of the Ozaki scheme's other kernels, as a fraction of a copy's, on an H200.
constexpr double scheme_bandwidth_fraction = 0.7;

// Builds one kernel for each step, most valuable first, until the time is spent.
class FirstUseTuner {
 public:
  explicit FirstUseTuner(Device& device) : device_(device) {
    const std::uint64_t output_bytes = std::min(
        {max_output_bytes, device.memory().limit_bytes() / 16, device.info().max_allocation});
    const auto count_floats = [&] { return 2 * max_size_ * max_size_; };
    const auto output_length = static_cast<Size>(output_bytes / sizeof(float));
    while (max_size_ > min_trial_size && count_floats() > output_length) max_size_ /= 2;
    output_ = MatrixRef::allocate(device, DType::float32, std::max(output_length, count_floats()));
    // A pair of these floats is also a normal double.
    std::vector<float> values(count_floats());
    std::minstd_rand generator;
    for (float& value : values) value = 0x1p-30F * static_cast<float>(generator()) - 1;
    operand_ = upload(device, DType::float32, values);
  }

  TuningResults run() {
    run_step([&] { measure_bandwidth(); });
    // That small kernel paid for the compiler's start, which predicts nothing about later builds.
    longest_step_seconds_ = 0;
    if (device_.info().has_double) run_step([&] { tune_row(DType::float64, DType::complex128); });
    for (const Int8KernelConfig& config : list_int8_configs(device_.info())) {
      // Some Turing GPUs have the instructions of tensor cores, but not their speed.
      const bool is_slow = config.instruction == nullptr && config.macs_per_cycle == 0;
      if (!is_slow && run_step([&] { tune_int8(config); })) break;
    }
    if (run_step([&] { tune_row(DType::float32, DType::complex64); })) tune_extra_shapes();
    return rates_;
  }

 private:
  // Returns false if `step` would not finish in time, or if its kernel fails.
  bool run_step(const std::function<void()>& step) {
    const double now = get_clock_seconds();
    if (now + longest_step_seconds_ > deadline_) return false;
    bool has_succeeded = true;
    try {
      step();
    } catch (const Error& error) {
      if (!error.is(error_code::build) && !error.is(error_code::driver)) throw;
      has_succeeded = false;
    }
    longest_step_seconds_ = std::max(longest_step_seconds_, get_clock_seconds() - now);
    return has_succeeded;
  }

  // With the layouts of `a %*% b`, whose kernel is then already built.
  GemmProblem make_problem(DType type, Size size) const {
    const MatrixRef operand{operand_.buffer, type, size, size, 0, 1, size};
    return {1, operand, operand.transposed(), 0, {output_.buffer, type, size, size, 0, 1, size}};
  }

  // Times `launch` on growing problems, and returns the last one with its time.
  std::pair<GemmProblem, double> time_launch(
      DType type, const std::function<void(const GemmProblem&)>& launch) const {
    for (Size size = min_trial_size;; size *= 2) {
      const GemmProblem problem = make_problem(type, size);
      const double seconds = measure_seconds(device_, [&] { launch(problem); });
      if (seconds > min_trial_seconds || size == max_size_) return {problem, seconds};
    }
  }

  double measure_tile_rate(DType type, const Tuning& row, const TileShape& shape) const {
    const GemmProblem prototype = make_problem(type, min_trial_size);
    const GemmVariant variant = select_gemm_variant(prototype, row.kernel_kind, shape);
    Kernel& kernel = get_tile_kernel(prototype, row, shape, variant);
    const auto launch = [&](const GemmProblem& trial) {
      launch_tile_kernel(kernel, trial, shape, 1);
    };
    const SelfTestCase test_case{shape.rows + 4,    shape.cols + 4,    shape.k * shape.stages + 4,
                                 variant.a_k_major, variant.b_k_major, FillMode::full};
    if (!run_self_test(device_, type, test_case, launch))
      fail(error_code::build, "the kernel failed its self-test");
    const auto [problem, seconds] = time_launch(type, launch);
    return fit_tile_rate(problem, row, shape, seconds);
  }

  // Scales the rates of all the shapes of both types by what the first one achieves.
  void tune_row(DType real_type, DType complex_type) {
    const Tuning real_row = list_tunings(device_.info(), real_type).front();
    const TileShape& first = real_row.shapes.front();
    const double factor = measure_tile_rate(real_type, real_row, first) / first.macs_per_cycle;
    for (const DType type : {real_type, complex_type}) {
      const Tuning row = list_tunings(device_.info(), type).front();
      for (const TileShape& shape : row.shapes)
        rates_[make_tuning_key(type, row, shape)] = factor * shape.macs_per_cycle;
    }
  }

  // Only floats are fast enough on most GPUs for the shape to matter.
  void tune_extra_shapes() {
    constexpr DType type = DType::float32;
    const Tuning row = list_tunings(device_.info(), type).front();
    double best_rate = rates_.at(make_tuning_key(type, row, row.shapes.front()));
    for (const TileShape& shape : list_extra_tile_shapes(row, device_.info(), type)) {
      run_step([&] {
        const double rate = measure_tile_rate(type, row, shape);
        if (rate > min_speedup * best_rate)
          best_rate = rates_[make_tuning_key(type, row, shape)] = rate;
      });
    }
  }

  // The configuration's self-test runs when a product first uses it.
  void tune_int8(const Int8KernelConfig& config) {
    const auto [problem, seconds] = time_launch(
        DType::float32, [&](const GemmProblem& trial) { launch_int8_trial(trial, config); });
    rates_[make_tuning_key(config)] = fit_int8_rate(problem, config, seconds);
  }

  // The scheme's other kernels would take too long to build, so a copy stands for them.
  void measure_bandwidth() {
    const Size half = output_.rows / 2;
    const double copy_seconds = measure_seconds(
        device_, [&] { copy(output_.row_range(0, half), output_.row_range(half, half)); });
    const double bytes_per_cycle = static_cast<double>(get_byte_size(output_.type, 2 * half)) /
                                   to_cycles(device_, copy_seconds) / device_.info().compute_units;
    rates_[int8_bandwidth_key] =
        std::min(scheme_bandwidth_fraction * bytes_per_cycle, max_int8_bandwidth);
  }

  Device& device_;
  double deadline_ = get_clock_seconds() + max_tuning_seconds, longest_step_seconds_ = 0;
  Size max_size_ = max_trial_size;
  MatrixRef operand_, output_;
  TuningResults rates_;
};

TuningResults tune_at_first_use(Device& device) {
  // The tuning's transfers and launches are excluded from the user's counters.
  const DeviceCounters saved_counters = device.counters();
  device.finish();
  TuningResults rates = FirstUseTuner(device).run();
  device.counters().uploaded_bytes = saved_counters.uploaded_bytes;
  device.counters().downloaded_bytes = saved_counters.downloaded_bytes;
  device.counters().launch_count = saved_counters.launch_count;
  return rates;
}

bool is_first_use_tuning_disabled() {
  const char* const request = std::getenv("GPUR_AUTOTUNE");
  const char* const row = std::getenv("GPUR_TUNING");
  return (request != nullptr && std::string_view(request) == "off") ||
         (row != nullptr && *row != '\0');
}

}  // namespace

const TuningResults& select_tuning_results(const GemmProblem& problem, std::string_view family) {
  Device& device = problem.device();
  const TuningResults& rates = load_tuning_results(device);
  const double work = static_cast<double>(problem.c.length()) * static_cast<double>(problem.k());
  if (work < min_large_multiplications || has_measured_tuning(device.info()) ||
      is_first_use_tuning_disabled()) {
    return rates;
  }
  const auto entry = rates.lower_bound(std::string(family));
  if (entry != rates.end() && starts_with(entry->first, family)) return rates;
  return load_first_use_results(device, tune_at_first_use);
}

}  // namespace gpur::blas
