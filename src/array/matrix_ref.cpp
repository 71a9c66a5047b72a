#include "array/matrix_ref.h"

#include <limits>

#include "runtime/error.h"
#include "runtime/host_callbacks.h"

namespace gpur {

void require_dtype_support(const Device& device, DType type) {
  if (!is_double(type) || device.info().has_double) return;
  throw MissingDoubleError(
      device, error_code::type,
      device.info().name +
          " has no double precision. Request float with type = \"float\" or "
          "options(gpuR.default.type = \"float\"), or select another device with setContext().");
}

DType get_default_real_dtype(const Device& device) {
  if (device.info().has_double) return DType::float64;
  const HostCallbacks& callbacks = get_host_callbacks();
  return make_floating_dtype(false, callbacks.has_float_operand || callbacks.prefers_float());
}

std::uint64_t get_byte_size(DType type, Size rows, Size cols) {
  constexpr std::uint64_t max_bytes = std::numeric_limits<std::uint64_t>::max();
  const std::uint64_t element_size = get_element_size(type);
  const auto row_count = static_cast<std::uint64_t>(rows);
  const auto col_count = static_cast<std::uint64_t>(cols);
  return col_count > 0 && row_count > max_bytes / element_size / col_count
             ? max_bytes
             : element_size * row_count * col_count;
}

MatrixRef MatrixRef::allocate(Device& device, DType type, Size rows, Size cols) {
  device.require_opencl();
  require_dtype_support(device, type);
  return {device.memory().allocate(get_byte_size(type, rows, cols)), type, rows, cols, 0, 1, rows};
}

}  // namespace gpur
