#include "runtime/device/discovery.h"

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "runtime/device/device.h"
#include "runtime/device/device_traits.h"
#include "runtime/error.h"
#include "runtime/loader/driver_startup.h"
#include "runtime/loader/loader.h"
#include "runtime/string_utils.h"

namespace gpur {
namespace {

// A driver may set several bits, as Oclgrind does.
DeviceKind to_device_kind(cl_device_type type) {
  if (type & CL_DEVICE_TYPE_GPU) return DeviceKind::gpu;
  if (type & CL_DEVICE_TYPE_CPU) return DeviceKind::cpu;
  if (type & CL_DEVICE_TYPE_ACCELERATOR) return DeviceKind::accelerator;
  return DeviceKind::other;
}

// Returns zero or empty for a property that the driver does not have, and records other failures.
struct DeviceQuery {
  const cl::Device& device;
  bool has_failed = false;

  template <class Value>
  Value get(cl_device_info name) {
    Value value{};
    const cl_int status = device.getInfo(name, &value);
    has_failed = has_failed || (status != CL_SUCCESS && status != CL_INVALID_VALUE);
    return status == CL_SUCCESS ? value : Value{};
  }

  int get_int(cl_device_info name) { return static_cast<int>(get<cl_uint>(name)); }
};

// Other drivers, such as PoCL, can run NVIDIA GPUs but do not accept inline PTX.
int query_compute_capability(DeviceQuery& query, const PlatformInfo& platform) {
  constexpr cl_device_info major = 0x4000, minor = 0x4001;  // cl_nv_device_attribute_query
  if (!starts_with(platform.vendor, "NVIDIA")) return 0;
  return 10 * query.get_int(major) + query.get_int(minor);
}

// Only NVIDIA's driver reports whether a device has a watchdog, and only it is known to accept more
// than 2^32 - 1 work-items: AMD's does not, whatever its address width.
void query_launch_limits(DeviceQuery& query, DeviceInfo& info) {
  constexpr cl_device_info has_timeout = 0x4005;  // cl_nv_device_attribute_query
  constexpr double default_launch_seconds = 0.1;  // a twentieth of Windows' timeout
  if (info.compute_capability > 0) {
    info.has_watchdog = query.get<cl_bool>(has_timeout);
  } else if (info.kind == DeviceKind::gpu) {
    info.has_watchdog = !is_headless_model(info);
    const int address_bits = query.get_int(CL_DEVICE_ADDRESS_BITS);
    info.max_global_size = (std::uint64_t{1} << std::clamp(address_bits, 16, 32)) - 1;
  }
  info.launch_seconds = info.has_watchdog ? default_launch_seconds : 0;
  if (const char* const request = std::getenv("GPUR_LAUNCH_SECONDS")) {
    char* end = nullptr;
    const double seconds = std::strtod(request, &end);
    if (end != request && seconds >= 0 && seconds < 1e6) info.launch_seconds = seconds;
  }
}

int query_min_sub_group_size(DeviceQuery& query, const std::string& extensions) {
  constexpr cl_device_info sub_group_sizes = 0x4108;
  if (!contains_word(extensions, "cl_intel_required_subgroup_size")) return 0;
  const auto sizes = query.get<std::vector<std::size_t>>(sub_group_sizes);
  return sizes.empty() ? 0 : static_cast<int>(*std::min_element(sizes.begin(), sizes.end()));
}

DeviceInfo query_device_info(const cl::Device& device, int platform_index, int index_in_platform) {
  DeviceQuery query{device};
  DeviceInfo info;
  info.name = trim(query.get<std::string>(CL_DEVICE_NAME));
  info.vendor = trim(query.get<std::string>(CL_DEVICE_VENDOR));
  info.driver_version = trim(query.get<std::string>(CL_DRIVER_VERSION));
  info.extensions = trim(query.get<std::string>(CL_DEVICE_EXTENSIONS));
  info.platform_index = platform_index;
  info.index_in_platform = index_in_platform;
  info.kind = to_device_kind(query.get<cl_device_type>(CL_DEVICE_TYPE));
  info.available =
      query.get<cl_bool>(CL_DEVICE_AVAILABLE) && query.get<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE);
  info.has_double = contains_word(info.extensions, "cl_khr_fp64");
  info.shares_host_memory = query.get<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY);
  const auto float_features = query.get<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG);
  info.rounds_float_division = float_features & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  info.flushes_subnormals = (float_features & CL_FP_DENORM) == 0;
  info.compute_units = query.get_int(CL_DEVICE_MAX_COMPUTE_UNITS);
  info.clock_mhz = query.get_int(CL_DEVICE_MAX_CLOCK_FREQUENCY);
  info.float_vector_width = std::max(1, query.get_int(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT));
  info.compute_capability = query_compute_capability(query, get_platform_infos()[platform_index]);
  info.min_sub_group_size = query_min_sub_group_size(query, info.extensions);
  info.max_work_group_size = query.get<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE);
  info.reported_work_group_size = info.max_work_group_size;
  info.max_work_item_sizes = query.get<std::vector<std::size_t>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  info.max_parameter_bytes = query.get<std::size_t>(CL_DEVICE_MAX_PARAMETER_SIZE);
  info.local_memory = query.get<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE);
  info.global_memory = query.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);
  info.max_allocation = query.get<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  query_launch_limits(query, info);
  // A limit or a feature that is wrongly zero would mislead every later choice.
  if (query.has_failed) info.available = false;
  return info;
}

// Whether the driver is not the device vendor's own. Such a driver may list the same card with more
// memory, but has none of its matrix instructions, and often no double precision.
bool has_generic_driver(const DeviceInfo& info) {
  const std::string& name = get_platform_infos()[info.platform_index].name;
  return name == "OpenCLOn12" || name == "rusticl" || name == "Clover" || name == "clvk" ||
         (name == pocl_platform_name && info.kind == DeviceKind::gpu);
}

// A higher score is better. A CPU ranks above an accelerator, which is usually an FPGA or its
// emulator. Within a kind, only memory is comparable across vendors; it is rounded to GiB so that
// identical GPUs tie.
auto score_device(const Device* device) {
  const DeviceInfo& info = device->info();
  const bool is_gpu = info.kind == DeviceKind::gpu && !is_software_renderer(info);
  return std::tuple(is_gpu, info.kind == DeviceKind::cpu, !has_generic_driver(info),
                    is_gpu && !info.shares_host_memory, info.has_double,
                    info.compute_capability > 0, (info.global_memory + (1U << 29U)) >> 30U);
}

[[noreturn]] void fail_without_device() {
  std::string reasons;
  for (const Device* device : get_devices())
    reasons += str_cat("* ", device->format_unusable_reason(), "\n");
  fail(error_code::no_device, "no usable OpenCL device was found.\n", reasons,
       format_no_device_advice());
}

Device* selected_device = nullptr;

}  // namespace

const std::vector<PlatformInfo>& get_platform_infos() {
  static const std::vector<PlatformInfo> infos = [] {
    std::vector<PlatformInfo> all;
    for (const cl::Platform& platform : get_platforms()) {
      all.push_back({trim(platform.getInfo<CL_PLATFORM_NAME>()),
                     trim(platform.getInfo<CL_PLATFORM_VENDOR>()),
                     trim(platform.getInfo<CL_PLATFORM_VERSION>()),
                     trim(platform.getInfo<CL_PLATFORM_EXTENSIONS>())});
    }
    return all;
  }();
  return infos;
}

const std::vector<Device*>& get_devices() {
  // Never freed, so that the devices stay reachable at exit and leak checkers report nothing.
  static const std::vector<Device*>* const devices = [] {
    auto* all = new std::vector<Device*>;
    int platform_index = 0;
    for (const cl::Platform& platform : get_platforms()) {
      std::vector<cl::Device> handles;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &handles);
      int index = 0;
      for (const cl::Device& handle : handles) {
        const int context_id = static_cast<int>(all->size()) + 1;
        all->push_back(
            new Device(handle(), query_device_info(handle, platform_index, index++), context_id));
      }
      ++platform_index;
    }
    return all;
  }();
  return *devices;
}

std::vector<Device*> rank_devices() {
  std::vector<Device*> devices = get_devices();
  std::stable_sort(devices.begin(), devices.end(),
                   [](auto* a, auto* b) { return score_device(a) > score_device(b); });
  return devices;
}

Device& get_current_device() {
  if (selected_device && selected_device->info().available) return *selected_device;
  for (Device* device : rank_devices()) {
    if (device->is_usable()) return *(selected_device = device);
  }
  fail_without_device();
}

void select_device(Device& device) {
  if (!device.is_usable()) {
    fail(error_code::context, "context ", device.context_id(),
         " cannot be used: ", device.format_unusable_reason(),
         " Choose another from listContexts().");
  }
  selected_device = &device;
}

Device& get_context_device(int id) {
  const auto count = static_cast<int>(get_devices().size());
  if (count == 0) fail_without_device();
  if (id < 1 || id > count) {
    fail(error_code::context, "there is no context ", id, ": listContexts() shows ", count,
         count == 1 ? " context." : " contexts.");
  }
  return *get_devices()[id - 1];
}

}  // namespace gpur
