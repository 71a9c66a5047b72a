// R's NA on the host, and conversions between float and double that preserve it.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace gpur {

template <class To, class From>
To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof(To));
  return to;
}

// The same bit patterns as in array/common.cl.
inline constexpr std::uint32_t na_payload = 1954;
inline constexpr std::int8_t na_int8 = -128, max_int8 = 127;
inline constexpr int na_integer = std::numeric_limits<int>::min();
inline constexpr std::int64_t na_index = std::numeric_limits<std::int64_t>::min();
inline float na_float() { return bit_cast<float>(0x7fc00000U | na_payload); }
inline double na_double() { return bit_cast<double>(std::uint64_t{0x7ff8} << 48 | na_payload); }

inline bool is_na_double(double x) {
  return std::isnan(x) && (bit_cast<std::uint64_t>(x) & 0xffffffffU) == na_payload;
}

inline float narrow_to_float(double x) {
  return is_na_double(x) ? na_float() : static_cast<float>(x);
}

inline double widen_to_double(float x) {
  const bool is_na = std::isnan(x) && (bit_cast<std::uint32_t>(x) & 0x3fffffU) == na_payload;
  return is_na ? na_double() : static_cast<double>(x);
}

}  // namespace gpur
