#pragma once

#include <Rcpp/Lightest>
#include <set>

#include "runtime/device/device.h"

namespace gpur {

// Enqueues the evaluation of the gpuR objects in `x`, which may be a nested list, and returns their
// devices. It does not wait for them.
std::set<Device*> materialize_objects(SEXP x);

// Waits for every device, unless this process is a forked child. It ignores device errors.
void finish_all_queues();

}  // namespace gpur
