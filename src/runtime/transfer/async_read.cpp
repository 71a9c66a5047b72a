#include "runtime/transfer/async_read.h"

#include <list>
#include <map>

#include "runtime/device/device.h"
#include "runtime/device/queue.h"
#include "runtime/memory/block.h"

namespace gpur {

// A read into pageable memory blocks on some drivers.
struct PinnedWord {
  cl::Buffer memory;
  int* word = nullptr;
};

namespace {

// The queue is in order, so a word may be reused before its last read has completed.
std::list<PinnedWord>& get_free_words(const Device& device) {
  static auto* const free_words =
      new std::map<const Device*, std::list<PinnedWord>>();  // never freed
  return (*free_words)[&device];
}

PinnedWord allocate_pinned_word(Device& device) {
  Queue& queue = device.queue();
  PinnedWord pinned;
  queue.submit("pinning memory", [&] {
    cl_int status = CL_SUCCESS;
    pinned.memory =
        cl::Buffer(queue.context(), CL_MEM_ALLOC_HOST_PTR, sizeof(int), nullptr, &status);
    if (status != CL_SUCCESS) return status;
    pinned.word = static_cast<int*>(
        queue.command_queue().enqueueMapBuffer(pinned.memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                               0, sizeof(int), nullptr, nullptr, &status));
    return status;
  });
  return pinned;
}

}  // namespace

struct AsyncIntRead::PendingRead {
  explicit PendingRead(Device& target_device)
      : device(target_device), free_words(get_free_words(target_device)) {
    if (free_words.empty()) free_words.push_back(allocate_pinned_word(device));
    reserved.splice(reserved.end(), free_words, free_words.begin());
  }
  ~PendingRead() { free_words.splice(free_words.end(), reserved); }
  PendingRead(const PendingRead&) = delete;
  PendingRead& operator=(const PendingRead&) = delete;

  Device& device;
  std::list<PinnedWord>& free_words;
  std::list<PinnedWord> reserved;
  cl::Event completion;
};

AsyncIntRead::AsyncIntRead(const Buffer& buffer)
    : read_(std::make_unique<PendingRead>(buffer.device())) {
  Queue& queue = read_->device.queue();
  queue.submit("a download", [&] {
    const cl_int status = queue.command_queue().enqueueReadBuffer(
        buffer.block().memory, CL_FALSE, 0, sizeof(int), read_->reserved.front().word, nullptr,
        &read_->completion);
    return status == CL_SUCCESS ? queue.command_queue().flush() : status;
  });
  read_->device.counters().downloaded_bytes += sizeof(int);
}

AsyncIntRead::~AsyncIntRead() = default;

int AsyncIntRead::get() const {
  read_->device.queue().wait_for_event(read_->completion);
  return *read_->reserved.front().word;
}

}  // namespace gpur
