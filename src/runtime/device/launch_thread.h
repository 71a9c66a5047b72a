// A driver can take longer to enqueue a small launch than R takes to request the next. During a
// burst of launches and small uploads, a background thread therefore enqueues them, in order.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <vector>

#include "runtime/opencl.h"

namespace gpur {

// The arguments of one kernel launch. It does not own its handles.
struct LaunchCommand {
  struct ArgumentUpdate {
    cl_uint index;
    std::size_t size;
    std::array<unsigned char, 16> bytes;
  };

  cl_command_queue queue = nullptr;
  cl_kernel kernel = nullptr;
  std::array<std::size_t, 3> global_size{}, local_size{}, global_offset{};
  std::vector<ArgumentUpdate> argument_updates;  // changed since the kernel's last launch

  cl_int enqueue(cl_event* event = nullptr) const;
};

// A non-blocking upload of at least one byte. It owns neither its handles nor its data.
struct WriteCommand {
  cl_command_queue queue = nullptr;
  cl_mem memory = nullptr;
  std::size_t offset = 0, bytes = 0;
  const void* data = nullptr;

  cl_int enqueue() const;
};

// Posts a command to the thread, which stores the first error status in `failure` and then skips
// the commands that share it. Returns false, with no effect, outside a burst.
bool try_post_command(const LaunchCommand& launch, std::atomic<cl_int>& failure);
bool try_post_command(const WriteCommand& write, std::atomic<cl_int>& failure);

// Waits until all posted commands are enqueued. Call it before any other use of their queue or
// kernels, and before releasing a buffer.
void wait_for_pending_launches() noexcept;

}  // namespace gpur
