// Moves materialized arrays between device memory and host memory.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/array.h"

namespace gpur {

// Frees at least `bytes` of device memory, or as much as it can, by spilling the arrays that
// `spillable` are or read, from the last to the first. It skips the `pinned` arrays, and those
// whose buffer a MatrixRef or a fused input refers to.
void spill_to_host(const std::vector<Array>& spillable, const std::vector<Array>& pinned,
                   std::uint64_t bytes);

// Uploads a spilled node to a new device buffer.
void reload_to_device(Node& node);

// Copies the elements of `node`, which is on the device or on the host, to host memory.
void read_materialized(const Node& node, void* values, DType values_type);

}  // namespace gpur
