#include "runtime/program/kernel_parameter.h"

#include <array>
#include <optional>

#include "runtime/device/device.h"
#include "runtime/device/queue.h"
#include "runtime/error.h"
#include "runtime/memory/block.h"
#include "runtime/program/user_kernel.h"

namespace gpur {
namespace {

using NumberKind = ParameterType::Kind;

std::optional<ParameterType> find_builtin_type(const std::string& name) {
  constexpr std::array<std::pair<const char*, ParameterType>, 10> scalars{
      {{"char", {NumberKind::signed_integer, 1}},
       {"uchar", {NumberKind::unsigned_integer, 1}},
       {"short", {NumberKind::signed_integer, 2}},
       {"ushort", {NumberKind::unsigned_integer, 2}},
       {"int", {NumberKind::signed_integer, 4}},
       {"uint", {NumberKind::unsigned_integer, 4}},
       {"long", {NumberKind::signed_integer, 8}},
       {"ulong", {NumberKind::unsigned_integer, 8}},
       {"float", {NumberKind::floating, 4}},
       {"double", {NumberKind::floating, 8}}}};
  for (const auto& [scalar, type] : scalars) {
    if (name == scalar) return type;
    for (const std::size_t lanes : {2, 3, 4, 8, 16}) {
      if (name != str_cat(scalar, lanes)) continue;
      return ParameterType{type.kind, type.bytes * (lanes == 3 ? 4 : lanes), lanes};
    }
  }
  return std::nullopt;
}

// For a numeric type, min(-1, 0) has no bits set if it is unsigned, all if it is signed, and some
// if it is floating-point. The prefix avoids collisions with the user's macros.
constexpr const char* type_probe = R"(
__kernel void gpuR_probe(__global int* gpuR_result) {
  gpuR_result[0] = sizeof(gpuR_type);
#ifdef gpuR_number
  gpuR_result[1] = vec_step(gpuR_type);
  union { gpuR_type gpuR_value; uchar gpuR_bytes[sizeof(gpuR_type)]; } gpuR_min = {
      (gpuR_type)(-1) < (gpuR_type)(0) ? (gpuR_type)(-1) : (gpuR_type)(0)};
  gpuR_result[2] = gpuR_min.gpuR_bytes[0];
  gpuR_result[3] = gpuR_min.gpuR_bytes[sizeof(gpuR_type) / vec_step(gpuR_type) - 1];
#endif
}
)";

struct ProbeResult {
  cl_int bytes, lanes, first_byte, last_byte;
};

// std::nullopt if the probe does not build.
std::optional<ProbeResult> probe_type(Device& device, const std::string& program,
                                      const std::string& name, bool as_number) {
  if (name == "void") return std::nullopt;
  const std::string source = str_cat(program, "\n\n#define gpuR_type ", name,
                                     as_number ? "\n#define gpuR_number" : "", type_probe);
  const std::shared_ptr<Buffer> buffer = device.memory().allocate(sizeof(ProbeResult));
  try {
    get_user_kernel(device, source, "gpuR_probe")->launch({1}, {1}, {buffer});
  } catch (const Error& error) {
    if (error.is(error_code::build)) return std::nullopt;
    throw;
  }
  device.finish();
  ProbeResult probe{};
  check_status(device.queue().command_queue().enqueueReadBuffer(buffer->block().memory, CL_TRUE, 0,
                                                                sizeof(probe), &probe),
               device, "reading a parameter's type");
  return probe;
}

}  // namespace

std::string KernelParameter::format_declaration() const {
  constexpr std::array<const char*, 4> spaces{"", "global ", "constant ", "local "};
  return str_cat(spaces.at(static_cast<std::size_t>(address_space)),
                 address_space == AddressSpace::global && read_only ? "const " : "", type_name,
                 address_space == AddressSpace::value ? " " : "* ", name);
}

ParameterType resolve_type(Device& device, const std::string& source, const std::string& name) {
  if (const auto builtin = find_builtin_type(name)) return *builtin;
  const auto probe = probe_type(device, source, name, true);
  if (!probe) return {};
  const NumberKind kind = probe->first_byte != probe->last_byte ? NumberKind::floating
                          : probe->first_byte == 0              ? NumberKind::unsigned_integer
                                                                : NumberKind::signed_integer;
  const ParameterType type{kind, static_cast<std::size_t>(probe->bytes),
                           static_cast<std::size_t>(probe->lanes)};
  const bool is_half = kind == NumberKind::floating && type.component_bytes() < sizeof(float);
  return is_half ? ParameterType{} : type;
}

ParameterType measure_type(Device& device, const std::string& source, const std::string& name) {
  if (const auto builtin = find_builtin_type(name)) return *builtin;
  const auto probe = probe_type(device, source, name, false);
  return {NumberKind::opaque, probe ? static_cast<std::size_t>(probe->bytes) : 0};
}

}  // namespace gpur
