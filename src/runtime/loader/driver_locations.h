// Candidate locations of loaders and drivers. Nothing here opens a library or calls OpenCL.
#pragma once

#include <string>
#include <vector>

#include "runtime/loader/search_log.h"

namespace gpur {

// The value of an environment variable, or "".
std::string get_env(const char* name);

// Whether OCL_ICD_VENDORS is set, which restricts the search to the drivers that it names.
bool has_driver_override();

struct DriverRegistration {
  std::string source, library;
};

// The drivers that ICD files and variables name. Sources that name none go to `log`.
std::vector<DriverRegistration> list_registered_drivers(std::vector<SearchStep>& log);

// Candidate names of the system's loader, in order of preference.
std::vector<std::string> list_loader_names();

// A GPU vendor whose driver is often installed with no ICD file, as in containers.
struct GpuVendor {
  std::string name;
  std::string platform_vendor;            // prefix of CL_PLATFORM_VENDOR
  std::string pci_id;                     // as in sysfs
  std::string library;                    // tried on the library path, then in `directories`
  std::vector<std::string> directories;   // each ends in a slash
  std::vector<std::string> dependencies;  // in the same directory; it opens them by name
  std::string install_hint;               // how to install the driver
};

std::vector<GpuVendor> list_gpu_vendors();

// Whether the machine has a GPU from `vendor`, with or without a driver. False except on Linux.
bool has_gpu_from_vendor(const GpuVendor& vendor);

}  // namespace gpur
