#include "array/dtype.h"

#include <array>
#include <cstring>

#include "array/na.h"

namespace gpur {
namespace {

struct DTypeInfo {
  const char* name;
  const char* opencl_name;
  std::size_t size;
};

// In the order of DType.
constexpr std::array<DTypeInfo, 8> dtype_infos{{{"int8", "char", 1},
                                                {"logical", "int", 4},
                                                {"integer", "int", 4},
                                                {"index", "long", 8},
                                                {"float", "float", 4},
                                                {"double", "double", 8},
                                                {"fcomplex", "float2", 8},
                                                {"dcomplex", "double2", 16}}};

const DTypeInfo& get_dtype_info(DType type) { return dtype_infos[static_cast<std::size_t>(type)]; }

}  // namespace

const char* get_dtype_name(DType type) { return get_dtype_info(type).name; }
const char* get_opencl_type_name(DType type) { return get_dtype_info(type).opencl_name; }
std::size_t get_element_size(DType type) { return get_dtype_info(type).size; }

std::optional<DType> parse_dtype(std::string_view name) {
  for (std::size_t code = 0; code < dtype_infos.size(); ++code) {
    if (name == dtype_infos[code].name) return static_cast<DType>(code);
  }
  return std::nullopt;
}

Scalar encode_na(DType type) {
  const std::array floats{na_float(), na_float()};
  Scalar bytes(na_double(), na_double());
  const void* na = &na_integer;
  if (type == DType::int8) na = &na_int8;
  if (type == DType::index) na = &na_index;
  if (is_single(type)) na = floats.data();
  if (!is_double(type)) std::memcpy(static_cast<void*>(&bytes), na, get_element_size(type));
  return bytes;
}

Argument make_scalar_argument(Scalar value, DType type) {
  const double real = value.real();
  switch (type) {
    case DType::int8:
      return std::isnan(real) ? na_int8 : static_cast<std::int8_t>(real);
    case DType::logical:
    case DType::integer:
      return std::isnan(real) ? na_integer : static_cast<int>(real);
    case DType::index:
      return std::isnan(real) ? na_index : static_cast<Size>(real);
    case DType::float32:
      return narrow_to_float(real);
    case DType::float64:
      return real;
    case DType::complex64:
      return std::complex<float>(narrow_to_float(real), narrow_to_float(value.imag()));
    case DType::complex128:
      break;
  }
  return value;
}

}  // namespace gpur
