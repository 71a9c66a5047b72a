#include "runtime/memory/dirty_tracker.h"

#include "runtime/memory/digest.h"

namespace gpur {

DirtyTracker::DirtyTracker(std::string_view bytes, HugePages huge_pages) : bytes_(bytes) {
  // Up to this size, a digest costs about as much as a scan of the page table.
  constexpr std::size_t max_digest_only_size = std::size_t{16} << 10;
  if (bytes.size() > max_digest_only_size) {
    page_tracker_ = PageTracker::track_pages(get_whole_pages(bytes), huge_pages);
  }
  digests_ = hash_untracked_bytes();
}

bool DirtyTracker::is_dirty(std::string_view bytes) const {
  if (bytes.size() != bytes_.size()) return true;
  if (bytes.empty()) return false;
  return bytes.data() != bytes_.data() || (page_tracker_ && page_tracker_->is_dirty()) ||
         hash_untracked_bytes() != digests_;
}

DirtyTracker::Digests DirtyTracker::hash_untracked_bytes() const {
  if (!page_tracker_) return {compute_digest(bytes_), 0};
  const std::string_view pages = get_whole_pages(bytes_);
  const std::size_t head_size = pages.data() - bytes_.data();
  return {compute_digest(bytes_.substr(0, head_size)),
          compute_digest(bytes_.substr(head_size + pages.size()))};
}

}  // namespace gpur
