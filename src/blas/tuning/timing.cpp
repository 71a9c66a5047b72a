#include "blas/tuning/timing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "blas/gemm/plan.h"
#include "runtime/stopwatch.h"

namespace gpur::blas {
namespace {

// Bisects for the rate at which `model`, which decreases with the rate, predicts `cycles`.
double fit_rate(double low, double high, double cycles,
                const std::function<double(double)>& model) {
  for (int iteration = 0; iteration < 30; ++iteration) {
    const double middle = std::sqrt(low * high);
    (model(middle) > cycles ? low : high) = middle;
  }
  return high;
}

}  // namespace

double measure_seconds(Device& device, const std::function<void()>& run) {
  std::array<double, 4> seconds{};
  device.finish();
  for (double& elapsed : seconds) {
    const Stopwatch stopwatch(elapsed);
    run();
    device.finish();
  }
  std::sort(seconds.begin() + 1, seconds.end());
  return seconds[2];
}

double to_cycles(const Device& device, double seconds) {
  return seconds * 1e6 * (device.info().clock_mhz > 0 ? device.info().clock_mhz : 1000);
}

double fit_tile_rate(const GemmProblem& problem, const Tuning& tuning, const TileShape& shape,
                     double seconds) {
  const double cycles = to_cycles(problem.device(), seconds);
  const double mean = std::pow(problem.k(), 3) / cycles / problem.device().info().compute_units;
  Tuning single_shape = tuning;
  single_shape.shapes = {shape};
  return fit_rate(mean, 2 * mean, cycles, [&](double rate) {
    single_shape.shapes[0].macs_per_cycle = rate;
    return plan_gemm(problem, single_shape).cycles;
  });
}

void launch_int8_trial(const GemmProblem& problem, const Int8KernelConfig& config) {
  const Size block_count = problem.k() / config.block_size, steps = problem.k() / config.k_step;
  launch_int8_gemm(problem.device(), config,
                   {problem.a.buffer, problem.b.buffer, problem.c.buffer, trial_plane_count,
                    block_count, block_count, FillMode::full, steps, steps, Int8Epilogue::store});
}

double fit_int8_rate(const GemmProblem& problem, Int8KernelConfig config, double seconds) {
  const Size block_count = problem.k() / config.block_size;
  const OzakiBlocking blocking{block_count, block_count, problem.k() / config.k_step, 1};
  config.bytes_per_cycle = std::numeric_limits<double>::infinity();
  return fit_rate(1e-3, 1e5, to_cycles(problem.device(), seconds), [&](double rate) {
    config.macs_per_cycle = rate;
    return estimate_ozaki_cycles(problem, config, trial_plane_count, blocking);
  });
}

double fit_int8_bandwidth(const GemmProblem& problem, Int8KernelConfig config, int modulus_count,
                          const OzakiBlocking& blocking, double seconds) {
  const Size sample_steps = ceil_div(problem.k() / config.k_step, 8);
  return fit_rate(1e-3, max_int8_bandwidth, to_cycles(problem.device(), seconds), [&](double rate) {
    config.bytes_per_cycle = rate;
    return estimate_ozaki_cycles(problem, config, modulus_count, blocking) +
           estimate_scaling_cycles(problem, config, sample_steps);
  });
}

}  // namespace gpur::blas
