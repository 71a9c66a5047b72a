// The memory and CPUs that the operating system allows this process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

namespace gpur {

constexpr std::uint64_t unlimited_bytes = std::numeric_limits<std::uint64_t>::max();

// The CPUs in the affinity mask, or the cgroup's CPU quota if that is smaller. At least 1.
std::size_t get_usable_cpu_count();

std::uint64_t get_physical_memory();

// The smaller of RLIMIT_AS and RLIMIT_DATA, or `unlimited_bytes`.
std::uint64_t get_address_space_limit();

// The smallest of that limit and the cgroups' limits at the first call, or `unlimited_bytes`.
std::uint64_t get_process_memory_limit();

// The address space that a thread takes: its stack and its malloc arena.
std::uint64_t get_thread_address_space();

// The bytes that can still be mapped under RLIMIT_AS and RLIMIT_DATA, or `unlimited_bytes`.
std::uint64_t measure_unmapped_bytes();

// Describes the limit that leaves less than `bytes` plus `headroom` free, if there is one.
std::optional<std::string> find_memory_shortage(std::uint64_t bytes, std::uint64_t headroom);

// Returns malloc's free pages to the operating system.
void trim_heap();

}  // namespace gpur
