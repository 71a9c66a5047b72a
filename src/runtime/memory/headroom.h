// Reserves memory for the driver under a process memory limit. A driver's compiler aborts the
// process, or hangs, when one of its own allocations fails.
#pragma once

#include <cstdint>
#include <string_view>

namespace gpur {

// The bytes that must remain free for each kind of step.
namespace headroom {
// PoCL 3.1 takes 130 MB in its first build, and about 10 MB in later ones.
inline constexpr std::uint64_t build = std::uint64_t{192} << 20;
// A CPU driver generates machine code at the first launch with each work-group size.
inline constexpr std::uint64_t first_launch = std::uint64_t{64} << 20;
// Larger than `build`, so that a kernel can be built after arrays have filled the memory.
inline constexpr std::uint64_t device_array = build + (std::uint64_t{32} << 20);
// Smaller, so that those arrays can still be read.
inline constexpr std::uint64_t host_array = std::uint64_t{32} << 20;
}  // namespace headroom

// Ensures that `bytes` can be allocated with `headroom_bytes` to spare, if necessary by collecting
// garbage and emptying every pool. Otherwise throws error_code::out_of_memory, naming `action`.
void require_headroom(std::uint64_t bytes, std::uint64_t headroom_bytes, std::string_view action);

// The same for the allocation of an array. Small allocations share one check, which reads /proc.
void require_allocation_headroom(std::uint64_t bytes, std::uint64_t headroom_bytes);

}  // namespace gpur
