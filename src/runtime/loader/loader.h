#pragma once

#include <vector>

#include "runtime/loader/search_log.h"
#include "runtime/opencl.h"

namespace gpur {

// All usable platforms, possibly none. The first call searches for drivers.
const std::vector<cl::Platform>& get_platforms();

}  // namespace gpur
