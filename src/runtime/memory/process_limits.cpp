#include "runtime/memory/process_limits.h"

#include <algorithm>
#include <fstream>
#include <thread>
#include <vector>

#include "runtime/error.h"
#include "runtime/memory/cgroup.h"
#include "runtime/memory/memory_pool.h"
#include "runtime/os.h"

#ifdef __linux__
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#endif
#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace gpur {
namespace {

struct ResourceLimit {
  const char* name;
  std::uint64_t bytes;
  int statm_index;  // of the field in /proc/self/statm that counts its pages

  std::uint64_t measure_unused_bytes() const {
    std::ifstream file("/proc/self/statm");
    std::uint64_t page_count = 0;
    for (int index = 0; index <= statm_index; ++index) file >> page_count;
    return bytes - std::min<std::uint64_t>(bytes, page_count * get_page_size());
  }
};

// The finite limits. They are read at each call, since a process can change its own.
std::vector<ResourceLimit> read_resource_limits() {
  std::vector<ResourceLimit> limits;
#ifdef __linux__
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    limits.push_back({"address-space limit (ulimit -v)", limit.rlim_cur, 0});
  }
  if (getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    limits.push_back({"data limit (ulimit -d)", limit.rlim_cur, 5});
  }
#endif
  return limits;
}

// Bytes that are mapped, and so count against the limits, but that malloc can reuse.
std::uint64_t measure_free_heap() {
#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 233
  return mallinfo2().fordblks;
#elif defined(__GLIBC__)
  return static_cast<unsigned>(mallinfo().fordblks);
#else
  return 0;
#endif
}

// Zero if the system does not report it.
std::size_t count_affinity_cpus() {
#if defined(__linux__)
  std::vector<cpu_set_t> mask(16);  // one set holds only 1024 CPUs
  const std::size_t mask_bytes = mask.size() * sizeof(cpu_set_t);
  if (sched_getaffinity(0, mask_bytes, mask.data()) != 0) return 0;
  return CPU_COUNT_S(mask_bytes, mask.data());
#elif defined(_WIN32)
  DWORD_PTR mask = 0, system_mask = 0;
  if (!GetProcessAffinityMask(GetCurrentProcess(), &mask, &system_mask)) return 0;
  if (mask == system_mask) return 0;  // the mask covers only one processor group
  std::size_t count = 0;
  for (; mask != 0; mask &= mask - 1) ++count;
  return count;
#else
  return 0;
#endif
}

std::string describe_shortage(const std::string& name, std::uint64_t limit, std::uint64_t unused) {
  return str_cat("the process's ", name, " of ", format_bytes(static_cast<double>(limit)),
                 " leaves ", format_bytes(static_cast<double>(unused)), " free");
}

}  // namespace

std::size_t get_usable_cpu_count() {
  static const std::optional<std::uint64_t> quota = read_cgroup_cpu_quota();
  std::uint64_t count = count_affinity_cpus();
  if (count == 0) count = std::max(std::thread::hardware_concurrency(), 1U);
  return std::min(count, quota.value_or(count));
}

std::uint64_t get_physical_memory() {
#ifdef _WIN32
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof(status);
  return GlobalMemoryStatusEx(&status) ? status.ullTotalPhys : unlimited_bytes;
#else
  const long page_count = sysconf(_SC_PHYS_PAGES);
  return page_count > 0 ? static_cast<std::uint64_t>(page_count) * get_page_size()
                        : unlimited_bytes;
#endif
}

std::uint64_t get_address_space_limit() {
  std::uint64_t bytes = unlimited_bytes;
  for (const ResourceLimit& limit : read_resource_limits()) bytes = std::min(bytes, limit.bytes);
  return bytes;
}

std::uint64_t get_process_memory_limit() {
  static const std::uint64_t limit = [] {
    std::uint64_t bytes = get_address_space_limit();
    for (const MemoryCgroup& cgroup : get_memory_cgroups()) bytes = std::min(bytes, cgroup.limit);
    return bytes;
  }();
  return limit;
}

std::uint64_t get_thread_address_space() {
  constexpr std::uint64_t arena_bytes = std::uint64_t{64} << 20;  // glibc's, on 64-bit systems
  std::size_t stack_bytes = 0;
#ifdef __linux__
  pthread_attr_t defaults;
  if (pthread_attr_init(&defaults) == 0) {
    pthread_attr_getstacksize(&defaults, &stack_bytes);
    pthread_attr_destroy(&defaults);
  }
#endif
  return arena_bytes + stack_bytes;
}

std::uint64_t measure_unmapped_bytes() {
  std::uint64_t bytes = unlimited_bytes;
  for (const ResourceLimit& limit : read_resource_limits()) {
    bytes = std::min(bytes, limit.measure_unused_bytes());
  }
  return bytes;
}

std::optional<std::string> find_memory_shortage(std::uint64_t bytes, std::uint64_t headroom) {
  for (const ResourceLimit& limit : read_resource_limits()) {
    std::uint64_t unused = limit.measure_unused_bytes();
    if (unused < bytes + headroom) unused += measure_free_heap();  // slow: it visits each chunk
    if (unused < bytes + headroom) return describe_shortage(limit.name, limit.bytes, unused);
  }
  for (const MemoryCgroup& cgroup : get_memory_cgroups()) {
    const std::uint64_t unused = cgroup.limit - std::min(cgroup.limit, cgroup.read_usage());
    // A cgroup counts only resident pages, and the full headroom would make a small one unusable.
    if (unused < bytes + std::min(headroom, cgroup.limit / 8)) {
      return describe_shortage("cgroup memory limit", cgroup.limit, unused);
    }
  }
  return std::nullopt;
}

void trim_heap() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace gpur
