#include "runtime/memory/slab_allocator.h"

#include <algorithm>

#include "runtime/device/device.h"
#include "runtime/device/queue.h"
#include "runtime/memory/block.h"
#include "runtime/transfer/staging.h"

namespace gpur {
namespace {

constexpr std::uint64_t min_slab_blocks = 4, max_slab_blocks = 32;
constexpr std::uint64_t max_slab_bytes = std::uint64_t{128} << 20;
constexpr std::size_t max_tracked_sizes = 1024;

// The driver frees a slab only with its last block, so all slabs together get a small share of the
// device.
constexpr std::uint64_t device_share_divisor = 32;

}  // namespace

std::list<Buffer::Block> SlabAllocator::allocate_blocks(std::uint64_t capacity) {
  if (block_counts_.size() == max_tracked_sizes) block_counts_.clear();
  // At most doubling the count bounds the blocks that are never used.
  std::uint64_t& block_count = block_counts_[capacity];
  const std::uint64_t count = std::min({block_count++, max_slab_blocks, max_slab_bytes / capacity});
  const std::uint64_t bytes = count * capacity;
  if (count < min_slab_blocks ||
      *live_bytes_ + bytes > device_.info().global_memory / device_share_divisor) {
    return {};
  }
  cl_int status = CL_SUCCESS;
  Buffer::Block slab{
      cl::Buffer(device_.queue().context(), CL_MEM_READ_WRITE, bytes, nullptr, &status), bytes, {}};
  if (status != CL_SUCCESS || device_.staging().commit_block(slab) != CL_SUCCESS) return {};

  *live_bytes_ += bytes;
  const std::shared_ptr<void> lease(nullptr,
                                    [live = live_bytes_, bytes](void*) { *live -= bytes; });
  std::list<Buffer::Block> blocks;
  for (cl_buffer_region region{0, capacity}; region.origin < bytes; region.origin += capacity) {
    const cl::Buffer memory = slab.memory.createSubBuffer(
        CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    if (status != CL_SUCCESS) return {};
    blocks.push_back({memory, capacity, {}, true, lease});
  }
  block_count += count - 1;
  return blocks;
}

}  // namespace gpur
