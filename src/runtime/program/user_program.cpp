// Builds users' programs. OpenCL describes a kernel's parameters only if its program was created
// from source, so these never come from the disk cache.
#include <algorithm>
#include <map>
#include <sstream>
#include <unordered_map>

#include "runtime/device/queue.h"
#include "runtime/error.h"
#include "runtime/fork.h"
#include "runtime/host_callbacks.h"
#include "runtime/memory/headroom.h"
#include "runtime/program/program_cache.h"
#include "runtime/program/user_kernel.h"
#include "runtime/stopwatch.h"
#include "runtime/string_utils.h"

namespace gpur {
namespace {

struct UserProgram {
  cl::Program program;
  std::vector<std::string> names;
  std::map<std::string, std::shared_ptr<UserKernel>> kernels;
};

using UserPrograms = std::unordered_map<std::string, std::map<Device*, UserProgram>>;

UserPrograms& get_user_programs() {
  static auto* const programs = new UserPrograms();  // outlives the drivers
  return *programs;
}

UserProgram build_user_program(Device& device, const std::string& source) {
  get_host_callbacks().check_interrupt();
  require_headroom(0, headroom::build, "build the program");
  const Queue& queue = device.queue();
  const Stopwatch stopwatch(device.counters().build_seconds);
  UserProgram entry{
      build_from_source(device, queue, source, "the source", " -cl-kernel-arg-info"), {}, {}};
  ++device.counters().compile_count;

  std::size_t count = 0;
  std::string names;
  check_status(entry.program.getInfo(CL_PROGRAM_NUM_KERNELS, &count), device, "counting kernels");
  if (count == 0) {
    fail(error_code::argument, "the source has no kernel. Declare one as kernel void name(...), ",
         "outside any comment.");
  }
  check_status(entry.program.getInfo(CL_PROGRAM_KERNEL_NAMES, &names), device, "listing kernels");
  std::istringstream list(trim(names));
  for (std::string name; std::getline(list, name, ';');) entry.names.push_back(name);
  return entry;
}

UserProgram& get_user_program(Device& device, const std::string& source) {
  require_not_forked();
  if (const auto builds = get_user_programs().find(source); builds != get_user_programs().end()) {
    const auto found = builds->second.find(&device);
    if (found != builds->second.end()) return found->second;
  }
  UserProgram entry = build_user_program(device, source);
  return get_user_programs()[source][&device] = std::move(entry);
}

}  // namespace

const std::vector<std::string>& get_kernel_names(Device& device, const std::string& source) {
  return get_user_program(device, source).names;
}

std::shared_ptr<UserKernel> get_user_kernel(Device& device, const std::string& source,
                                            const std::string& name) {
  UserProgram& entry = get_user_program(device, source);
  if (const auto cached = entry.kernels.find(name); cached != entry.kernels.end()) {
    return cached->second;
  }
  if (std::find(entry.names.begin(), entry.names.end(), name) == entry.names.end()) {
    fail(error_code::argument, "the source has no kernel named '", name, "' on ",
         device.info().name);
  }
  cl_int status = CL_SUCCESS;
  auto handle =
      std::make_unique<Kernel::Handle>(Kernel::Handle{{entry.program, name.c_str(), &status}});
  check_status(status, device, str_cat("creating the kernel ", name).c_str());
  return entry.kernels[name] =
             std::make_shared<UserKernel>(device, source, name, std::move(handle));
}

}  // namespace gpur
