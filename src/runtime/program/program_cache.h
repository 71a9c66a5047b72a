#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "runtime/device/discovery.h"
#include "runtime/device/launch_thread.h"
#include "runtime/opencl.h"
#include "runtime/program/kernel.h"

namespace gpur {

struct Kernel::Handle {
  cl::Kernel kernel;
  LaunchCommand launch{};  // the last launch, kept to reuse its allocation
};

class Queue;

// Identifies `source` together with the device, its driver's version and the build options.
std::string make_disk_cache_key(const DeviceInfo& info, const std::string& source);

// Throws error_code::build, with `subject`, the log and the numbered source.
cl::Program build_from_source(const Device& device, const Queue& queue, const std::string& source,
                              const std::string& subject, const char* extra_options = "");

// A device's programs. Each is built once per process, and from source once per driver version.
class ProgramCache {
 public:
  explicit ProgramCache(Device& device) : device_(device) {}

  Kernel& get_kernel(const std::string& key, const char* name,
                     const std::function<std::string()>& source);

 private:
  struct Entry {
    cl::Program program;
    std::map<std::string, Kernel, std::less<>> kernels;
  };

  cl::Program build(std::string source, const char* name);

  Device& device_;
  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace gpur
