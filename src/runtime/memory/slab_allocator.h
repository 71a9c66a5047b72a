// NVIDIA's driver takes about 0.1 ms to allocate a buffer, and a loop requests a new one for each
// temporary until R collects. So a size that keeps missing the pool gets several blocks at once, as
// sub-buffers of one allocation.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <unordered_map>

#include "runtime/memory/memory_pool.h"

namespace gpur {

class SlabAllocator {
 public:
  explicit SlabAllocator(Device& device) : device_(device) {}

  // Records a miss. Returns committed blocks of `capacity` bytes, or none if the caller should
  // allocate one itself.
  std::list<Buffer::Block> allocate_blocks(std::uint64_t capacity);

 private:
  Device& device_;
  std::unordered_map<std::uint64_t, std::uint64_t> block_counts_;  // allocated, by capacity
  std::shared_ptr<std::uint64_t> live_bytes_ = std::make_shared<std::uint64_t>(0);
};

}  // namespace gpur
