#include "runtime/program/sliced_launch.h"

#include <algorithm>
#include <cmath>

#include "runtime/device/device.h"
#include "runtime/device/queue.h"
#include "runtime/stopwatch.h"

namespace gpur {
namespace {

// An earlier launch had other arguments, so it is trusted only for this fraction of a slice.
constexpr double trusted_fraction = 0.1;
constexpr double max_slice_growth = 16;
constexpr double max_variable_waves = 16;

// Windows times a batch of launches as one, and a flush ends the batch.
constexpr unsigned launches_per_flush = 32;

}  // namespace

SlicedLaunch::SlicedLaunch(Device& device, KernelSpeed& speed, const Sizes& global,
                           const Sizes& local, std::uint64_t buffer_bytes)
    : device_(device), speed_(speed), local_(local), buffer_bytes_(buffer_bytes) {
  for (std::size_t axis = 0; axis < 3; ++axis) group_counts_[axis] = global[axis] / local[axis];
  const double slice_seconds = device.info().launch_seconds;
  // Larger buffers may mean longer loops in each work-group.
  const double size_ratio =
      static_cast<double>(speed.buffer_bytes + 1) / static_cast<double>(buffer_bytes + 1);
  const double trusted_rate =
      speed.is_variable ? 0 : speed.groups_per_second * std::min(size_ratio, 1.0);
  set_slice_size(slice_seconds > 0 ? trusted_rate * slice_seconds * trusted_fraction : INFINITY);
}

// A slice has whole waves of one work-group for each compute unit. A smaller one would take no less
// time, and the work-groups of one wave may wait for each other.
void SlicedLaunch::set_slice_size(double group_count) {
  const DeviceInfo& info = device_.info();
  const double wave_size = std::max(info.compute_units, 1);
  double wave_count = std::max(std::floor(group_count / wave_size), 1.0);
  if (speed_.is_variable && info.launch_seconds > 0)
    wave_count = std::min(wave_count, max_variable_waves);
  slice_size_ = static_cast<std::size_t>(
      std::min(wave_count * wave_size, static_cast<double>(count_groups())));
  if (info.max_global_size > 0)
    slice_size_ = std::min<std::uint64_t>(slice_size_, info.max_global_size / local_[0]);
}

bool SlicedLaunch::begin() {
  const bool is_sliced = slice_size_ < count_groups();
  if (device_.info().launch_seconds == 0) return is_sliced;
  Queue& queue = device_.queue();
  static unsigned launch_count = 0;
  if (is_sliced) {
    queue.wait_until_idle();
    start_seconds_ = get_clock_seconds();
  } else if (++launch_count % launches_per_flush == 0) {
    check_status(queue.command_queue().flush(), device_, "flushing the queue");
  }
  return is_sliced;
}

// Whole rows of the grid, or a part of one.
std::array<std::size_t, 2> SlicedLaunch::get_slice_extents() const {
  const std::size_t width = group_counts_[0], first_x = first_group_ % width;
  const std::size_t size = std::min(slice_size_, count_groups() - first_group_);
  if (first_x == 0 && size >= width) return {width, size / width};
  return {std::min(size, width - first_x), 1};
}

void SlicedLaunch::select_slice(LaunchCommand& launch) const {
  const auto [width, height] = get_slice_extents();
  launch.global_size = {width * local_[0], height * local_[1], group_counts_[2] * local_[2]};
  launch.global_offset = {first_group_ % group_counts_[0], first_group_ / group_counts_[0],
                          group_counts_[0] - width};
}

void SlicedLaunch::enqueue_remaining(LaunchCommand& launch, const char* name) {
  Queue& queue = device_.queue();
  const cl::CommandQueue& commands = queue.command_queue();
  // A part of the result has been written, perhaps over an input, so no failure is harmless.
  const auto require_success = [&](cl_int status) {
    if (status != CL_SUCCESS) queue.mark_device_lost(status, name);
  };
  launch.argument_updates.clear();
  const double slice_seconds = device_.info().launch_seconds;
  for (bool measures = slice_seconds > 0;;) {
    const auto [width, height] = get_slice_extents();
    const bool is_first = first_group_ == 0;
    first_group_ += width * height;
    require_success(commands.flush());
    if (first_group_ == count_groups()) break;
    if (measures) {
      require_success(commands.finish());
      const double end_seconds = get_clock_seconds(), size = static_cast<double>(width * height);
      speed_.groups_per_second = size / std::max(end_seconds - start_seconds_, 1e-6);
      speed_.buffer_bytes = buffer_bytes_;
      start_seconds_ = end_seconds;
      const double target_size = speed_.groups_per_second * slice_seconds;
      const std::size_t previous_size = slice_size_;
      set_slice_size(std::min(target_size, max_slice_growth * static_cast<double>(previous_size)));
      // The first slice may include the driver's compilation. A short one is mostly latency.
      measures = is_first || slice_size_ >= 2 * previous_size;
    }
    select_slice(launch);
    require_success(launch.enqueue());
  }
  queue.expect_long_wait();
}

}  // namespace gpur
