// User-written kernels. Arguments and work sizes are validated against what the driver reports.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "runtime/device/device.h"
#include "runtime/program/kernel_parameter.h"

namespace gpur {

struct LocalMemory {
  std::uint64_t bytes;
};

// The argument for a parameter: a buffer, the bytes of a value, or a local memory size.
using ArgumentBinding = std::variant<std::shared_ptr<Buffer>, std::vector<std::byte>, LocalMemory>;

// The work-item count on each of one to three axes.
using WorkSize = std::vector<std::int64_t>;

class UserKernel {
 public:
  UserKernel(Device& device, const std::string& source, std::string name,
             std::unique_ptr<Kernel::Handle> handle);
  ~UserKernel();
  UserKernel(const UserKernel&) = delete;
  UserKernel& operator=(const UserKernel&) = delete;

  Device& device() const { return device_; }
  const std::string& name() const { return name_; }
  const std::vector<KernelParameter>& parameters() const { return parameters_; }
  std::string format_signature() const;

  // The kernel's reqd_work_group_size, on three axes; empty if it has none.
  const WorkSize& required_local_size() const { return required_local_size_; }

  // The maximum size of a buffer in the constant address space.
  std::uint64_t max_constant_bytes() const { return max_constant_bytes_; }

  // Enqueues the kernel with one binding per parameter. An empty `local` selects the kernel's
  // required work-group size, or else the driver's default. Throws error_code::shape for invalid
  // sizes.
  void launch(const WorkSize& global, WorkSize local, const std::vector<ArgumentBinding>& bindings);

 private:
  void check_work_sizes(const WorkSize& global, const WorkSize& local) const;
  void check_local_memory(const std::vector<ArgumentBinding>& bindings) const;

  Device& device_;
  std::string name_;
  std::unique_ptr<Kernel::Handle> handle_;
  std::vector<KernelParameter> parameters_;
  WorkSize required_local_size_;
  std::size_t max_local_size_ = 0;
  std::uint64_t static_local_bytes_ = 0, max_constant_bytes_ = 0;
};

// The kernel names of `source`. It is built once per device, with no preamble, so that the build
// log has the user's line numbers. Throws error_code::build.
const std::vector<std::string>& get_kernel_names(Device& device, const std::string& source);

// Throws error_code::argument if there is no such kernel.
std::shared_ptr<UserKernel> get_user_kernel(Device& device, const std::string& source,
                                            const std::string& name);

}  // namespace gpur
