// NVIDIA's OpenCL compiler targets sm_90 and rejects sm_90a instructions, but the driver accepts
// them in a program binary, which is PTX. A kernel therefore comments each one out with the prefix
// "//sm_90a ".
#pragma once

#include <string>
#include <string_view>

namespace gpur {

bool needs_retargeting(std::string_view source);

// Changes the target to sm_90a and uncomments those instructions. Throws error_code::build if `ptx`
// does not target sm_90.
std::string retarget_ptx(std::string ptx);

}  // namespace gpur
