#include "signal/fft_plan.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <tuple>

#include "array/typed_kernel.h"

namespace gpur {
namespace {

constexpr Size max_radix = 16;

struct TileLimits {
  Size local_size;
  Size max_elements;        // of one work-group
  Size preferred_elements;  // smaller work-groups overlap their loads and arithmetic better
  Size min_strided_width;   // the adjacent elements that use memory transactions well
  Size local_memory_elements;
};

TileLimits get_tile_limits(const Device& device, DType type) {
  const auto element_size = static_cast<Size>(get_element_size(type));
  const Size capacity = static_cast<Size>(device.info().local_memory) / (element_size / 2);
  if (device.is_cpu()) return {1, 4096, 1, 4, capacity};
  // The sizes in bytes are the fastest on an H200.
  const Size local_size = get_default_local_size(device);
  return {local_size, local_size * max_radix, local_size * 128 / element_size, 64 / element_size,
          capacity};
}

// Calls `visit` with each descending sequence of factors, up to `max_factor`, whose product is
// `length` and that completes the first `index` of `factors`.
template <class Factors, class Visit>
void visit_factorizations(Size length, Size max_factor, Factors& factors, std::size_t index,
                          const Visit& visit) {
  if (index == factors.size()) {
    if (length == 1) visit(factors);
    return;
  }
  const double mean_factor = std::pow(length, 1.0 / static_cast<double>(factors.size() - index));
  for (Size factor = static_cast<Size>(mean_factor); factor <= std::min(length, max_factor);
       ++factor) {
    if (length % factor != 0) continue;
    factors[index] = factor;
    visit_factorizations(length / factor, factor, factors, index + 1, visit);
  }
}

struct RatedTile {
  FftTile tile;
  double cost;  // for each element, in units of a stage in which no work-item idles
};

RatedTile configure_tile(Size length, const std::array<Size, 4>& radices, Size width,
                         const TileLimits& limits) {
  constexpr Size warp_size = 32;
  const Size element_count = length * width;
  const Size local_size =
      std::min(limits.local_size, round_up(element_count / radices[0], std::max(warp_size, width)));
  const Size padding = radices[0] % 2 == 0 ? length / radices[0] : 0;
  FftTile tile{length, radices, width, local_size, 0, radices[1] > 1 ? (length + padding) | 1 : 1};
  double cost = 0;
  for (const Size radix : radices) {
    if (radix == 1) break;
    const Size value_count = ceil_div(element_count / radix, local_size) * radix;
    tile.value_count = std::max(tile.value_count, value_count);
    cost += static_cast<double>(value_count * local_size) / static_cast<double>(element_count);
  }
  // More values than this leave too few registers for a second work-group.
  if (local_size > 1)
    cost += static_cast<double>(std::max<Size>(tile.value_count - max_radix, 0)) / 4;
  return {tile, cost};
}

std::optional<RatedTile> find_best_tile(Size length, Size min_width, const TileLimits& limits) {
  if (length * min_width > limits.max_elements) return std::nullopt;
  Size width = std::min(min_width, limits.local_size);
  while (2 * width * length <= limits.preferred_elements && width < limits.local_size) width *= 2;
  std::optional<RatedTile> best;
  std::array<Size, 4> factors{};
  visit_factorizations(length, max_radix, factors, 0, [&](const std::array<Size, 4>& radices) {
    const RatedTile rated = configure_tile(length, radices, width, limits);
    const bool fits = width * rated.tile.pitch <= limits.local_memory_elements;
    if (fits && (!best || rated.cost < best->cost)) best = rated;
  });
  return best;
}

bool has_only_small_factors(Size extent) {
  for (Size factor = 2; factor <= max_radix; ++factor) {
    while (extent % factor == 0) extent /= factor;
  }
  return extent == 1;
}

// The cheapest plan with `pass_count` strided passes, if there is one.
std::vector<FftTile> search_passes(Size extent, std::size_t pass_count, const TileLimits& limits) {
  std::vector<FftTile> best;
  double best_cost = HUGE_VAL;
  std::vector<Size> factors(pass_count);
  const Size max_length = limits.max_elements / limits.min_strided_width;
  visit_factorizations(extent, max_length, factors, 0, [&](const std::vector<Size>& lengths) {
    std::vector<FftTile> tiles;
    double cost = 0;
    for (const Size length : lengths) {
      const std::optional<RatedTile> rated =
          find_best_tile(length, limits.min_strided_width, limits);
      if (!rated) return;
      tiles.push_back(rated->tile);
      // The bandwidth hides the arithmetic of short columns, so equal passes are best.
      cost += rated->cost * rated->cost;
    }
    if (cost >= best_cost) return;
    best = tiles;
    best_cost = cost;
  });
  return best;
}

std::vector<FftTile> search_plan(Size extent, bool is_contiguous, const TileLimits& limits) {
  if (is_contiguous) {
    if (const auto rated = find_best_tile(extent, 1, limits)) return {rated->tile};
  }
  std::vector<FftTile> tiles;
  for (int pass_count = 1; tiles.empty() && pass_count <= floor_log2(extent); ++pass_count) {
    tiles = search_passes(extent, pass_count, limits);
  }
  return tiles;
}

}  // namespace

std::vector<FftTile> plan_fft_passes(const Device& device, DType type, Size extent,
                                     bool is_contiguous) {
  if (extent <= 1 || !has_only_small_factors(extent)) return {};
  // A search can take longer than the transform.
  static std::map<std::tuple<const Device*, Size, DType, Size, bool>, std::vector<FftTile>> plans;
  std::vector<FftTile>& tiles =
      plans[{&device, get_default_local_size(device), type, extent, is_contiguous}];
  if (tiles.empty()) tiles = search_plan(extent, is_contiguous, get_tile_limits(device, type));
  return tiles;
}

Size get_padded_fft_length(Size min_length) {
  const Size power = Size{1} << ceil_log2(min_length);
  for (const Size length : {power / 8 * 5, power / 4 * 3}) {
    if (length >= min_length && length > 0) return length;
  }
  return power;
}

}  // namespace gpur
