#include "runtime/memory/host_memory.h"

#include <algorithm>
#include <cstdlib>

#include "runtime/error.h"
#include "runtime/memory/gc_policy.h"
#include "runtime/memory/headroom.h"
#include "runtime/memory/memory_pool.h"
#include "runtime/memory/process_limits.h"
#include "runtime/os.h"

namespace gpur {
namespace {

std::uint64_t host_allocated_bytes = 0;
GcPolicy host_gc_policy;

[[noreturn]] void fail_host_allocation(std::uint64_t bytes) {
  fail(error_code::out_of_memory, "cannot allocate ", format_bytes(static_cast<double>(bytes)),
       ": it does not fit on the device, nor on the host, where gpuR objects hold ",
       format_bytes(static_cast<double>(host_allocated_bytes)), " of ",
       format_bytes(static_cast<double>(get_host_capacity())),
       ". Work in blocks, or use type = \"float\".");
}

}  // namespace

HostMemoryRecord::HostMemoryRecord(std::uint64_t bytes) : bytes_(bytes) {
  host_allocated_bytes += bytes;
}

HostMemoryRecord::~HostMemoryRecord() {
  host_allocated_bytes -= bytes_;
  host_gc_policy.lower_baseline(host_allocated_bytes);
}

std::uint64_t get_host_allocated_bytes() {
  const std::uint64_t pool_bytes = get_limited_pool_bytes();
  return host_allocated_bytes + (pool_bytes > get_process_memory_limit() / 16 ? pool_bytes : 0);
}

std::uint64_t get_host_capacity() {
  static const std::uint64_t bytes = std::min(get_physical_memory(), get_process_memory_limit());
  return bytes;
}

void require_host_capacity(std::uint64_t bytes) {
  if (bytes > get_host_capacity()) fail_host_allocation(bytes);
}

void collect_before_host_allocation(std::uint64_t bytes) {
  if (host_allocated_bytes < min_garbage_bytes) return;
  const std::uint64_t threshold = std::min(get_host_capacity() / 16, 16 * min_garbage_bytes);
  const auto is_low_on_memory = [&] {
    return bytes > 0 && host_allocated_bytes + bytes > get_host_capacity() / 2;
  };
  host_gc_policy.maybe_collect_minor(host_allocated_bytes, threshold, is_low_on_memory());
  host_gc_policy.maybe_collect_full(host_allocated_bytes, threshold, is_low_on_memory());
}

std::shared_ptr<void> allocate_on_host(std::uint64_t bytes) {
  require_host_capacity(bytes);
  collect_before_host_allocation(bytes);
  require_allocation_headroom(bytes, headroom::host_array);
  // The system may overcommit, and would kill the process when the memory was touched.
  const bool fits = host_allocated_bytes + bytes <= get_host_capacity();
  void* const data = fits ? std::malloc(std::max<std::uint64_t>(bytes, 1)) : nullptr;
  if (data == nullptr) fail_host_allocation(bytes);
  advise_huge_pages(data, bytes);
  return {data, std::free};
}

void advise_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (std::align(huge_page, 4 * huge_page, data, bytes) != nullptr) {
    madvise(data, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace gpur
