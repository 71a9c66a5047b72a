#pragma once

#include "runtime/memory/memory_pool.h"
#include "runtime/opencl.h"

namespace gpur {

struct Buffer::Block {
  cl::Buffer memory;
  std::uint64_t capacity = 0;
  std::multimap<std::uint64_t, std::list<Block>::iterator>::iterator
      free_list_entry;                         // valid while the block is cached
  mutable bool is_committed = false;           // the driver has allocated its storage
  std::shared_ptr<void> slab_lease = nullptr;  // see slab_allocator.h
};

}  // namespace gpur
