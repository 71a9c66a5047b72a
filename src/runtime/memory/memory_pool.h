#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <string>

#include "runtime/memory/gc_policy.h"

namespace gpur {

class Device;
class SlabAllocator;

// A device allocation, which returns to its pool on destruction.
class Buffer {
 public:
  struct Block;  // the driver's allocation
  Buffer(Device& device, std::list<Block>::iterator block) : device_(device), block_(block) {}
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  Device& device() const { return device_; }
  const Block& block() const;
  std::uint64_t capacity() const;

 private:
  Device& device_;
  std::list<Block>::iterator block_;
};

// Caches freed buffers, and triggers the host's garbage collector before the device fills. To the
// host an array is a small handle, which causes no memory pressure.
class MemoryPool {
 public:
  explicit MemoryPool(Device& device);
  ~MemoryPool();
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;

  // Uninitialized memory. Throws error_code::out_of_memory.
  std::shared_ptr<Buffer> allocate(std::uint64_t bytes);

  // Collects now if allocate(bytes) would, for lazy work that may run where the host cannot
  // collect. Returns false if `bytes` exceeds max_buffer_bytes().
  bool collect_before_allocation(std::uint64_t bytes);

  // Throws error_code::out_of_memory if `bytes` exceeds max_buffer_bytes().
  void require_fits(std::uint64_t bytes) const;

  // Handles an out-of-memory status from the driver, which can occur below the limit: collects,
  // empties the cache, and spills about `bytes` to the host. Returns false if nothing was freed.
  bool reclaim_memory(std::uint64_t bytes = 0);

  // Returns the cached buffers to the driver.
  void release_cached() { trim_cache(0); }

  std::uint64_t used_bytes() const { return used_bytes_; }
  std::uint64_t cached_bytes() const { return cached_bytes_; }
  std::uint64_t peak_bytes() const { return peak_bytes_; }
  std::uint64_t limit_bytes() const;
  std::uint64_t max_buffer_bytes() const;
  void reset_peak() { peak_bytes_ = used_bytes_; }

 private:
  friend class Buffer;
  using Blocks = std::list<Buffer::Block>;
  using BlocksBySize = std::multimap<std::uint64_t, Blocks::iterator>;

  void release_block(Blocks::iterator block) noexcept;
  BlocksBySize::iterator find_cached(std::uint64_t bytes);
  void collect_if_needed(std::uint64_t bytes, std::uint64_t limit);
  bool exceeds_limit(std::uint64_t bytes, std::uint64_t limit);
  void evict_arrays(std::uint64_t bytes);
  void cache_block(Blocks& source, Blocks::iterator block);
  void refill_from_slab(std::uint64_t bytes);
  Blocks::iterator create_block(std::uint64_t bytes);
  void trim_cache(std::uint64_t max_cached_bytes);
  std::uint64_t get_gc_threshold(std::uint64_t limit) const;
  std::uint64_t get_max_cached() const;
  bool is_process_limited() const;

  Device& device_;
  bool is_pooling_;
  std::uint64_t process_share_;  // of the process's memory limit, if the device uses host memory
  Blocks in_use_, free_list_;    // free_list_ is in least-recently-used order
  BlocksBySize free_by_size_;
  std::uint64_t used_bytes_ = 0, cached_bytes_ = 0, peak_bytes_ = 0;
  GcPolicy gc_policy_;
  std::unique_ptr<SlabAllocator> slab_allocator_;
  bool is_near_limit_ = false;         // the last full collection freed too little
  bool is_evicting_ = false;           // the downloads of an eviction must not trigger another
  bool driver_out_of_memory_ = false;  // the driver has reported that at least once
};

// The bytes in use on the devices whose buffers count against a memory limit of the process.
std::uint64_t get_limited_pool_bytes();

// Such as "1.5 GB".
std::string format_bytes(double bytes);

}  // namespace gpur
