// Builds the kernel files for one element type.
#pragma once

#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "array/matrix_ref.h"

namespace gpur {

// Macros for a kernel's source.
using Defines = std::vector<std::pair<const char*, std::int64_t>>;
using KernelFiles = std::initializer_list<const char*>;

// The kernel `name` from `files` (without ".cl"). They are preceded by `defines`, array/common.cl
// and array/element.cl, which define T, MATRIX and multiply().
Kernel& get_typed_kernel(Device& device, DType type, KernelFiles files, const char* name,
                         const Defines& defines = {});

// The source that get_typed_kernel() builds.
std::string make_typed_source(DType type, KernelFiles files, const Defines& defines);

// The parts of that source, for programs with several types. The preamble has `defines` and
// array/common.cl. make_type_macros() redefines T, and array/element.cl may follow once per type.
std::string make_program_preamble(const Defines& defines);
std::string make_type_macros(DType type);

// Identifies that source in a device's program cache.
std::string make_program_key(DType type, KernelFiles files, const Defines& defines);

// Collects a kernel's arguments. A MatrixRef becomes the four parameters that MATRIX(name)
// declares.
void append_argument(Arguments& arguments, const MatrixRef& matrix);
inline void append_argument(Arguments& arguments, const Argument& argument) {
  arguments.push_back(argument);
}

template <class... Parts>
Arguments pack_arguments(const Parts&... parts) {
  Arguments arguments;
  arguments.reserve(4 * sizeof...(parts));
  (append_argument(arguments, parts), ...);
  return arguments;
}

// The usual work-group size: 256, or the largest power of two that the device allows below that.
Size get_default_local_size(const Device& device);

}  // namespace gpur
