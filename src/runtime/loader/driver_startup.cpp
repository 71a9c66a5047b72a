#include "runtime/loader/driver_startup.h"

#include <algorithm>
#include <cstdlib>

#include "runtime/error.h"
#include "runtime/loader/driver_locations.h"
#include "runtime/memory/headroom.h"
#include "runtime/memory/memory_pool.h"
#include "runtime/memory/process_limits.h"
#include "runtime/os.h"

namespace gpur {
namespace {

// Every version reads the first; PoCL 4 and later also read the second.
constexpr const char* pocl_thread_variable = "POCL_MAX_PTHREAD_COUNT";
constexpr const char* pocl_unit_variable = "POCL_CPU_MAX_CU_COUNT";

}  // namespace

PoclThreadLimit::PoclThreadLimit() {
  for (const char* name : {pocl_thread_variable, pocl_unit_variable}) {
    const long requested = std::strtol(get_env(name).c_str(), nullptr, 10);
    if (requested <= 0) continue;
    thread_count_ = requested;
    return;
  }
  // The threads may take a quarter of the address space.
  const std::uint64_t max_count = get_address_space_limit() / 4 / get_thread_address_space();
  thread_count_ = std::clamp<std::uint64_t>(max_count, 1, get_usable_cpu_count());
#ifdef __linux__
  if (static_cast<long>(thread_count_) < sysconf(_SC_NPROCESSORS_ONLN)) {
    has_set_variable_ = setenv(pocl_thread_variable, str_cat(thread_count_).c_str(), 1) == 0;
  }
#endif
}

PoclThreadLimit::~PoclThreadLimit() {
  if (!has_set_variable_) return;
#ifdef __linux__
  unsetenv(pocl_thread_variable);  // a child process may have other limits
#endif
}

std::optional<std::string> find_startup_shortage(std::size_t thread_count) {
  // The compiler keeps most of what its first build takes.
  const std::uint64_t required =
      headroom::build + headroom::device_array + thread_count * get_thread_address_space();
  const std::uint64_t unmapped = measure_unmapped_bytes();
  if (unmapped >= required) return std::nullopt;
  return str_cat("the process's memory limit of ",
                 format_bytes(static_cast<double>(get_address_space_limit())), " leaves ",
                 format_bytes(static_cast<double>(unmapped)), " free, and the driver needs ",
                 format_bytes(static_cast<double>(required)), " to start");
}

}  // namespace gpur
