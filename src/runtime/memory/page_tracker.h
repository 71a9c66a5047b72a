// Dirty-page tracking by the kernel, with the asynchronous mode of userfaultfd (Linux 6.7 and
// later). The pages stay writable: the kernel records a write by any thread or system call, and
// raises no signal.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace gpur {

// The largest page-aligned range within `bytes`.
std::string_view get_whole_pages(std::string_view bytes);

// Huge pages make each check about five times faster, but merging into them copies the array.
enum class HugePages : std::uint8_t { merge, leave };

class PageTracker {
 public:
  // Tracks the page-aligned range `pages`, which may be freed while it is tracked. Null if the
  // system does not support that, or if GPUR_NO_PAGE_TRACKING is set.
  static std::shared_ptr<PageTracker> track_pages(std::string_view pages, HugePages huge_pages);

  explicit PageTracker(std::string_view pages) : pages_(pages) {}
  ~PageTracker() { unregister_pages(); }
  PageTracker(const PageTracker&) = delete;
  PageTracker& operator=(const PageTracker&) = delete;

  // Also true whenever a write cannot be ruled out, as in a forked child.
  bool is_dirty() const;

 private:
  void unregister_pages();

  std::string_view pages_;  // empty once unregistered
};

}  // namespace gpur
