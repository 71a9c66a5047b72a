#include "runtime/transfer/channel.h"

#include <array>
#include <atomic>
#include <utility>

#include "runtime/host_callbacks.h"
#include "runtime/memory/headroom.h"
#include "runtime/memory/process_limits.h"

namespace gpur {
namespace {

constexpr std::size_t max_chunk_bytes = std::size_t{2} << 20, min_chunk_bytes = max_chunk_bytes / 4;
constexpr std::size_t max_thread_count = 12;

}  // namespace

// A short transfer has smaller chunks, to spread it over the threads. Below `min_chunk_bytes`,
// enqueueing a command takes longer than the PCIe transfer.
std::size_t Transfer::choose_chunk_bytes(std::size_t bytes) {
  std::size_t size = max_chunk_bytes;
  while (size > min_chunk_bytes && size * max_thread_count > bytes) size /= 2;
  return size;
}

std::size_t Transfer::get_thread_count() const {
  const std::size_t requested = std::min(max_thread_count, bytes / chunk_bytes);
  if (requested <= 1) return 1;
  const std::uint64_t unmapped = measure_unmapped_bytes();
  const std::uint64_t spare = unmapped - std::min(unmapped, headroom::device_array);
  return std::min<std::uint64_t>(
      {requested, get_usable_cpu_count(), 1 + spare / get_thread_address_space(),
       static_cast<std::uint64_t>(std::max(get_host_callbacks().get_thread_limit(), 1))});
}

// One thread's two pinned slots, for double buffering.
struct TransferChannel::StagingSlots {
  cl::Buffer pinned;
  std::vector<std::byte> pageable;
  std::byte* memory = nullptr;

  // Pinning may fail on a full device, which is exactly when arrays must be spilled.
  StagingSlots(const cl::Context& context, const cl::CommandQueue& queue) {
    cl_int status = CL_SUCCESS;
    pinned = cl::Buffer(context, CL_MEM_ALLOC_HOST_PTR, 2 * max_chunk_bytes, nullptr, &status);
    if (status == CL_SUCCESS) {
      memory = static_cast<std::byte*>(
          queue.enqueueMapBuffer(pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                 2 * max_chunk_bytes, nullptr, nullptr, &status));
    }
    if (status == CL_SUCCESS) return;
    pageable.resize(2 * max_chunk_bytes);
    memory = pageable.data();
  }

  cl_int run(const cl::CommandQueue& queue, const Transfer& transfer,
             std::atomic<std::size_t>& next_offset) const {
    struct Slot {
      std::byte* memory;
      cl::Event completion;
      std::size_t chunk_offset;
    };
    std::array<Slot, 2> slots{{{memory, {}, 0}, {memory + max_chunk_bytes, {}, 0}}};
    cl_int status = CL_SUCCESS;
    const auto complete_slot = [&](Slot& slot) {
      if (slot.completion() == nullptr) return;
      const cl_int wait_status = std::exchange(slot.completion, {}).wait();
      if (status == CL_SUCCESS) status = wait_status;
      if (status == CL_SUCCESS && !transfer.is_upload) {
        transfer.copy_chunk(slot.memory, slot.chunk_offset,
                            transfer.get_chunk_bytes_at(slot.chunk_offset));
      }
    };
    for (std::size_t step = 0;; ++step) {
      Slot& slot = slots[step % 2];
      complete_slot(slot);
      slot.chunk_offset = next_offset.fetch_add(transfer.chunk_bytes);
      if (status != CL_SUCCESS || slot.chunk_offset >= transfer.bytes) break;
      const std::size_t buffer_offset = transfer.offset + slot.chunk_offset;
      const std::size_t size = transfer.get_chunk_bytes_at(slot.chunk_offset);
      if (transfer.is_upload) transfer.copy_chunk(slot.memory, slot.chunk_offset, size);
      status = transfer.is_upload
                   ? queue.enqueueWriteBuffer(transfer.buffer, CL_FALSE, buffer_offset, size,
                                              slot.memory, nullptr, &slot.completion)
                   : queue.enqueueReadBuffer(transfer.buffer, CL_FALSE, buffer_offset, size,
                                             slot.memory, nullptr, &slot.completion);
      if (status == CL_SUCCESS) status = queue.flush();
    }
    for (Slot& slot : slots) complete_slot(slot);
    return status;
  }
};

TransferChannel::TransferChannel(cl::Context context, cl::CommandQueue queue, bool uses_mapping)
    : context_(std::move(context)), command_queue_(std::move(queue)), uses_mapping_(uses_mapping) {}

TransferChannel::~TransferChannel() = default;

cl_int TransferChannel::run_transfer(const Transfer& transfer, std::size_t thread_count) {
  const std::lock_guard<std::mutex> lock(mutex_);
  return uses_mapping_ ? transfer_mapped(transfer, thread_count)
                       : transfer_staged(transfer, thread_count);
}

cl_int TransferChannel::transfer_mapped(const Transfer& transfer, std::size_t thread_count) {
  cl_int status = CL_SUCCESS;
  auto* const mapped = static_cast<std::byte*>(command_queue_.enqueueMapBuffer(
      transfer.buffer, CL_TRUE, transfer.is_upload ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_READ,
      transfer.offset, transfer.bytes, nullptr, nullptr, &status));
  if (status != CL_SUCCESS) return status;
  std::atomic<std::size_t> next_offset{0};
  thread_pool_.run(thread_count, [&](std::size_t) {
    for (std::size_t chunk_offset = 0;
         (chunk_offset = next_offset.fetch_add(transfer.chunk_bytes)) < transfer.bytes;) {
      transfer.copy_chunk(mapped + chunk_offset, chunk_offset,
                          transfer.get_chunk_bytes_at(chunk_offset));
    }
  });
  return command_queue_.enqueueUnmapMemObject(transfer.buffer, mapped);
}

cl_int TransferChannel::transfer_staged(const Transfer& transfer, std::size_t thread_count) {
  while (staging_slots_.size() < thread_count)
    staging_slots_.push_back(std::make_unique<StagingSlots>(context_, command_queue_));
  std::atomic<std::size_t> next_offset{0};
  std::atomic<cl_int> failure{CL_SUCCESS};
  thread_pool_.run(thread_count, [&](std::size_t thread_index) {
    const cl_int status = staging_slots_[thread_index]->run(command_queue_, transfer, next_offset);
    if (status != CL_SUCCESS) failure = status;
  });
  return failure;
}

}  // namespace gpur
