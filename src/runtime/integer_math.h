// Integer arithmetic for sizes and launch grids.
#pragma once

#include <cstdint>

namespace gpur {

constexpr std::int64_t ceil_div(std::int64_t count, std::int64_t unit) {
  return (count + unit - 1) / unit;
}

// Both are 0 for a count below 1.
constexpr int floor_log2(std::int64_t count) { return count > 1 ? 1 + floor_log2(count / 2) : 0; }
constexpr int ceil_log2(std::int64_t count) { return count > 1 ? 1 + floor_log2(count - 1) : 0; }

constexpr std::int64_t round_up(std::int64_t count, std::int64_t unit) {
  return ceil_div(count, unit) * unit;
}

}  // namespace gpur
