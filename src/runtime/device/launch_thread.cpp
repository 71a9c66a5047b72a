#include "runtime/device/launch_thread.h"

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <system_error>
#include <thread>

#include "runtime/fork.h"

namespace gpur {
namespace {

// The thread wakes after `burst_length` commands within `idle_timeout`, and sleeps again after that
// long without one.
constexpr int burst_length = 4;
constexpr std::chrono::microseconds idle_timeout{1000};

// A spinning thread must leave its core to the other hardware thread, which may be R's.
void pause_spin() {
#ifdef __x86_64__
  for (int count = 0; count < 16; ++count) __builtin_ia32_pause();
#else
  std::this_thread::yield();
#endif
}

// A ring buffer with one producer, R's thread, and one consumer.
class LaunchThread {
 public:
  // Only a running thread gets commands, so that none waits for it to be scheduled.
  template <class Command>
  bool post(const Command& command, std::atomic<cl_int>& failure) {
    std::uint64_t count = posted_;
    if ((count & sleeping_bit) != 0) {
      if (detect_burst()) wake();
      return false;
    }
    while (count - consumed_ == ring_.size()) std::this_thread::yield();
    ring_[count % ring_.size()].assign(command, failure);
    return posted_.compare_exchange_strong(count, count + 1);
  }

  void wait_until_drained() const {
    while (consumed_ != (posted_ & ~sleeping_bit) && !is_forked_child()) std::this_thread::yield();
  }

 private:
  using Clock = std::chrono::steady_clock;

  // A bit of `posted_`, so that the thread cannot fall asleep just as a command is posted.
  static constexpr std::uint64_t sleeping_bit = std::uint64_t{1} << 63;

  // Not a variant, so that `launch` keeps its allocation.
  struct Slot {
    void assign(const LaunchCommand& command, std::atomic<cl_int>& status) {
      launch = command;
      write.bytes = 0;
      failure = &status;
    }
    void assign(const WriteCommand& command, std::atomic<cl_int>& status) {
      write = command;
      failure = &status;
    }
    cl_int enqueue() const { return write.bytes > 0 ? write.enqueue() : launch.enqueue(); }

    LaunchCommand launch;
    WriteCommand write;
    std::atomic<cl_int>* failure = nullptr;
  };

  bool detect_burst() {
    if (++burst_count_ < burst_length) return false;
    burst_count_ = 0;
    const Clock::time_point start = burst_start_;
    burst_start_ = Clock::now();
    return burst_start_ - start < idle_timeout;
  }

  void wake() {
    const std::lock_guard<std::mutex> lock(mutex_);
    is_requested_ = true;
    requested_.notify_one();
    if (has_thread_) return;
    try {
      std::thread([this] { run_worker(); }).detach();
      // This runs before the exit handlers of the driver, which were registered earlier.
      std::atexit(wait_for_pending_launches);
      has_thread_ = true;
    } catch (const std::system_error&) {
      is_requested_ = false;
    }
  }

  void sleep_until_requested() {
    std::unique_lock<std::mutex> lock(mutex_);
    requested_.wait(lock, [this] { return is_requested_; });
    is_requested_ = false;
    posted_ &= ~sleeping_bit;
  }

  // Whether more than `count` commands have been posted. Otherwise the thread must sleep.
  bool wait_for_post(std::uint64_t count) {
    if (posted_ != count) return true;
    const Clock::time_point deadline = Clock::now() + idle_timeout;
    while (posted_ == count && Clock::now() < deadline) pause_spin();
    return !posted_.compare_exchange_strong(count, count | sleeping_bit);
  }

  [[noreturn]] void run_worker() {
    for (;;) {
      sleep_until_requested();
      for (std::uint64_t count = consumed_; wait_for_post(count); consumed_ = ++count) {
        const Slot& slot = ring_[count % ring_.size()];
        if (*slot.failure != CL_SUCCESS) continue;
        if (const cl_int status = slot.enqueue(); status != CL_SUCCESS) *slot.failure = status;
      }
    }
  }

  std::array<Slot, 128> ring_;
  alignas(64) std::atomic<std::uint64_t> posted_{sleeping_bit};
  alignas(64) std::atomic<std::uint64_t> consumed_{0};
  alignas(64) int burst_count_ = 0;
  Clock::time_point burst_start_;
  std::mutex mutex_;
  std::condition_variable requested_;
  bool is_requested_ = false, has_thread_ = false;
};

// Never freed, since its thread is still waiting when the process ends.
LaunchThread& get_launch_thread() {
  static auto* const instance = new LaunchThread();
  return *instance;
}

}  // namespace

cl_int LaunchCommand::enqueue(cl_event* event) const {
  for (const ArgumentUpdate& update : argument_updates) {
    const cl_int status = clSetKernelArg(kernel, update.index, update.size, update.bytes.data());
    if (status != CL_SUCCESS) return status;
  }
  return clEnqueueNDRangeKernel(queue, kernel, 3, global_offset.data(), global_size.data(),
                                local_size.data(), 0, nullptr, event);
}

cl_int WriteCommand::enqueue() const {
  return clEnqueueWriteBuffer(queue, memory, CL_FALSE, offset, bytes, data, 0, nullptr, nullptr);
}

bool try_post_command(const LaunchCommand& launch, std::atomic<cl_int>& failure) {
  return get_launch_thread().post(launch, failure);
}

bool try_post_command(const WriteCommand& write, std::atomic<cl_int>& failure) {
  return get_launch_thread().post(write, failure);
}

void wait_for_pending_launches() noexcept { get_launch_thread().wait_until_drained(); }

}  // namespace gpur
