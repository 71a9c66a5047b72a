#pragma once

#include <string_view>
#include <vector>

#include "graph/array.h"

namespace gpur {

// The shape to which R recycles `operands`: that of an empty one if there is any, and otherwise
// that of the longest, preferring several columns to one. They must be on one device.
Shape get_recycled_shape(const std::vector<Array>& operands);

// An operation of graph/operation.cpp, by its name in R, with R's recycling and type promotion.
Array elementwise(std::string_view name, std::vector<Array> operands);

}  // namespace gpur
