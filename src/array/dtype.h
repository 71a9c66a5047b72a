// Element types, which are run-time values.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "runtime/program/kernel.h"

namespace gpur {

// A length, a dimension or an index.
using Size = std::int64_t;

// `index` holds 64-bit indices inside the core; R sees them as integer or double. `int8` is only a
// storage format: such an array is moved, indexed or cast, and R sees the cast.
enum class DType : std::uint8_t {
  int8,
  logical,
  integer,
  index,
  float32,
  float64,
  complex64,
  complex128
};

const char* get_dtype_name(DType type);        // R's name for it: "float", "dcomplex"
const char* get_opencl_type_name(DType type);  // "float", "double2"
std::size_t get_element_size(DType type);
std::optional<DType> parse_dtype(std::string_view name);

constexpr bool is_complex(DType type) { return type >= DType::complex64; }
constexpr bool is_floating(DType type) { return type >= DType::float32; }  // complex too
constexpr bool is_single(DType type) { return type == DType::float32 || type == DType::complex64; }
constexpr bool is_double(DType type) { return type == DType::float64 || type == DType::complex128; }

constexpr DType make_floating_dtype(bool complex, bool single) {
  if (complex) return single ? DType::complex64 : DType::complex128;
  return single ? DType::float32 : DType::float64;
}

// The type of a complex number's parts; any other type itself.
constexpr DType to_real_dtype(DType type) {
  return is_complex(type) ? make_floating_dtype(false, is_single(type)) : type;
}

// R's promotion order, except that float is promoted only by a double-precision operand.
constexpr DType promote_types(DType a, DType b) {
  if (!is_floating(a) && !is_floating(b)) return a > b ? a : b;
  return make_floating_dtype(is_complex(a) || is_complex(b), !is_double(a) && !is_double(b));
}

// The type in which R holds these values.
constexpr DType to_host_dtype(DType type) {
  return type <= DType::integer ? type : make_floating_dtype(is_complex(type), false);
}

// One value of any type. R's NA_real_ represents the NA of every type.
using Scalar = std::complex<double>;

// The bytes of the NA of `type`, at the start of the result.
Scalar encode_na(DType type);

// `value` as a kernel's argument of type `type`.
Argument make_scalar_argument(Scalar value, DType type);

}  // namespace gpur
