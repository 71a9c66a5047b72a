#include "runtime/program/ptx_retarget.h"

#include "runtime/error.h"

namespace gpur {
namespace {

constexpr std::string_view instruction_prefix = "//sm_90a ";

}  // namespace

bool needs_retargeting(std::string_view source) {
  return source.find(instruction_prefix) != std::string_view::npos;
}

std::string retarget_ptx(std::string ptx) {
  constexpr std::string_view target = ".target sm_90";
  const std::size_t target_offset = ptx.find(target);
  if (target_offset == std::string::npos)
    fail(error_code::build, "the compiler did not generate PTX for sm_90");
  if (ptx[target_offset + target.size()] != 'a') ptx.insert(target_offset + target.size(), "a");
  for (std::size_t offset = 0;
       (offset = ptx.find(instruction_prefix, offset)) != std::string::npos;) {
    ptx.erase(offset, instruction_prefix.size());
  }
  return ptx;
}

}  // namespace gpur
