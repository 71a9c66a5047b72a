#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "runtime/error.h"
#include "runtime/integer_math.h"
#include "runtime/program/sliced_launch.h"

namespace gpur {

class Buffer;
class Device;

// A kernel's argument: a buffer, or a value whose C++ type has the size of the OpenCL parameter
// (std::int64_t for long, int for int, std::complex<float> for float2). A null buffer is allowed.
class Argument {
 public:
  Argument(const std::shared_ptr<Buffer>& buffer) : buffer_(buffer) {}

  template <class T, class = std::enable_if_t<std::is_trivially_copyable_v<T>>>
  Argument(const T& value) : size_(sizeof(T)) {
    static_assert(sizeof(T) <= sizeof(bytes_) && !std::is_same_v<T, bool> && !std::is_pointer_v<T>);
    std::memcpy(bytes_.data(), &value, sizeof(T));
  }

 private:
  friend class Kernel;
  std::shared_ptr<Buffer> buffer_;
  std::array<unsigned char, 16> bytes_{};
  std::size_t size_ = 0;  // 0 for a buffer
};

using Arguments = std::vector<Argument>;

// A size on up to three axes.
struct NDRange {
  NDRange(std::int64_t x, std::int64_t y = 1, std::int64_t z = 1) : sizes{x, y, z} {}
  std::array<std::int64_t, 3> sizes;
};

// The start of the message of a build error, on one line and without the source.
std::string summarize_build_error(const Error& error);

// A launch exceeded its kernel's CL_KERNEL_WORK_GROUP_SIZE. Work-group sizes are compiled into
// programs and determine their grids, so the whole operation must be planned again, after
// Device::limit_work_group_size().
struct WorkGroupSizeError : Error {
  WorkGroupSizeError(Device& device, std::size_t limit, const std::string& message)
      : Error(error_code::driver, message), device(&device), limit(limit) {}
  Device* device;
  std::size_t limit;
};

class Kernel {
 public:
  struct Handle;
  Kernel(Device& device, std::string name, std::unique_ptr<Handle> handle);
  ~Kernel();
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  // Enqueues `group_count` work-groups of `local_size` work-items, without waiting for them. An
  // empty range is a no-op. NVIDIA allows only 65535 groups on y and z. It can be interrupted.
  void launch(NDRange group_count, NDRange local_size, const Arguments& arguments);

  // Declares that the time of a work-group depends on its data without any useful bound.
  void expect_variable_speed() { speed_.is_variable = true; }

 private:
  using Sizes = std::array<std::size_t, 3>;
  void set_arguments(const Arguments& arguments);
  void check_work_group_size(int status, const Sizes& local) const;
  bool register_variant(const Sizes& global, const Sizes& local);

  Device& device_;
  std::string name_;
  std::unique_ptr<Handle> handle_;
  using Bytes = decltype(Argument::bytes_);
  std::vector<std::optional<Bytes>> cached_arguments_;  // the values last set in the driver
  Sizes validated_local_size_{};  // of the last launch that the driver accepted
  // Each work-group size launched so far, and whether its grid was wide.
  std::vector<std::pair<Sizes, bool>> variants_;
  KernelSpeed speed_;
};

}  // namespace gpur
