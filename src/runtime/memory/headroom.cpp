#include "runtime/memory/headroom.h"

#include <algorithm>

#include "runtime/device/device.h"
#include "runtime/error.h"
#include "runtime/host_callbacks.h"
#include "runtime/memory/process_limits.h"

namespace gpur {
namespace {

void release_pools() {
  for (Device* device : get_devices()) {
    device->memory().release_cached();
    try {
      device->finish();  // a driver frees a buffer only after the commands that use it
    } catch (const Error&) {
      continue;  // a lost device reports that at its own next use
    }
  }
  trim_heap();
}

}  // namespace

void require_headroom(std::uint64_t bytes, std::uint64_t headroom_bytes, std::string_view action) {
  if (!find_memory_shortage(bytes, headroom_bytes)) return;
  release_pools();
  if (!find_memory_shortage(bytes, headroom_bytes)) return;
  get_host_callbacks().collect_garbage(true);
  release_pools();
  if (const auto shortage = find_memory_shortage(bytes, headroom_bytes)) {
    fail(error_code::out_of_memory, "cannot ", action, ": ", *shortage,
         ", and the driver needs up to ", format_bytes(static_cast<double>(headroom_bytes)),
         " in reserve. Remove objects that you no longer need, or raise the limit.");
  }
}

void require_allocation_headroom(std::uint64_t bytes, std::uint64_t headroom_bytes) {
  constexpr std::uint64_t check_interval = std::uint64_t{4} << 20, driver_overhead = 1024;
  static std::uint64_t unchecked_bytes = 0;
  unchecked_bytes += bytes + driver_overhead;
  if (unchecked_bytes < check_interval) return;
  // Results of reductions may use the compiler's reserve, so that full memory can still be read.
  if (bytes < check_interval / 16)
    headroom_bytes = std::min(headroom_bytes, headroom::first_launch);
  require_headroom(bytes, headroom_bytes,
                   str_cat("allocate ", format_bytes(static_cast<double>(bytes))));
  unchecked_bytes = 0;
}

}  // namespace gpur
