// Detects writes to a host array, which C code may make at any time through a pointer that it has
// kept. The kernel tracks the whole pages of a large array if it can, and a digest covers the rest.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "runtime/memory/page_tracker.h"

namespace gpur {

class DirtyTracker {
 public:
  explicit DirtyTracker(std::string_view bytes, HugePages huge_pages = HugePages::merge);

  // `bytes` is the array's current storage. An array that has moved counts as dirty.
  bool is_dirty(std::string_view bytes) const;

 private:
  using Digests = std::pair<std::uint64_t, std::uint64_t>;
  Digests hash_untracked_bytes() const;

  std::string_view bytes_;  // may have been freed; read only if the array has not moved
  std::shared_ptr<PageTracker> page_tracker_;
  Digests digests_;
};

}  // namespace gpur
