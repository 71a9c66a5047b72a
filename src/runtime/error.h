#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace gpur {

// Identifies the class of the R condition, which also inherits from gpuR_error.
struct ErrorCode {
  const char* condition_class;
};

namespace error_code {
inline constexpr ErrorCode no_device{"gpuR_no_device"};
inline constexpr ErrorCode out_of_memory{"gpuR_out_of_memory"};
inline constexpr ErrorCode build{"gpuR_build_error"};
inline constexpr ErrorCode fork{"gpuR_fork_error"};
inline constexpr ErrorCode driver{"gpuR_driver_error"};
inline constexpr ErrorCode context{"gpuR_context_error"};
inline constexpr ErrorCode type{"gpuR_type_error"};
inline constexpr ErrorCode precision{"gpuR_precision_error"};
inline constexpr ErrorCode shape{"gpuR_shape_error"};
inline constexpr ErrorCode index{"gpuR_index_error"};
inline constexpr ErrorCode argument{"gpuR_argument_error"};
inline constexpr ErrorCode numerical{"gpuR_numerical_error"};
inline constexpr ErrorCode internal{"gpuR_internal_error"};
}  // namespace error_code

class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  const char* condition_class() const { return code_.condition_class; }
  bool is(ErrorCode code) const {
    return std::string_view(code_.condition_class) == code.condition_class;
  }

 private:
  ErrorCode code_;
};

class Device;

// The three errors after which bridge/fallback/ can run a call elsewhere.

// The operation needs double precision, which `device` lacks.
struct MissingDoubleError : Error {
  MissingDoubleError(const Device& device, ErrorCode code, const std::string& message)
      : Error(code, message), device(&device) {}
  const Device* device;
};

struct DeviceMismatchError : Error {
  DeviceMismatchError(const Device& first, const Device& second, const std::string& message)
      : Error(error_code::context, message), first(&first), second(&second) {}
  const Device *first, *second;
};

// The operation needs a buffer or a kernel, and its operands are on the host device.
struct KernelRequiredError : Error {
  KernelRequiredError()
      : Error(error_code::no_device,
              "this needs an OpenCL device, but its operands are on the host, since no device can "
              "hold them. See gpuDiagnose().") {}
};

// Concatenates strings and integers.
template <class... Parts>
std::string str_cat(const Parts&... parts) {
  std::string joined;
  const auto append = [&joined](const auto& part) {
    if constexpr (std::is_integral_v<std::decay_t<decltype(part)>>) {
      joined += std::to_string(part);
    } else {
      joined += part;
    }
  };
  (append(parts), ...);
  return joined;
}

template <class... Parts>
[[noreturn]] void fail(ErrorCode code, const Parts&... parts) {
  throw Error(code, str_cat(parts...));
}

}  // namespace gpur
