#pragma once

#include <string_view>

namespace gpur {

// The source of <name>.cl.
std::string_view get_kernel_source(std::string_view name);

}  // namespace gpur
