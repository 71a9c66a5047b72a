#include "array/ptx_kernel.h"

#include <set>
#include <utility>

#include "runtime/error.h"

namespace gpur {

Kernel* try_build_ptx_kernel(Device& device, std::string_view topic,
                             const std::function<Kernel&()>& build) {
  static std::set<std::pair<const Device*, std::string_view>> failed_builds;
  if (device.info().compute_capability < 70 || failed_builds.count({&device, topic}) > 0)
    return nullptr;
  try {
    return &build();
  } catch (const Error& error) {
    if (!error.is(error_code::build)) throw;
    failed_builds.emplace(&device, topic);
    device.add_diagnostic(
        str_cat("The kernels for ", topic,
                " failed to build with inline PTX; falling back to the portable ones: ",
                summarize_build_error(error)));
    return nullptr;
  }
}

}  // namespace gpur
