#include "runtime/memory/memory_pool.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "runtime/device/device.h"
#include "runtime/device/launch_thread.h"
#include "runtime/device/queue.h"
#include "runtime/error.h"
#include "runtime/fork.h"
#include "runtime/host_callbacks.h"
#include "runtime/memory/block.h"
#include "runtime/memory/headroom.h"
#include "runtime/memory/process_limits.h"
#include "runtime/memory/slab_allocator.h"
#include "runtime/transfer/staging.h"

namespace gpur {
namespace {

constexpr std::uint64_t megabyte = std::uint64_t{1} << 20;
constexpr std::uint64_t size_granularity = 512;

std::uint64_t round_to_granularity(std::uint64_t bytes) {
  return std::max(size_granularity,
                  (bytes + size_granularity - 1) / size_granularity * size_granularity);
}

// The share of the process memory limit for the arrays of a device that uses host memory. It
// depends on no measurement, so that chunk sizes, and thus results, are the same in every run.
std::uint64_t get_process_share(const DeviceInfo& info) {
  const std::uint64_t limit = get_process_memory_limit();
  if (!info.shares_host_memory || limit == unlimited_bytes) return unlimited_bytes;
  return limit - std::min(limit / 2, 1024 * megabyte);
}

std::uint64_t limited_pool_bytes = 0;

}  // namespace

std::uint64_t get_limited_pool_bytes() { return limited_pool_bytes; }

std::string format_bytes(double bytes) {
  constexpr std::array<const char*, 6> units = {"bytes", "kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%.3g ", bytes);
  return str_cat(digits.data(), units[unit]);
}

Buffer::~Buffer() { device_.memory().release_block(block_); }
const Buffer::Block& Buffer::block() const { return *block_; }
std::uint64_t Buffer::capacity() const { return block_->capacity; }

// GPUR_NO_POOL gives each array a new buffer of its exact size, so that a checker sees every
// overrun.
MemoryPool::MemoryPool(Device& device)
    : device_(device),
      is_pooling_(std::getenv("GPUR_NO_POOL") == nullptr),
      process_share_(get_process_share(device.info())),
      slab_allocator_(std::make_unique<SlabAllocator>(device)) {}

MemoryPool::~MemoryPool() = default;

std::uint64_t MemoryPool::limit_bytes() const {
  if (device_.is_host()) return device_.info().global_memory;
  return std::min(
      {device_.info().global_memory, process_share_, get_host_callbacks().get_memory_limit()});
}

std::uint64_t MemoryPool::max_buffer_bytes() const {
  return std::min(limit_bytes(), device_.info().max_allocation);
}

// The maximum bytes of garbage or of cached buffers. It is lower for memory shared with the host.
std::uint64_t MemoryPool::get_gc_threshold(std::uint64_t limit) const {
  const std::uint64_t threshold = std::min(limit / 2, device_.info().global_memory / 3);
  return device_.info().shares_host_memory
             ? std::min({threshold, 1024 * megabyte, get_max_cached()})
             : threshold;
}

// A failed host allocation cannot reclaim the cache, so under a process limit it stays small.
std::uint64_t MemoryPool::get_max_cached() const {
  return is_process_limited() ? process_share_ / 8 : unlimited_bytes;
}

bool MemoryPool::is_process_limited() const { return process_share_ != unlimited_bytes; }

std::shared_ptr<Buffer> MemoryPool::allocate(std::uint64_t bytes) {
  if (!collect_before_allocation(bytes)) require_fits(bytes);
  if (find_cached(bytes) == free_by_size_.end()) refill_from_slab(bytes);
  Blocks::iterator block;
  if (const auto entry = find_cached(bytes); entry != free_by_size_.end()) {
    block = entry->second;
    free_by_size_.erase(entry);
    in_use_.splice(in_use_.end(), free_list_, block);
    cached_bytes_ -= block->capacity;
  } else {
    block = create_block(bytes);
  }
  used_bytes_ += block->capacity;
  if (is_process_limited()) limited_pool_bytes += block->capacity;
  peak_bytes_ = std::max(peak_bytes_, used_bytes_);
  return std::make_shared<Buffer>(device_, block);
}

bool MemoryPool::collect_before_allocation(std::uint64_t bytes) {
  require_not_forked();
  const std::uint64_t limit = limit_bytes();
  if (bytes > std::min(limit, device_.info().max_allocation)) return false;
  // The user may have lowered the limit.
  if (used_bytes_ + cached_bytes_ > limit) trim_cache(limit - std::min(limit, used_bytes_));
  if (find_cached(bytes) == free_by_size_.end()) collect_if_needed(bytes, limit);
  return true;
}

void MemoryPool::require_fits(std::uint64_t bytes) const {
  if (bytes <= max_buffer_bytes()) return;
  fail(error_code::out_of_memory, "cannot allocate ", format_bytes(static_cast<double>(bytes)),
       ": it does not fit on ", device_.info().name, ", where the maximum size of an array is ",
       format_bytes(static_cast<double>(max_buffer_bytes())),
       max_buffer_bytes() == get_host_callbacks().get_memory_limit()
           ? " under options(gpuR.memory.limit)"
           : "",
       max_buffer_bytes() == process_share_ ? " under the process's memory limit" : "",
       ". Only a gpuMatrix or gpuVector may be larger, and only in the functions that "
       "?`gpuR-memory` lists. Work in blocks, or use type = \"float\".");
}

MemoryPool::BlocksBySize::iterator MemoryPool::find_cached(std::uint64_t bytes) {
  const auto entry = free_by_size_.lower_bound(bytes);
  const bool fits =
      entry != free_by_size_.end() && entry->first <= bytes + bytes / 8 + size_granularity;
  return fits ? entry : free_by_size_.end();
}

bool MemoryPool::exceeds_limit(std::uint64_t bytes, std::uint64_t limit) {
  return used_bytes_ + round_to_granularity(bytes) > limit &&
         find_cached(bytes) == free_by_size_.end();
}

// Collecting frees buffers into the pool, so no iterator is held across it.
void MemoryPool::collect_if_needed(std::uint64_t bytes, std::uint64_t limit) {
  gc_policy_.maybe_collect_minor(used_bytes_, get_gc_threshold(limit), exceeds_limit(bytes, limit));
  // If the live arrays exceed the limit, a full collection per allocation frees almost nothing, and
  // can cost more than spilling an array.
  if (is_near_limit_ && exceeds_limit(bytes, limit) && gc_policy_.is_spill_cheaper(bytes)) {
    evict_arrays(used_bytes_ + round_to_granularity(bytes) - limit);
  }
  if (find_cached(bytes) != free_by_size_.end()) return;
  if (gc_policy_.maybe_collect_full(used_bytes_, get_gc_threshold(limit),
                                    exceeds_limit(bytes, limit))) {
    is_near_limit_ = exceeds_limit(bytes, limit);
  }
}

void MemoryPool::evict_arrays(std::uint64_t bytes) {
  if (is_evicting_) return;
  struct EvictionGuard {
    bool& is_evicting;
    ~EvictionGuard() { is_evicting = false; }
  } const guard{is_evicting_ = true};
  get_host_callbacks().evict_arrays(device_, bytes);
}

bool MemoryPool::reclaim_memory(std::uint64_t bytes) {
  driver_out_of_memory_ = true;
  const std::uint64_t previous_bytes = used_bytes_ + cached_bytes_;
  if (!is_evicting_) get_host_callbacks().collect_garbage(true);
  release_cached();
  const std::uint64_t freed = previous_bytes - std::min(previous_bytes, used_bytes_);
  const std::uint64_t requested_bytes = bytes > 0 ? bytes : std::min(used_bytes_, 256 * megabyte);
  if (freed < requested_bytes) evict_arrays(requested_bytes - freed);
  release_cached();
  return used_bytes_ < previous_bytes;
}

// LIFO among equal sizes, so that surplus buffers age and are released.
void MemoryPool::cache_block(Blocks& source, Blocks::iterator block) {
  block->free_list_entry = free_by_size_.emplace_hint(free_by_size_.lower_bound(block->capacity),
                                                      block->capacity, block);
  free_list_.splice(free_list_.end(), source, block);
  cached_bytes_ += block->capacity;
}

// Only while memory is plentiful, since releasing one block of a slab frees nothing.
void MemoryPool::refill_from_slab(std::uint64_t bytes) {
  const DeviceInfo& info = device_.info();
  if (info.compute_capability == 0 || !is_pooling_ || driver_out_of_memory_ ||
      limit_bytes() < info.global_memory || used_bytes_ + cached_bytes_ > info.global_memory / 2) {
    return;
  }
  Blocks blocks = slab_allocator_->allocate_blocks(round_to_granularity(bytes));
  while (!blocks.empty()) cache_block(blocks, blocks.begin());
}

MemoryPool::Blocks::iterator MemoryPool::create_block(std::uint64_t bytes) {
  const std::uint64_t capacity =
      is_pooling_ ? round_to_granularity(bytes) : std::max<std::uint64_t>(bytes, 1);
  const std::uint64_t limit = limit_bytes();
  if (used_bytes_ + capacity > limit) evict_arrays(used_bytes_ + capacity - limit);
  if (used_bytes_ + capacity > limit) {
    fail(error_code::out_of_memory, "cannot allocate ", format_bytes(static_cast<double>(bytes)),
         " on ", device_.info().name, ": ", format_bytes(static_cast<double>(used_bytes_)), " of ",
         format_bytes(static_cast<double>(limit)),
         limit == process_share_ ? ", its share of the process's memory limit," : "",
         " are in use, by vcl* objects and by this call. Remove objects that you no longer need, "
         "make them gpu* objects, which can spill to the host, or use type = \"float\".");
  }
  trim_cache(std::min(get_gc_threshold(limit), limit - used_bytes_ - capacity));
  if (device_.info().shares_host_memory)
    require_allocation_headroom(capacity, headroom::device_array);

  // With this flag a driver that uses host memory allocates now, where it can report a failure.
  const cl_mem_flags flags = CL_MEM_READ_WRITE | (device_.is_cpu() ? CL_MEM_ALLOC_HOST_PTR : 0);
  Queue& queue = device_.queue();
  for (;;) {
    cl_int status = CL_SUCCESS;
    Buffer::Block block{
        cl::Buffer(queue.context(), flags, capacity, nullptr, &status), capacity, {}};
    // Other drivers allocate at first use, and may report a failure only after the result is
    // considered computed. Committing the block costs as much as a small operation.
    if (status == CL_SUCCESS &&
        (driver_out_of_memory_ || (capacity >= megabyte && !device_.is_cpu()))) {
      status = device_.staging().commit_block(block);
      block.is_committed = true;
    }
    if (status == CL_SUCCESS) return in_use_.insert(in_use_.end(), std::move(block));
    if (status != CL_MEM_OBJECT_ALLOCATION_FAILURE && status != CL_OUT_OF_HOST_MEMORY &&
        status != CL_OUT_OF_RESOURCES) {
      check_status(status, device_, "allocating an array");
    }
    block.memory = cl::Buffer();
    const bool freed = reclaim_memory(capacity);
    queue.finish();  // a buffer is released only after the commands that use it
    if (!freed) {
      fail(error_code::out_of_memory, "cannot allocate ", format_bytes(static_cast<double>(bytes)),
           " on ", device_.info().name, ": the driver is out of memory, with ",
           format_bytes(static_cast<double>(used_bytes_)), " of ",
           format_bytes(static_cast<double>(limit)),
           " in use here. Another process may be holding the rest. Remove objects that you no "
           "longer need, or set options(gpuR.memory.limit) to what is free.");
    }
  }
}

void MemoryPool::release_block(Blocks::iterator block) noexcept {
  if (is_forked_child()) return;  // the parent owns the memory
  used_bytes_ -= block->capacity;
  if (is_process_limited()) limited_pool_bytes -= block->capacity;
  gc_policy_.lower_baseline(used_bytes_);
  if (!is_pooling_) {
    // Oclgrind would apply an old buffer's shadow state to a new buffer at the same address.
    static const bool keeps_addresses = std::getenv("OCLGRIND_UNINITIALIZED") != nullptr;
    if (keeps_addresses) block->memory() = nullptr;  // never released
    wait_for_pending_launches();
    in_use_.erase(block);
    return;
  }
  cache_block(in_use_, block);
  if (cached_bytes_ > get_max_cached()) trim_cache(get_max_cached());
}

void MemoryPool::trim_cache(std::uint64_t max_cached_bytes) {
  if (is_forked_child()) return;
  while (cached_bytes_ > max_cached_bytes) {
    wait_for_pending_launches();
    cached_bytes_ -= free_list_.front().capacity;
    free_by_size_.erase(free_list_.front().free_list_entry);
    free_list_.pop_front();
  }
}

}  // namespace gpur
