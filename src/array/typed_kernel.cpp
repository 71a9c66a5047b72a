#include "array/typed_kernel.h"

#include <cfloat>

#include "runtime/error.h"
#include "runtime/program/embedded.h"

namespace gpur {

std::string make_program_preamble(const Defines& defines) {
  std::string preamble = str_cat("#define HOST_LONG_DOUBLE_DIGITS ", LDBL_MANT_DIG, "\n");
  for (const auto& [name, value] : defines) preamble += str_cat("#define ", name, " ", value, "\n");
  return preamble += get_kernel_source("common");
}

std::string make_type_macros(DType type) {
  const auto macro = [](const char* name, const auto& value) {
    return str_cat("#undef ", name, "\n#define ", name, " ", value, "\n");
  };
  return macro("T", get_opencl_type_name(type)) +
         macro("REAL", get_opencl_type_name(to_real_dtype(type))) +
         macro("IS_FLOATING", is_floating(type)) + macro("IS_COMPLEX", is_complex(type)) +
         macro("IS_SINGLE", is_single(type));
}

std::string make_typed_source(DType type, KernelFiles files, const Defines& defines) {
  std::string source =
      str_cat(make_program_preamble(defines), make_type_macros(type), get_kernel_source("element"));
  for (const char* file : files) source += get_kernel_source(file);
  return source;
}

std::string make_program_key(DType type, KernelFiles files, const Defines& defines) {
  std::string key = get_opencl_type_name(type);
  key.reserve(160);
  for (const char* file : files) key.append(" ").append(file);
  for (const auto& [name, value] : defines) {
    key.append(" ").append(name).append("=").append(std::to_string(value));
  }
  return key;
}

Kernel& get_typed_kernel(Device& device, DType type, KernelFiles files, const char* name,
                         const Defines& defines) {
  return device.get_kernel(make_program_key(type, files, defines), name,
                           [&] { return make_typed_source(type, files, defines); });
}

void append_argument(Arguments& arguments, const MatrixRef& matrix) {
  arguments.insert(arguments.end(),
                   {matrix.buffer, matrix.offset, matrix.row_stride, matrix.col_stride});
}

Size get_default_local_size(const Device& device) {
  const DeviceInfo& info = device.info();
  std::size_t size = 256;
  while (size > info.max_work_group_size || size > info.max_work_item_sizes.at(0)) size /= 2;
  return static_cast<Size>(size);
}

}  // namespace gpur
