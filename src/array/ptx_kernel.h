// Kernels with inline PTX, which a driver may reject.
#pragma once

#include <functional>
#include <string_view>

#include "runtime/device/device.h"

namespace gpur {

// Returns the result of `build` on NVIDIA GPUs from sm_70 on. Returns null on other devices, and
// permanently once a kernel of `topic` (a string literal) has failed to build, which gpuDiagnose()
// then reports.
Kernel* try_build_ptx_kernel(Device& device, std::string_view topic,
                             const std::function<Kernel&()>& build);

}  // namespace gpur
