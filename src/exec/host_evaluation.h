// Evaluates graphs on the host device; see docs/fallback.md. Its arrays are never OnDevice.
// Indexing and selection are loops here, and arithmetic is left to the program that embeds the
// core.
#pragma once

#include <memory>

#include "array/host_array.h"
#include "graph/array.h"

namespace gpur {

using HostElements = std::shared_ptr<HostArray>;

// Computes a pending node of arithmetic. It reads the inputs with get_host_elements().
inline HostElements (*compute_host_arithmetic)(const Node& node) = nullptr;

// Materializes `array`, which is on the host device.
void evaluate_on_host(const Array& array);

// The same, and returns the elements.
HostElements get_host_elements(const Array& array);

// retain() on the host device, where only a constant stays lazy. So no later read calls R.
Array retain_on_host(Array array);

// `elements` as `type`; both must be real, or both complex. A value that is not finite is NA as an
// integer or an index, and any other must be in range.
HostElements convert_host_elements(HostElements elements, DType type);

// assign() on the host device. The last of duplicate indices wins.
Array assign_host_elements(const Array& x, const Array& indices, const Array& values);

}  // namespace gpur
