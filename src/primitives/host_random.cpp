#include "primitives/host_random.h"

#include <algorithm>
#include <cmath>

#include "array/na.h"

namespace gpur {
namespace {

using PhiloxWords = std::array<std::uint32_t, 4>;

PhiloxWords compute_philox_block(const PhiloxState& seed, Size block) {
  const std::uint64_t counter = (std::uint64_t{seed.counter[1]} << 32 | seed.counter[0]) + block;
  const auto low = [](std::uint64_t x) { return static_cast<std::uint32_t>(x); };
  PhiloxWords words{low(counter), low(counter >> 32), seed.counter[2], seed.counter[3]};
  std::array<std::uint32_t, 2> key = seed.key;
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words[2];
    words = {low(second >> 32) ^ words[1] ^ key[0], low(second),
             low(first >> 32) ^ words[3] ^ key[1], low(first)};
    key = {key[0] + 0x9E3779B9U, key[1] + 0xBB67AE85U};
  }
  return words;
}

template <class Real>
Real make_uniform_value(const PhiloxWords& words, std::size_t k, bool is_for_normal) {
  if constexpr (std::is_same_v<Real, float>) {
    if (is_for_normal) return static_cast<float>(words[k]) * 0x1p-32F + 0x1p-33F;
    return bit_cast<float>(words[k] >> 9 | 0x3f800000U) - (1 - 0x1p-24F);
  } else {
    const std::uint64_t bits = std::uint64_t{words[2 * k]} << 32 | words[2 * k + 1];
    return bit_cast<double>(bits >> 12 | std::uint64_t{0x3ff} << 52) - (1 - 0x1p-53);
  }
}

template <class Real>
void fill_random(Real* result, Size length, const Distribution& distribution,
                 const PhiloxState& seed) {
  constexpr double two_pi = 6.283185307179586;
  constexpr Size block_length = sizeof(PhiloxWords) / sizeof(Real);
  const auto location = static_cast<Real>(distribution.location);
  const auto scale = static_cast<Real>(distribution.scale);
  for (Size start = 0; start < length; start += block_length) {
    const PhiloxWords words = compute_philox_block(seed, start / block_length);
    std::array<Real, block_length> values{};
    for (std::size_t k = 0; k < values.size(); ++k) {
      values[k] = make_uniform_value<Real>(words, k, distribution.is_normal);
    }
    for (std::size_t k = 0; distribution.is_normal && k < values.size(); k += 2) {
      const double radius = std::sqrt(-2 * std::log(double{values[k]}));
      const double angle = two_pi * values[k + 1];
      values[k] = static_cast<Real>(radius * std::cos(angle));
      values[k + 1] = static_cast<Real>(radius * std::sin(angle));
    }
    for (Size k = 0; k < std::min(block_length, length - start); ++k) {
      // The store keeps the compiler from contracting the two operations, as the kernel does not.
      const volatile Real scaled = scale * values[k];
      result[start + k] = location + scaled;
    }
  }
}

}  // namespace

std::shared_ptr<HostArray> generate_host_random(DType type, Size length,
                                                const Distribution& distribution,
                                                const PhiloxState& seed) {
  auto result = std::make_shared<HostArray>(type, length);
  if (is_single(type)) {
    fill_random(static_cast<float*>(result->at(0)), length, distribution, seed);
  } else {
    fill_random(static_cast<double*>(result->at(0)), length, distribution, seed);
  }
  return result;
}

}  // namespace gpur
