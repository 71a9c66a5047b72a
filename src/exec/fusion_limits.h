// The limits on what one generated kernel may compute.
#pragma once

#include <optional>
#include <vector>

#include "exec/reason.h"
#include "graph/traversal.h"

namespace gpur {

// The first limit that a kernel of `nodes` would exceed, if any.
std::optional<Reason> find_exceeded_limit(const std::vector<FusedNode>& nodes);

}  // namespace gpur
