// The measured rates of the selected candidates, saved for each device and driver.
#pragma once

#include <map>
#include <string>

#include "runtime/device/device.h"

namespace gpur::blas {

// Keyed by candidate. A key only selects a built-in candidate, so no file can make gpuR build any
// other kernel.
using TuningResults = std::map<std::string, double>;

// The results of gpuTune(), read once per session. Empty if the file is missing or corrupt.
const TuningResults& load_tuning_results(Device& device);

// Replaces the results for this session, and on disk. Returns false if the write failed.
bool save_tuning_results(Device& device, const TuningResults& rates);

// The results of the first-use tuning. If none are saved, one process calls `measure` while any
// others wait. Only saved results are used, so that every session makes the same choices: they are
// empty if the directory is not writable, or if `measure` runs out of memory.
const TuningResults& load_first_use_results(Device& device, TuningResults (*measure)(Device&));

}  // namespace gpur::blas
