#include "bridge/operand_cache.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <list>

#include "bridge/borrowed_operands.h"
#include "bridge/host_vector.h"
#include "runtime/memory/dirty_tracker.h"

namespace gpur {
namespace {

constexpr R_xlen_t min_cached_length = 1024;
constexpr std::size_t max_cached_operands = 8;

// Evenly spaced words, which distinguish most vectors that R allocates at the same address.
using ByteSample = std::array<std::uint64_t, 32>;

ByteSample sample_bytes(std::string_view bytes) {
  ByteSample sample{};
  const std::size_t last_word = bytes.size() / sizeof(std::uint64_t) - 1;
  for (std::size_t k = 0; k < sample.size(); ++k) {
    const std::size_t offset = last_word * k / (sample.size() - 1) * sizeof(std::uint64_t);
    std::memcpy(&sample[k], bytes.data() + offset, sizeof(std::uint64_t));
  }
  return sample;
}

struct CachedOperand {
  const void* address;  // may have been freed
  Array array;
  ByteSample sample;
  DirtyTracker dirty_tracker;
  bool was_dirty;  // at its last use, and so probably at its next
};

// The most recently used first. Never destroyed, since the drivers may be unloaded first.
auto& operand_cache = *new std::list<CachedOperand>();

std::list<CachedOperand>::iterator find_cached_operand(SEXP x) {
  const void* const address = has_supported_sexptype(x) ? DATAPTR_OR_NULL(x) : nullptr;
  return std::find_if(operand_cache.begin(), operand_cache.end(), [&](const CachedOperand& entry) {
    return entry.address == address && entry.array.length() == Rf_xlength(x) &&
           entry.array.type() == get_host_vector_dtype(x) &&
           entry.sample == sample_bytes(get_host_bytes(x));
  });
}

}  // namespace

Array upload_with_cache(SEXP x, Device& device) {
  bool was_dirty = false;
  if (const auto entry = find_cached_operand(x); entry != operand_cache.end()) {
    was_dirty = entry->was_dirty = entry->dirty_tracker.is_dirty(get_host_bytes(x));
    if (!was_dirty && &entry->array.device() == &device) {
      operand_cache.splice(operand_cache.begin(), operand_cache, entry);
      return entry->array;
    }
  }
  const std::string_view bytes = get_host_bytes(x);
  operand_cache.remove_if(
      [&](const CachedOperand& entry) { return entry.address == bytes.data(); });
  Array array = upload_with_host_fallback(x, device, get_host_vector_dtype(x));
  if (borrows_from(array, x)) {
    register_borrowed_operand(array);
  } else if (Rf_xlength(x) >= min_cached_length && array.is_on_device()) {
    if (operand_cache.size() == max_cached_operands) operand_cache.pop_back();
    // Most operands are used only a few times.
    operand_cache.push_front({bytes.data(), array, sample_bytes(bytes),
                              DirtyTracker(bytes, HugePages::leave), was_dirty});
  }
  return array;
}

bool has_cached_operand(SEXP x) {
  const auto entry = find_cached_operand(x);
  return entry != operand_cache.end() && !entry->was_dirty;
}

void evict_cached_operands(Device& device, std::uint64_t target_bytes) {
  for (auto entry = operand_cache.end(); entry != operand_cache.begin();) {
    if (device.memory().used_bytes() <= target_bytes) return;
    const Array& array = (--entry)->array;
    if (&array.device() == &device && array.node().use_count() == 1) {
      entry = operand_cache.erase(entry);
    }
  }
}

void clear_operand_cache() { operand_cache.clear(); }

}  // namespace gpur
