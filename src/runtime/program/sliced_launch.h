// Runs a long launch as several short ones, each over a range of its work-groups. A watchdog resets
// a GPU that drives a display if one launch takes 2 s, and some drivers limit the global size.
// Every work-group computes what it would in one launch (launch_slices.cl), so timing cannot change
// a result.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace gpur {

class Device;
struct LaunchCommand;

// The last measurement of one kernel.
struct KernelSpeed {
  double groups_per_second = 0;
  std::uint64_t buffer_bytes = 0;  // of the launch that was measured
  bool is_variable = false;        // some work-groups may take far longer than the measured ones
};

class SlicedLaunch {
 public:
  using Sizes = std::array<std::size_t, 3>;

  SlicedLaunch(Device& device, KernelSpeed& speed, const Sizes& global, const Sizes& local,
               std::uint64_t buffer_bytes);

  // Prepares the queue for the first slice. It can be interrupted, unlike what follows. Returns
  // false if the launch needs no slices.
  bool begin();

  // Restricts `launch` to the next slice.
  void select_slice(LaunchCommand& launch) const;

  // Enqueues the other slices, after the caller has enqueued the first. It waits only for those
  // that it measures.
  void enqueue_remaining(LaunchCommand& launch, const char* name);

 private:
  std::size_t count_groups() const { return group_counts_[0] * group_counts_[1]; }
  std::array<std::size_t, 2> get_slice_extents() const;
  void set_slice_size(double group_count);

  Device& device_;
  KernelSpeed& speed_;
  Sizes local_, group_counts_{};
  std::uint64_t buffer_bytes_;
  std::size_t first_group_ = 0, slice_size_ = 0;  // of the next slice, in work-groups
  double start_seconds_ = 0;
};

}  // namespace gpur
