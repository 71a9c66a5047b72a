#pragma once

#include <array>
#include <cstdint>

#include "array/matrix_ref.h"

namespace gpur {

// The initial state of Philox4x32-10. The first two words of its counter advance.
struct PhiloxState {
  std::array<std::uint32_t, 4> counter;
  std::array<std::uint32_t, 2> key;
};

struct Distribution {
  bool is_normal;  // otherwise uniform on (0, 1)
  double location, scale;
};

// Returns location + scale * standard variates, of a real type. Uniform values are identical on
// every device; normal ones differ by the rounding of its log and sine.
MatrixRef generate_random(Device& device, DType type, Size length, const Distribution& distribution,
                          const PhiloxState& seed);

}  // namespace gpur
