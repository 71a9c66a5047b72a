// Enumerates platforms and devices, and selects the current device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace gpur {

class Device;

struct PlatformInfo {
  std::string name, vendor, version, extensions;
};

enum class DeviceKind : std::uint8_t { gpu, accelerator, cpu, other };

struct DeviceInfo {
  std::string name, vendor, driver_version, extensions;
  int platform_index = 0;     // index in get_platform_infos()
  int index_in_platform = 0;  // zero-based
  DeviceKind kind = DeviceKind::other;
  bool available = false;
  bool has_double = false;
  bool shares_host_memory = false;
  bool rounds_float_division = false;  // float division and sqrt can be correctly rounded
  bool flushes_subnormals = false;     // in float arithmetic, to zero
  int compute_units = 0;
  int clock_mhz = 0;
  int float_vector_width = 1;  // lanes of a native vector
  int compute_capability = 0;  // 90 for sm_90; 0 unless NVIDIA's own driver runs the device
  int min_sub_group_size = 0;  // 0 unless the driver has Intel's extension that reports it
  // That of built-in kernels starts as the reported one; see Device::limit_work_group_size().
  std::size_t max_work_group_size = 0, reported_work_group_size = 0;
  std::vector<std::size_t> max_work_item_sizes;
  std::size_t max_parameter_bytes = 0;
  std::uint64_t local_memory = 0, global_memory = 0, max_allocation = 0;
  bool has_watchdog = false;          // it may drive a display, and so be reset by a long launch
  double launch_seconds = 0;          // the target time of a slice of a launch; 0 for no limit
  std::uint64_t max_global_size = 0;  // work-items in a slice; 0 for no limit

  // See runtime/program/sliced_launch.h.
  bool slices_launches() const { return launch_seconds > 0 || max_global_size > 0; }
};

const std::vector<PlatformInfo>& get_platform_infos();

// Every device of every platform, in the drivers' order. R's context k is get_devices()[k - 1].
const std::vector<Device*>& get_devices();

// The same devices, from the best default to the worst.
std::vector<Device*> rank_devices();

// The device for new objects: the selected one, or else the highest-ranked usable one. Throws
// error_code::no_device.
Device& get_current_device();
void select_device(Device& device);

// The device of the one-based context `id`. Throws error_code::no_device or error_code::context.
Device& get_context_device(int id);

}  // namespace gpur
