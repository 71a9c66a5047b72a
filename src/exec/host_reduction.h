#pragma once

#include "exec/host_evaluation.h"

namespace gpur {

// Whether `reduction` only compares elements, so that reduce_by_comparison() computes it. Base R
// has no form of those for rows or columns but apply(), which is slow on many short ones.
bool is_comparison_reduction(Reduction reduction);

// The elements of a pending node of such a reduction, on the host device.
HostElements reduce_by_comparison(const Node& node);

}  // namespace gpur
