// The limits of this process's Linux control groups, version 1 or 2. A container or a batch job may
// set them on the process's own cgroup or on any ancestor.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpur {

struct MemoryCgroup {
  std::string directory;
  std::uint64_t limit;  // bytes

  // The bytes that all of its processes use, without the page cache, which the kernel can reclaim.
  std::uint64_t read_usage() const;
};

// The cgroups whose memory limit is below the physical memory. The limits are read once.
const std::vector<MemoryCgroup>& get_memory_cgroups();

// The smallest CPU quota, rounded up to a number of CPUs.
std::optional<std::uint64_t> read_cgroup_cpu_quota();

}  // namespace gpur
