// The parameters of a user's kernel, as the driver reports them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace gpur {

class Device;

// A scalar or vector type, such as uint or float4, or else an opaque type.
struct ParameterType {
  enum class Kind : std::uint8_t { signed_integer, unsigned_integer, floating, opaque };

  // A three-component vector has the size of a four-component one.
  std::size_t component_bytes() const { return bytes / (vector_width == 3 ? 4 : vector_width); }

  Kind kind = Kind::opaque;
  std::size_t bytes = 0;  // 0 if unknown
  std::size_t vector_width = 1;
};

struct KernelParameter {
  enum class AddressSpace : std::uint8_t { value, global, constant, local };

  bool is_array() const {
    return address_space == AddressSpace::global || address_space == AddressSpace::constant;
  }
  bool is_output() const { return address_space == AddressSpace::global && !read_only; }

  // Such as "global const float* x".
  std::string format_declaration() const;

  std::string name;
  std::string type_name;  // as declared, without any *
  ParameterType type;     // of the value, or of the pointee
  AddressSpace address_space = AddressSpace::value;
  bool read_only = false;
};

// Resolves the type `name` at the end of `source`. Drivers report a typedef by its own name, so
// resolving one costs a build and a launch.
ParameterType resolve_type(Device& device, const std::string& source, const std::string& name);

// Like resolve_type(), but finds only the size, and so also accepts a struct.
ParameterType measure_type(Device& device, const std::string& source, const std::string& name);

}  // namespace gpur
