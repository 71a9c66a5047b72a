#include "runtime/loader/driver_locations.h"

#include <dirent.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>

#include "runtime/string_utils.h"

// configure writes this, to record the loader that passed its test.
#if __has_include("runtime/configured.h")
#include "runtime/configured.h"
#else
#define GPUR_CONFIGURED_LOADER ""
#endif

namespace gpur {
namespace {

#ifdef _WIN32
constexpr bool is_windows = true;
#else
constexpr bool is_windows = false;
#endif

// The sorted paths of the entries of `directory`, or std::nullopt if it cannot be read.
std::optional<std::vector<std::string>> list_directory(const std::string& directory) {
  DIR* stream = opendir(directory.c_str());
  if (!stream) return std::nullopt;
  const std::string prefix = ends_with(directory, "/") ? directory : directory + "/";
  std::vector<std::string> paths;
  while (const dirent* entry = readdir(stream)) paths.push_back(prefix + entry->d_name);
  closedir(stream);
  std::sort(paths.begin(), paths.end());
  return paths;
}

// Empty if the file cannot be read.
std::string read_first_line(const std::string& path) {
  std::string line(4096, '\0');
  std::ifstream(path).getline(line.data(), static_cast<std::streamsize>(line.size()));
  return trim(line.substr(0, line.find('\0')));
}

std::string get_vendors_directory() {
  const std::string requested = get_env("OPENCL_VENDOR_PATH");
  return requested.empty() ? "/etc/OpenCL/vendors" : requested;
}

class DriverRegistry {
 public:
  explicit DriverRegistry(std::vector<SearchStep>& log) : log_(log) {}
  const std::vector<DriverRegistration>& drivers() const { return drivers_; }

  void add_library(const std::string& source, const std::string& library) {
    drivers_.push_back({source, library});
  }

  void add_file(const std::string& path) {
    const std::string library = read_first_line(path);
    if (!library.empty()) return add_library(path, library);
    log_.push_back({path, "", SearchStatus::skipped, "the file is missing, empty or unreadable",
                    "Make it a readable file with one line, the path of the driver's library."});
  }

  void add_directory(const std::string& directory) {
    const auto paths = list_directory(directory);
    bool has_icd_file = false;
    for (const std::string& path : paths.value_or(std::vector<std::string>())) {
      if (!ends_with(path, ".icd")) continue;
      add_file(path);
      has_icd_file = true;
    }
    if (!has_icd_file) {
      log_.push_back(
          {directory, "", SearchStatus::absent, paths ? "no ICD file" : "no such directory", ""});
    }
  }

  // As in ocl-icd, `value` is a directory, an ICD file or a library.
  void add_override(const std::string& value) {
    if (list_directory(value)) return add_directory(value);
    if (!ends_with(value, ".icd")) return add_library("OCL_ICD_VENDORS", value);
    const std::string installed = get_vendors_directory() + "/" + value;
    const bool is_file_name = value.find('/') == std::string::npos;
    add_file(is_file_name && std::ifstream(installed) ? installed : value);
  }

 private:
  std::vector<SearchStep>& log_;
  std::vector<DriverRegistration> drivers_;
};

}  // namespace

std::string get_env(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

bool has_driver_override() { return !get_env("OCL_ICD_VENDORS").empty(); }

std::vector<DriverRegistration> list_registered_drivers(std::vector<SearchStep>& log) {
  DriverRegistry registry(log);
  if (has_driver_override()) {
    registry.add_override(get_env("OCL_ICD_VENDORS"));
    return registry.drivers();
  }
  std::istringstream libraries(get_env("OCL_ICD_FILENAMES"));
  for (std::string library; std::getline(libraries, library, is_windows ? ';' : ':');) {
    if (!library.empty()) registry.add_library("OCL_ICD_FILENAMES", library);
  }
  if (!is_windows) {  // On Windows, OpenCL.dll reads the registry.
    registry.add_directory(get_vendors_directory());
    const std::string conda = get_env("CONDA_PREFIX");
    if (!conda.empty()) registry.add_directory(conda + "/etc/OpenCL/vendors");
  }
  return registry.drivers();
}

std::vector<std::string> list_loader_names() {
  const std::string requested = get_env("GPUR_OPENCL_LOADER");
  if (requested == "bundled") return {};
  if (!requested.empty()) return {requested};
  const std::string configured = GPUR_CONFIGURED_LOADER;
  const std::string default_name = is_windows ? "OpenCL.dll" : "libOpenCL.so.1";
  if (configured.empty() || configured == default_name) return {default_name};
  return {configured, default_name};
}

std::vector<GpuVendor> list_gpu_vendors() {
  if (is_windows) return {};
  const std::string rocm = get_env("ROCM_PATH").empty() ? "/opt/rocm" : get_env("ROCM_PATH");
  return {
      {"NVIDIA",
       "NVIDIA",
       "0x10de",
       "libnvidia-opencl.so.1",
       {"/usr/local/nvidia/lib64/", "/usr/local/nvidia/lib/", "/run/opengl-driver/lib/"},
       {"libcuda.so.1", "libnvidia-ptxjitcompiler.so.1", "libnvidia-nvvm.so.4"},
       "install NVIDIA's driver with its OpenCL library (nvidia-opencl-icd on Debian, "
       "libnvidia-compute on Ubuntu), and start a container with the GPU passed through"},
      {"AMD",
       "Advanced Micro Devices",
       "0x1002",
       "libamdocl64.so",
       {rocm + "/lib/", rocm + "/opencl/lib/"},
       {},
       "install ROCm's OpenCL runtime (rocm-opencl-runtime), and join the groups render and video"},
      {"Intel",
       "Intel",
       "0x8086",
       "libigdrcl.so",
       {"/usr/lib/x86_64-linux-gnu/intel-opencl/", "/usr/lib64/intel-opencl/",
        "/usr/local/lib/intel-opencl/"},
       {},
       "install Intel's compute runtime (intel-opencl-icd), and join the group render"},
  };
}

bool has_gpu_from_vendor(const GpuVendor& vendor) {
  const auto devices = list_directory("/sys/bus/pci/devices");
  return devices && std::any_of(devices->begin(), devices->end(), [&](const std::string& device) {
           const bool is_display = starts_with(read_first_line(device + "/class"), "0x03");
           return is_display && read_first_line(device + "/vendor") == vendor.pci_id;
         });
}

}  // namespace gpur
