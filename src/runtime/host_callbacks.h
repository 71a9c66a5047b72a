// Callbacks into the program that embeds the core. The defaults suit a plain C++ program.
#pragma once

#include <cstdint>
#include <limits>
#include <string>

namespace gpur {

class Device;

struct HostCallbacks {
  // Runs a minor or a `full` garbage collection, which may re-enter the core. Returns false if the
  // host cannot collect now.
  bool (*collect_garbage)(bool full) = [](bool) { return false; };

  // Frees up to `bytes` on `device`, by spilling arrays to the host and dropping cached copies. It
  // is the last step before an out-of-memory error.
  void (*evict_arrays)(Device& device, std::uint64_t bytes) = [](Device&, std::uint64_t) {};

  // Whether the user has requested float where R would use double.
  bool (*prefers_float)() = [] { return false; };

  // Whether the current call has an operand that is float, or was computed from floats, on a device
  // without double precision. The user has then requested float too.
  bool has_float_operand = false;

  // Whether a logical or integer NA converts to a complex number whose imaginary part is NA too, as
  // before R 4.4, or 0.
  bool na_has_missing_imaginary = false;

  // Whether a profiler is running, for which exact times are worth extra waits.
  bool is_profiling = false;

  // Throws if an interrupt is pending.
  void (*check_interrupt)() = [] {};

  // The user's memory limit for each device, in bytes.
  std::uint64_t (*get_memory_limit)() = [] { return std::numeric_limits<std::uint64_t>::max(); };

  // The maximum thread count of a transfer.
  int (*get_thread_limit)() = [] { return std::numeric_limits<int>::max(); };

  // The directory of the program cache, in UTF-8; empty to disable it.
  std::string (*get_cache_directory)() = [] { return std::string(); };
};

inline HostCallbacks& get_host_callbacks() {
  static HostCallbacks callbacks;
  return callbacks;
}

}  // namespace gpur
