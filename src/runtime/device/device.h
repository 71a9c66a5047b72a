#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runtime/device/discovery.h"
#include "runtime/error.h"
#include "runtime/memory/memory_pool.h"
#include "runtime/program/kernel.h"

namespace gpur {

class ProgramCache;
class Queue;
class Staging;

struct DeviceCounters {
  std::uint64_t uploaded_bytes = 0, downloaded_bytes = 0;
  std::uint64_t launch_count = 0, compile_count = 0;
  double build_seconds = 0;  // building programs, or loading them from the disk cache
};

// One OpenCL device with its context, in-order queue, memory pool and programs. The context is
// created on first use. Devices are never destroyed, since drivers may unload first at process
// exit.
class Device {
 public:
  // `handle` is the cl_device_id.
  Device(void* handle, DeviceInfo info, int context_id);
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  const DeviceInfo& info() const { return info_; }
  int context_id() const { return context_id_; }
  // Whether this is no OpenCL device, but the host as a fallback; see docs/fallback.md.
  bool is_host() const { return handle_ == nullptr && context_id_ > 0; }
  void require_opencl() const {
    if (is_host()) throw KernelRequiredError();
  }
  bool is_cpu() const { return info_.kind == DeviceKind::cpu; }

  // Whether the device is available, and has not failed its self-test, which the first call runs.
  // If the driver fails to run it, the device's first use tries again and reports the error.
  bool is_usable();

  // Why a device is not usable.
  std::string format_unusable_reason() const;

  // Lowers info().max_work_group_size to the limit in `error`. Returns false if it is no lower.
  bool limit_work_group_size(const WorkGroupSizeError& error);

  // The kernel `name` of the program that `key` identifies. `source` is called only on a cache
  // miss. Throws error_code::build, with the log and the numbered source.
  Kernel& get_kernel(const std::string& key, const char* name,
                     const std::function<std::string()>& source);

  // Waits, interruptibly, for all queued work.
  void finish();

  // See Queue::wait_until_idle().
  void wait_until_idle();

  // Records a fallback from a fast path to a portable one, for gpuDiagnose().
  void add_diagnostic(std::string message) { diagnostics_.push_back(std::move(message)); }
  const std::vector<std::string>& diagnostics() const { return diagnostics_; }

  DeviceCounters& counters() { return counters_; }
  MemoryPool& memory() { return memory_; }
  Queue& queue();
  Staging& staging();

 private:
  void open_queue();
  void run_self_test();

  void* handle_;
  DeviceInfo info_;
  int context_id_;
  bool has_verdict_ = false;
  std::string defect_;  // found by the self-test
  DeviceCounters counters_;
  std::vector<std::string> diagnostics_;
  MemoryPool memory_;
  std::unique_ptr<Queue> queue_;
  std::unique_ptr<ProgramCache> programs_;
  std::unique_ptr<Staging> staging_;
};

}  // namespace gpur
