#include "runtime/device/device_traits.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <iterator>

#include "runtime/string_utils.h"

namespace gpur {
namespace {

struct TraitsRow {
  std::string_view model;  // empty for any model
  int min_compute_capability, max_compute_capability;
  DeviceTraits traits;
};

// The first matching row applies. The H20 and H800 have the H100's instructions, but reach about
// 1 TFLOP/s in double precision, against 67; the H20 also has a quarter of its int8 rate per SM.
// Turing GPUs other than the RTX series and the T4 have the int8 instructions but no tensor cores.
// clang-format off
constexpr TraitsRow traits_table[] = {
    // model  capability  tuning    fp64   int8  saturates
    {"H20",    90,   90, {"H20",    false, 0.25, false}},
    {"H800",   90,   90, {"H800",   false, 1,    false}},
    {"H100",   90,   90, {"sm_90",  true,  1,    true}},
    {"",       90,   90, {"sm_90",  true,  1,    false}},
    {"",       80,   80, {"sm_80",  true,  1,    false}},
    {"",      100,  100, {"sm_100", true,  1,    false}},
    {"",       76, 1000, {"",       false, 1,    false}},
    {"RTX",    75,   75, {"",       false, 1,    false}},
    {"T4",     75,   75, {"",       false, 1,    false}}};

// AMD's own drivers name a device after its LLVM target, such as gfx90a:sramecc+:xnack-.
struct TargetRow {
  std::string_view instruction, target_prefix;
};
constexpr TargetRow amd_targets[] = {
    {"WMMA_GFX12", "gfx120"}, {"WMMA_GFX11", "gfx11"},
    {"MFMA_K32", "gfx94"},    {"MFMA_K32", "gfx95"}, {"MFMA_K16", "gfx908"}, {"MFMA_K16", "gfx90a"},
    {"SUDOT4", "gfx11"},      {"SUDOT4", "gfx120"},
    {"SDOT4", "gfx906"},      {"SDOT4", "gfx908"},   {"SDOT4", "gfx90a"},    {"SDOT4", "gfx94"},
    {"SDOT4", "gfx95"},       {"SDOT4", "gfx1011"},  {"SDOT4", "gfx1012"},   {"SDOT4", "gfx103"}};
// clang-format on

bool is_digit(unsigned char character) { return std::isdigit(character) != 0; }
bool is_alphanumeric(unsigned char character) { return std::isalnum(character) != 0; }

// Whether a word of `name` starts with `model` and does not continue its number. A suffix denotes
// a variant: "H20-3e" and "H100L" are an H20 and an H100, but "H200" is not an H20.
bool contains_model(std::string_view name, std::string_view model) {
  for (std::size_t start = name.find(model); start != std::string_view::npos;
       start = name.find(model, start + 1)) {
    const std::size_t end = start + model.size();
    const bool starts_word = start == 0 || !is_alphanumeric(name[start - 1]);
    const bool continues_number =
        end < name.size() && is_digit(model.back()) && is_digit(name[end]);
    if (starts_word && !continues_number) return true;
  }
  return false;
}

}  // namespace

DeviceTraits get_device_traits(const DeviceInfo& device) {
  if (starts_with(device.name, "gfx11")) return {"gfx11"};
  for (const TraitsRow& row : traits_table) {
    if (device.compute_capability >= row.min_compute_capability &&
        device.compute_capability <= row.max_compute_capability &&
        (row.model.empty() || contains_model(device.name, row.model))) {
      return row.traits;
    }
  }
  return {};
}

// ROCm names a device by its architecture.
bool is_headless_model(const DeviceInfo& device) {
  constexpr std::array models{"gfx908", "gfx90a",   "gfx942",
                              "gfx950", "Instinct", "Data Center GPU"};
  return std::any_of(models.begin(), models.end(),
                     [&](const char* model) { return contains_model(device.name, model); });
}

bool is_software_renderer(const DeviceInfo& device) {
  return contains_model(device.name, "llvmpipe") || contains_model(device.name, "Basic Render");
}

bool has_int8_instruction(const DeviceInfo& device, std::string_view instruction) {
  if (device.kind != DeviceKind::gpu) return false;
  if (instruction == "DP4A") return device.compute_capability >= 61;
  if (instruction == "DOT") {
    return starts_with(device.vendor, "Intel") ||
           contains_word(device.extensions, "cl_khr_integer_dot_product");
  }
  // The matrix instruction is undefined in sub-groups of any but the minimum size.
  if (instruction == "DPAS_8" || instruction == "DPAS_16") {
    return contains_word(device.extensions, "cl_intel_subgroup_matrix_multiply_accumulate") &&
           device.min_sub_group_size == (instruction == "DPAS_8" ? 8 : 16);
  }
  return std::any_of(std::begin(amd_targets), std::end(amd_targets), [&](const TargetRow& row) {
    return row.instruction == instruction &&
           device.name.find(row.target_prefix) != std::string::npos;
  });
}

}  // namespace gpur
