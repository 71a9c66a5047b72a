// Large transfers. PCIe is several times faster than one core's memcpy, but only from pinned
// memory, so chunks pass through pinned staging slots on several threads.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/opencl.h"
#include "runtime/transfer/staging.h"
#include "runtime/transfer/thread_pool.h"

namespace gpur {

// A transfer of at most this size is a single command.
constexpr std::size_t small_transfer_bytes = std::size_t{256} << 10;

struct Transfer {
  const cl::Buffer& buffer;
  std::size_t offset, bytes;
  const Staging::ChunkCallback& copy_chunk;
  bool is_upload;
  std::size_t chunk_bytes = choose_chunk_bytes(bytes);

  static std::size_t choose_chunk_bytes(std::size_t bytes);
  std::size_t get_chunk_bytes_at(std::size_t chunk_offset) const {
    return std::min(chunk_bytes, bytes - chunk_offset);
  }
  std::size_t get_thread_count() const;  // uses a host callback, so main thread only
};

// A command queue with its staging slots and threads. It runs one transfer at a time.
class TransferChannel {
 public:
  // With `uses_mapping`, it maps the device buffer and needs no staging slots.
  TransferChannel(cl::Context context, cl::CommandQueue queue, bool uses_mapping);
  ~TransferChannel();

  const cl::CommandQueue& command_queue() const { return command_queue_; }
  cl_int run_transfer(const Transfer& transfer, std::size_t thread_count);

 private:
  struct StagingSlots;
  cl_int transfer_mapped(const Transfer& transfer, std::size_t thread_count);
  cl_int transfer_staged(const Transfer& transfer, std::size_t thread_count);

  cl::Context context_;
  cl::CommandQueue command_queue_;
  bool uses_mapping_;
  std::vector<std::unique_ptr<StagingSlots>> staging_slots_;
  ThreadPool thread_pool_;
  std::mutex mutex_;
};

}  // namespace gpur
