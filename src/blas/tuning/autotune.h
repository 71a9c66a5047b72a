// Times the GEMM candidates on one device, and saves the fastest.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "array/matrix_ref.h"
#include "blas/tuning/tuning_cache.h"

namespace gpur {

struct TuningTrial {
  std::string type;  // an element type's name, or "int8"
  std::string candidate;
  Size matrix_size = 0;
  double ops_per_second = 0;  // 0 if the candidate failed
  std::string error_message;
  bool selected = false;
};

struct AutotuneResult {
  std::vector<TuningTrial> trials;
  bool saved = false;
};

// Calls `report` after each trial. Nothing changes until all trials have ended, and the saved
// results for other types are kept.
AutotuneResult autotune(Device& device, const std::vector<DType>& types,
                        const std::function<void(const TuningTrial&)>& report);

// Applies and saves `rates`; if empty, restores the built-in table. Returns false if the write
// failed.
bool apply_tuning_results(Device& device, const blas::TuningResults& rates);

}  // namespace gpur
