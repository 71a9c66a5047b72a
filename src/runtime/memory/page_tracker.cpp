#include "runtime/memory/page_tracker.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <vector>

#include "runtime/fork.h"
#include "runtime/os.h"

#ifdef __linux__
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#endif

namespace gpur {
namespace {

#ifdef SYS_userfaultfd

// The kernel's ABI, from linux/userfaultfd.h and linux/fs.h. It is declared here because the build
// machine's headers are often older than the running kernel.
namespace uapi {

struct Handshake {
  std::uint64_t version, features, ioctls;
};
struct Range {
  std::uint64_t start, length;
};
struct Registration {
  Range range;
  std::uint64_t mode, ioctls;
};
struct WriteProtection {
  Range range;
  std::uint64_t mode;
};
struct PageRegion {
  std::uint64_t start, end, categories;
};
struct PageScan {
  std::uint64_t size, flags, start, end, walk_end, regions, region_count, max_pages;
  std::uint64_t category_inverted, category_mask, category_anyof_mask, return_mask;
};

constexpr auto uffdio_api = _IOWR(0xAA, 0x3F, Handshake);
constexpr auto uffdio_register = _IOWR(0xAA, 0x00, Registration);
constexpr auto uffdio_unregister = _IOR(0xAA, 0x01, Range);
constexpr auto uffdio_writeprotect = _IOWR(0xAA, 0x06, WriteProtection);
constexpr auto pagemap_scan = _IOWR('f', 16, PageScan);

constexpr int user_mode_only = 1, madv_collapse = 25;
constexpr std::uint64_t version = 0xAA, feature_wp_unpopulated = 1 << 13,
                        feature_wp_async = 1 << 15;
constexpr std::uint64_t register_mode_wp = 2, writeprotect_mode_wp = 1, scan_check_wpasync = 2;
constexpr std::uint64_t page_is_written = 2, page_is_file = 4;

}  // namespace uapi

// Both are -1 if tracking is unavailable. In a forked child they refer to the parent's memory.
struct Descriptors {
  int userfault = -1, pagemap = -1;
};

Descriptors open_descriptors() {
  // user_mode_only needs no privilege, and does not restrict the asynchronous mode.
  const auto userfault =
      static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | uapi::user_mode_only));
  if (userfault < 0) return {};
  uapi::Handshake handshake{uapi::version, uapi::feature_wp_async | uapi::feature_wp_unpopulated,
                            0};
  if (ioctl(userfault, uapi::uffdio_api, &handshake) == 0) {
    const int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (pagemap >= 0) return {userfault, pagemap};
  }
  close(userfault);
  return {};
}

const Descriptors& get_descriptors() {
  static const Descriptors descriptors = open_descriptors();
  return descriptors;
}

uapi::Range to_range(std::string_view pages) {
  return {reinterpret_cast<std::uintptr_t>(pages.data()), pages.size()};
}

// True if a page has `category`, or if the scan fails, as it does on memory that was remapped.
bool may_have_category(std::string_view pages, std::uint64_t category) {
  uapi::PageRegion region{};
  uapi::PageScan scan{};
  scan.size = sizeof(scan);
  scan.flags = uapi::scan_check_wpasync;
  scan.start = to_range(pages).start;
  scan.end = scan.start + pages.size();
  scan.regions = reinterpret_cast<std::uintptr_t>(&region);
  scan.region_count = scan.max_pages = 1;
  scan.category_mask = scan.return_mask = category;
  return ioctl(get_descriptors().pagemap, uapi::pagemap_scan, &scan) != 0;
}

bool may_be_written(std::string_view pages) {
  return may_have_category(pages, uapi::page_is_written);
}

bool start_tracking(std::string_view pages, HugePages huge_pages) {
  const int userfault = get_descriptors().userfault;
  if (userfault < 0) return false;
  // A scan reads one page-table entry per page, so huge pages shorten it. Failure is harmless.
  if (huge_pages == HugePages::merge) {
    madvise(const_cast<char*>(pages.data()), pages.size(), uapi::madv_collapse);
  }
  uapi::Registration registration{to_range(pages), uapi::register_mode_wp, 0};
  uapi::WriteProtection protection{to_range(pages), uapi::writeprotect_mode_wp};
  // A file or shared memory can be written through another mapping, which is not tracked.
  return ioctl(userfault, uapi::uffdio_register, &registration) == 0 &&
         !may_have_category(pages, uapi::page_is_file) &&
         ioctl(userfault, uapi::uffdio_writeprotect, &protection) == 0 && !may_be_written(pages);
}

void stop_tracking(std::string_view pages) {
  const int userfault = get_descriptors().userfault;
  uapi::Range range = to_range(pages);
  if (userfault >= 0) ioctl(userfault, uapi::uffdio_unregister, &range);
}

#else

bool may_be_written(std::string_view) { return true; }
bool start_tracking(std::string_view, HugePages) { return false; }
void stop_tracking(std::string_view) {}

#endif

// Each tracker splits a memory mapping in three, and a process may have 65530 mappings.
constexpr std::size_t max_tracker_count = 2048;

// Never destroyed, since trackers may outlive static objects.
auto& page_trackers = *new std::vector<std::weak_ptr<PageTracker>>();

bool ranges_overlap(std::string_view a, std::string_view b) {
  const std::less<> precedes;
  return precedes(a.data(), b.data() + b.size()) && precedes(b.data(), a.data() + a.size());
}

}  // namespace

std::string_view get_whole_pages(std::string_view bytes) {
  static const std::size_t page_size = get_page_size();
  void* first = const_cast<char*>(bytes.data());
  std::size_t size = bytes.size();
  if (std::align(page_size, page_size, first, size) == nullptr) return bytes.substr(0, 0);
  return {static_cast<const char*>(first), size / page_size * page_size};
}

std::shared_ptr<PageTracker> PageTracker::track_pages(std::string_view pages,
                                                      HugePages huge_pages) {
  if (pages.empty() || is_forked_child() || std::getenv("GPUR_NO_PAGE_TRACKING") != nullptr) {
    return nullptr;
  }
  page_trackers.erase(std::remove_if(page_trackers.begin(), page_trackers.end(),
                                     [](const auto& entry) { return entry.expired(); }),
                      page_trackers.end());
  // A page has one dirty bit, which start_tracking() clears, so it can have only one tracker.
  for (const auto& entry : page_trackers) {
    const std::shared_ptr<PageTracker> other = entry.lock();
    if (!ranges_overlap(other->pages_, pages)) continue;
    const bool is_same_range =
        other->pages_.data() == pages.data() && other->pages_.size() == pages.size();
    if (is_same_range && !other->is_dirty()) return other;
    other->unregister_pages();
  }
  if (page_trackers.size() >= max_tracker_count) return nullptr;
  const auto tracker = std::make_shared<PageTracker>(pages);
  if (!start_tracking(pages, huge_pages)) return nullptr;
  page_trackers.push_back(tracker);
  return tracker;
}

bool PageTracker::is_dirty() const {
  return pages_.empty() || is_forked_child() || may_be_written(pages_);
}

void PageTracker::unregister_pages() {
  if (!pages_.empty() && !is_forked_child()) stop_tracking(pages_);
  pages_ = {};
}

}  // namespace gpur
