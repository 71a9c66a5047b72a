// Carries warnings that depend on element values from kernels to the host. A kernel sets a flag
// only when an element warns, and the flags are read along with the next wait for the queue.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "runtime/program/kernel.h"

namespace gpur {

class Device;

// One call of an operation that can warn. Each of its messages is reported at most once, however
// many kernels compute the operation.
struct WarningSource {
  explicit WarningSource(std::vector<std::string> messages);

  std::vector<std::string> messages;  // at most 32
  std::uint32_t reported_mask = 0;    // bit k is set once messages[k] has been reported
  std::uint64_t sequence_number;      // orders sources by creation
};

using WarningSources = std::vector<std::shared_ptr<WarningSource>>;

// The flag buffer of one queue.
class WarningFlags {
 public:
  explicit WarningFlags(Device& device);
  ~WarningFlags();
  WarningFlags(const WarningFlags&) = delete;
  WarningFlags& operator=(const WarningFlags&) = delete;

  // Assigns one flag to each message of `sources`, in order. It must outlive the kernel's launch.
  class Reservation {
   public:
    Reservation(Device& device, const WarningSources& sources);
    ~Reservation() { --flags_.reservation_count_; }
    Reservation(const Reservation&) = delete;
    Reservation& operator=(const Reservation&) = delete;

    // Appends the buffer, the index of the first flag, and the int that marks a flag as set.
    void append_arguments(Arguments& arguments) const;

   private:
    WarningFlags& flags_;
    int first_index_;
  };

  // Queues a non-blocking read of the assigned flags, if there are any. Returns OpenCL's status.
  int enqueue_read();

  // Reports the flags that enqueue_read() read. The queue must have drained since that call.
  void collect_warnings();

 private:
  struct Buffers;
  struct Flag {
    std::shared_ptr<WarningSource> source;
    std::size_t message_index;
  };

  void allocate_buffers();

  Device& device_;
  std::unique_ptr<Buffers> buffers_;
  std::vector<Flag> assigned_;
  std::size_t read_count_ = 0;
  int reservation_count_ = 0;
  // A set flag holds the current epoch, so flags are reused without a command that clears them.
  std::uint32_t epoch_ = 1;
};

bool has_pending_warnings();

// Removes and returns the reported messages of all devices, in the order of their sources.
std::vector<std::string> take_pending_warnings();

}  // namespace gpur
