#pragma once

#include <memory>

#include "array/host_array.h"
#include "primitives/random.h"

namespace gpur {

// generate_random() for the host device. It follows primitives/random.cl, so that a seed yields the
// same values with and without a device.
std::shared_ptr<HostArray> generate_host_random(DType type, Size length,
                                                const Distribution& distribution,
                                                const PhiloxState& seed);

}  // namespace gpur
