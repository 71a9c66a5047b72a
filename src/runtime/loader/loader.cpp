// The search for drivers. The system's loader lists the platforms that it knows. The bundled
// loader, which is this file, also opens each registered driver, so that it works without the
// system's and can report why a driver failed. It then adds GPU drivers that are installed but not
// registered.
#include "runtime/loader/loader.h"

#include <algorithm>
#include <fstream>

#include "runtime/error.h"
#include "runtime/loader/driver_locations.h"
#include "runtime/loader/driver_startup.h"
#include "runtime/loader/shared_library.h"
#include "runtime/string_utils.h"

namespace gpur {
namespace {

using ListPlatforms = decltype(clGetPlatformIDs);
using QueryPlatform = decltype(clGetPlatformInfo);
using FindExtension = void* CL_API_CALL(const char*);

constexpr cl_int no_platform = -1001;  // CL_PLATFORM_NOT_FOUND_KHR, which Apple's headers lack
constexpr const char* reinstall_hint =
    "Reinstall the driver, or remove its ICD file or variable entry.";

bool is_named_as_loader(const std::string& library) {
  const std::string file = library.substr(library.find_last_of("/\\") + 1);
  return starts_with(file, "libOpenCL.so") || file == "OpenCL.dll";
}

// True also for a library that fails to open: the error then names its path or a dependency.
bool is_on_library_path(const std::string& name) {
  const SharedLibrary library(name);
  return library || !contains_word(library.error(), name + ":");
}

// A libOpenCL may be a vendor's whole implementation, whose handles have no dispatch table.
bool has_dispatch_table(cl_platform_id id, QueryPlatform* query) {
  std::size_t size = 0;
  if (query(id, CL_PLATFORM_EXTENSIONS, 0, nullptr, &size) != CL_SUCCESS) return false;
  std::string extensions(size, '\0');
  query(id, CL_PLATFORM_EXTENSIONS, size, extensions.data(), nullptr);
  return contains_word(trim(extensions), "cl_khr_icd");
}

class DriverSearch {
 public:
  DriverSearch() {
    const PoclThreadLimit thread_limit;
    pocl_thread_count_ = thread_limit.get_thread_count();
#ifdef __APPLE__
    add_platforms({"macOS", "OpenCL.framework"}, clGetPlatformIDs);
#else
    if (!has_driver_override()) open_system_loader();
    for (const DriverRegistration& driver : list_registered_drivers(log_)) add_driver(driver);
    if (has_driver_override()) return;
    add_system_platforms();
    for (const GpuVendor& vendor : list_gpu_vendors()) add_unregistered(vendor);
#endif
  }

  const std::vector<cl::Platform>& platforms() const { return platforms_; }
  const std::vector<SearchStep>& log() const { return log_; }
  bool is_short_of_memory() const { return is_short_of_memory_; }

 private:
  void log_step(const DriverRegistration& driver, SearchStatus status, std::string detail,
                std::string fix = "") {
    log_.push_back({driver.source, driver.library, status, std::move(detail), std::move(fix)});
  }

  // Records `driver` as skipped if the address space is too small to start it.
  bool skip_if_short_of_memory(const DriverRegistration& driver, std::size_t thread_count) {
    const std::optional<std::string> shortage = find_startup_shortage(thread_count);
    if (!shortage) return false;
    log_step(driver, SearchStatus::skipped, *shortage,
             "Raise `ulimit -v` and `ulimit -d`, or the job's virtual memory limit.");
    is_short_of_memory_ = true;
    return true;
  }

  // Opening a loader does not yet make it read the ICD files.
  void open_system_loader() {
    for (const std::string& name : list_loader_names()) {
      const DriverRegistration driver{"system loader", name};
      const SharedLibrary library(name);
      if (library.find_function<ListPlatforms>("clGetPlatformIDs") &&
          library.find_function<QueryPlatform>("clGetPlatformInfo")) {
        loader_ = library;
        loader_registration_ = driver;
        return;
      }
      log_step(driver, SearchStatus::absent, library ? "not an OpenCL loader" : library.error());
    }
  }

  void add_driver(const DriverRegistration& driver) {
    if (skip_if_short_of_memory(driver, 0)) return;
    const SharedLibrary library(driver.library);
    if (!library) return log_step(driver, SearchStatus::skipped, library.error(), reinstall_hint);

    auto* list = library.find_function<ListPlatforms>("clIcdGetPlatformIDsKHR");
    if (!list && (library == loader_ || is_named_as_loader(driver.library))) {
      loader_would_recurse_ = true;
      return log_step(driver, SearchStatus::skipped, "it names an OpenCL loader, not a driver",
                      "Name the driver's own library there, such as libnvidia-opencl.so.1.");
    }
    if (auto* find = library.find_function<FindExtension>("clGetExtensionFunctionAddress")) {
      if (void* address = find("clIcdGetPlatformIDsKHR"))
        list = reinterpret_cast<ListPlatforms*>(address);
    }
    if (!list)
      return log_step(driver, SearchStatus::skipped, "not an OpenCL driver", reinstall_hint);
    add_platforms(driver, list);
  }

  void add_platforms(const DriverRegistration& driver, ListPlatforms* list) {
    cl_int status = CL_SUCCESS;
    const std::vector<cl_platform_id> ids = list_platform_ids(list, status);
    if (status != CL_SUCCESS && status != no_platform) {
      log_step(driver, SearchStatus::skipped,
               str_cat("the driver failed to start, with OpenCL error ", status),
               "Reinstall the driver, and restart the machine if it was just updated.");
    } else if (ids.empty()) {
      log_step(driver, SearchStatus::skipped, "the driver finds none of its hardware",
               hardware_hint);
    }
    for (cl_platform_id id : ids) add_platform(driver, id);
  }

  static std::vector<cl_platform_id> list_platform_ids(ListPlatforms* list, cl_int& status) {
    cl_uint count = 0;
    status = list(0, nullptr, &count);
    if (status != CL_SUCCESS || count == 0) return {};
    std::vector<cl_platform_id> ids(count);
    status = list(count, ids.data(), nullptr);
    if (status != CL_SUCCESS) ids.clear();
    return ids;
  }

  bool has_seen(cl_platform_id id) const {
    return std::find(seen_.begin(), seen_.end(), id) != seen_.end();
  }

  void add_platform(const DriverRegistration& driver, cl_platform_id id) {
    if (has_seen(id))
      return log_step(driver, SearchStatus::found, "a platform that is listed above");
    seen_.push_back(id);

    const cl::Platform platform(id);
    const std::string name = trim(platform.getInfo<CL_PLATFORM_NAME>());
    const std::string version = trim(platform.getInfo<CL_PLATFORM_VERSION>());
    // An older driver's dispatch table ends before the functions of 1.2.
    if (starts_with(version, "OpenCL 1.0") || starts_with(version, "OpenCL 1.1")) {
      return log_step(driver, SearchStatus::skipped, str_cat(name, " has only ", version),
                      "Install a driver for OpenCL 1.2 or later.");
    }
    // PoCL starts its threads when it first lists its devices.
    if (skip_if_short_of_memory(driver, name == pocl_platform_name ? pocl_thread_count_ : 0))
      return;
    cl_uint count = 0;
    const cl_int status = clGetDeviceIDs(id, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    if (status == CL_DEVICE_NOT_FOUND || (status == CL_SUCCESS && count == 0)) {
      log_step(driver, SearchStatus::found, str_cat(name, ", with no device"), hardware_hint);
    } else if (status == CL_SUCCESS) {
      log_step(driver, SearchStatus::found,
               str_cat(name, ", with ", count, count == 1 ? " device" : " devices"));
    } else {
      return log_step(driver, SearchStatus::skipped,
                      str_cat(name, " failed to list its devices, with OpenCL error ", status),
                      reinstall_hint);
    }
    platforms_.push_back(platform);
  }

  // The system's loader has other sources, such as Windows' registry. Its platforms go first and
  // in its order, so that they are numbered as in other OpenCL programs.
  void add_system_platforms() {
    if (!loader_)
      return log_step({"bundled loader", ""}, SearchStatus::found, "it is the only loader in use");
    if (loader_would_recurse_) {
      return log_step(
          loader_registration_, SearchStatus::skipped,
          "it could hang on the entry that names a loader, so the bundled loader is used");
    }
    if (is_short_of_memory_) {
      return log_step(loader_registration_, SearchStatus::skipped,
                      "it would start a driver that exceeds the memory limit");
    }
    cl_int status = CL_SUCCESS;
    const auto ids =
        list_platform_ids(loader_.find_function<ListPlatforms>("clGetPlatformIDs"), status);
    log_step(loader_registration_, SearchStatus::found,
             str_cat("it lists ", ids.size(), ids.size() == 1 ? " platform" : " platforms"));
    for (cl_platform_id id : ids) {
      if (has_seen(id)) continue;
      if (has_dispatch_table(id, loader_.find_function<QueryPlatform>("clGetPlatformInfo"))) {
        add_platform(loader_registration_, id);
      } else {
        log_step(loader_registration_, SearchStatus::skipped,
                 "a platform lacks the extension cl_khr_icd",
                 "Install the vendor's ICD build of the driver.");
      }
    }
    const auto find_in_ids = [&ids](const cl::Platform& platform) {
      return std::find(ids.begin(), ids.end(), platform());
    };
    std::stable_sort(platforms_.begin(), platforms_.end(),
                     [&](const auto& a, const auto& b) { return find_in_ids(a) < find_in_ids(b); });
  }

  bool has_gpu_driver(const GpuVendor& vendor) const {
    return std::any_of(platforms_.begin(), platforms_.end(), [&](const cl::Platform& platform) {
      cl_uint count = 0;
      return starts_with(platform.getInfo<CL_PLATFORM_VENDOR>(), vendor.platform_vendor) &&
             clGetDeviceIDs(platform(), CL_DEVICE_TYPE_GPU, 0, nullptr, &count) == CL_SUCCESS;
    });
  }

  void add_unregistered(const GpuVendor& vendor) {
    if (has_gpu_driver(vendor)) return;
    const std::string source = str_cat(vendor.name, "'s driver, without an ICD file");
    if (is_on_library_path(vendor.library)) return add_driver({source, vendor.library});
    for (const std::string& directory : vendor.directories) {
      const std::string path = directory + vendor.library;
      if (!std::ifstream(path)) continue;
      // The driver opens its dependencies by name. Outside the library path, that succeeds only if
      // they are already loaded.
      for (const std::string& name : vendor.dependencies)
        const SharedLibrary dependency(directory + name);
      return add_driver({source, path});
    }
    log_step({source, vendor.library}, SearchStatus::absent, "not installed",
             has_gpu_from_vendor(vendor) ? str_cat("This machine has a GPU from ", vendor.name,
                                                   ": ", vendor.install_hint, ".")
                                         : "");
  }

  static constexpr const char* hardware_hint =
      "Check that this machine has the GPU and that you may use it; on a cluster, ask for a GPU "
      "in the job.";

  std::vector<cl::Platform> platforms_;
  std::vector<cl_platform_id> seen_;  // skipped ones too
  std::vector<SearchStep> log_;
  SharedLibrary loader_;
  DriverRegistration loader_registration_;
  bool loader_would_recurse_ = false;
  bool is_short_of_memory_ = false;
  std::size_t pocl_thread_count_ = 0;
};

const DriverSearch& get_driver_search() {
  static const DriverSearch search;
  return search;
}

}  // namespace

const std::vector<cl::Platform>& get_platforms() { return get_driver_search().platforms(); }

const std::vector<SearchStep>& get_search_log() { return get_driver_search().log(); }

std::string format_no_device_advice() {
  std::string advice;
  for (const SearchStep& step : get_search_log()) {
    if (step.fix.empty()) continue;
    advice += str_cat("* ", step.source, ": ", step.detail, ". ", step.fix, "\n");
  }
  if (get_driver_search().is_short_of_memory()) return advice + "Then restart R.";
  if (has_driver_override()) {
    advice += str_cat("* OCL_ICD_VENDORS limits the search to '", get_env("OCL_ICD_VENDORS"),
                      "'. Unset it to search everywhere.\n");
  } else if (advice.empty() && get_platforms().empty()) {
    advice = "* No OpenCL driver is installed on this machine.\n";
  }
  return advice +
         "Install your GPU's driver, or PoCL to run on the CPU, and restart R. On a cluster's "
         "login node, submit a job to a GPU node: this installation will work there. gpuDiagnose() "
         "shows "
         "the whole search.";
}

}  // namespace gpur
