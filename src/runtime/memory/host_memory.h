// Accounts for the host memory that arrays hold. The host's garbage collector sees only their small
// handles, so collections are triggered from here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace gpur {

// Counts `bytes` of host memory as allocated, for the lifetime of this object.
class HostMemoryRecord {
 public:
  explicit HostMemoryRecord(std::uint64_t bytes);
  ~HostMemoryRecord();
  HostMemoryRecord(const HostMemoryRecord&) = delete;
  HostMemoryRecord& operator=(const HostMemoryRecord&) = delete;

 private:
  std::uint64_t bytes_;
};

// Includes device buffers once they exceed 1/16 of the process memory limit.
std::uint64_t get_host_allocated_bytes();

// The physical memory or the process limit in bytes, whichever is less.
std::uint64_t get_host_capacity();

// Throws error_code::out_of_memory if `bytes` exceeds get_host_capacity().
void require_host_capacity(std::uint64_t bytes);

// Collects if there may be much garbage, or if a further `bytes` would not fit.
void collect_before_host_allocation(std::uint64_t bytes = 0);

// Uninitialized memory, not yet counted by a HostMemoryRecord. Throws error_code::out_of_memory.
std::shared_ptr<void> allocate_on_host(std::uint64_t bytes);

// Requests huge pages for a large range that is about to be filled, to avoid 4 kB page faults.
void advise_huge_pages(void* data, std::size_t bytes);

}  // namespace gpur
