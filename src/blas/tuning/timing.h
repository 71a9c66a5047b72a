// Times kernels, and converts the times to the rates of the cost models.
#pragma once

#include <functional>

#include "blas/int8/ozaki.h"
#include "blas/tuning/tuning_table.h"

namespace gpur::blas {

// A candidate must be this much faster than one that the table prefers, since timings vary.
constexpr double min_speedup = 1.03;

// The median time of three runs, after a warm-up run that builds the kernels.
double measure_seconds(Device& device, const std::function<void()>& run);

double to_cycles(const Device& device, double seconds);

// The TileShape::macs_per_cycle at which the square `problem` is predicted to take `seconds`.
double fit_tile_rate(const GemmProblem& problem, const Tuning& tuning, const TileShape& shape,
                     double seconds);

// A matrix of any real type has enough bytes for this many int8 planes.
constexpr int trial_plane_count = 4;

// Multiplies the bytes of the square `problem`, which are as random as residues.
void launch_int8_trial(const GemmProblem& problem, const Int8KernelConfig& config);

// The Int8KernelConfig::macs_per_cycle at which launch_int8_trial() is predicted to take `seconds`.
double fit_int8_rate(const GemmProblem& problem, Int8KernelConfig config, double seconds);

// Above this many bytes per cycle, the time of the scheme's other kernels is within timing noise.
constexpr double max_int8_bandwidth = 32;

// The Int8KernelConfig::bytes_per_cycle at which the whole scheme is predicted to take `seconds`.
double fit_int8_bandwidth(const GemmProblem& problem, Int8KernelConfig config, int modulus_count,
                          const OzakiBlocking& blocking, double seconds);

}  // namespace gpur::blas
