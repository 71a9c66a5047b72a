#include "blas/tuning/tuning_table.h"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "runtime/device/device_traits.h"
#include "runtime/error.h"

namespace gpur::blas {
namespace {

using Shapes = std::vector<TileShape>;

// The devices that a row applies to.
struct DeviceFilter {
  const char* vendor = "";  // a substring of the vendor's name
  int min_compute_capability = 0;
  bool cpus_only = false;
  bool needs_trait = false;  // only where DeviceTraits::gemm_tuning names the row
};

constexpr DeviceFilter any_device{};
constexpr DeviceFilter cpus{"", 0, true};
constexpr DeviceFilter from_vendor(const char* name) { return {name}; }
constexpr DeviceFilter nvidia_from(int compute_capability) { return {"", compute_capability}; }
constexpr DeviceFilter by_trait(int compute_capability) {
  return {"", compute_capability, false, true};
}

struct TuningRow {
  const char* name;
  DeviceFilter devices;
  GemmKernelKind kernel_kind;
  Shapes float32, float64, complex64, complex128;  // if empty, a later row applies to the type
};

// The same shapes, for a device whose arithmetic is `factor` times as fast.
Shapes scale_rates(Shapes shapes, double factor) {
  for (TileShape& shape : shapes) shape.macs_per_cycle *= factor;
  return shapes;
}

// The same shapes, for a device whose arithmetic is so slow that each nearly reaches `peak`.
Shapes limit_rates(Shapes shapes, double peak) {
  for (TileShape& shape : shapes)
    shape.macs_per_cycle = peak * shape.macs_per_cycle / (shape.macs_per_cycle + peak);
  return shapes;
}

// From the most specific to the most general: model, architecture, device kind, vendor.
std::vector<TuningRow> make_tuning_table() {
  // clang-format off
  //                            rows cols  k   local size stages occupancy rate
  const Shapes tensor_float =  {{128, 128, 32,   16, 16,   4,   1,   119},
                                {128,  64, 32,   16,  8,   3,   2,   117},
                                { 64,  64, 32,   16,  8,   3,   3,   112},
                                { 32,  32, 32,   16,  8,   4,   6,    94},
                                {128,  16, 32,   32,  4,   3,   3,    98},
                                { 16, 128, 32,    8, 16,   3,   3,    84},
                                { 16,  16, 32,    8,  4,   4,  10,    45}};
  const Shapes tensor_double = {{128, 128, 32,   16, 16,   3,   1,   115},
                                {128,  64, 16,   16,  8,   3,   2,   112},
                                { 64,  64, 16,   16,  8,   3,   3,   107},
                                {128,  32, 16,   32,  4,   3,   3,   100},
                                { 32, 128, 16,    8, 16,   3,   3,   100},
                                { 32,  32, 16,   16,  8,   4,   6,    73},
                                {128,  16, 16,   32,  4,   3,   3,    70},
                                { 16, 128, 16,    8, 16,   3,   3,    68},
                                { 16,  16, 32,    8,  4,   3,   7,    33}};
  const Shapes tensor_fcomplex = {{ 64,  64, 16, 16,  8,   3,   2,    30},
                                  { 32,  32, 16, 16,  8,   4,   4,    29},
                                  { 64,   8, 16, 32,  4,   4,   5,    25},
                                  {  8,  64, 16,  8, 16,   4,   5,    27},
                                  { 16,  16, 32,  8,  8,   3,   7,    22}};
  const Shapes tensor_dcomplex = {{128,  64,  8, 32,  8,   4,   1,    28.5},
                                  { 64,  64,  8, 16,  8,   4,   2,    27.5},
                                  { 32,  32,  8, 16,  8,   4,   4,    27},
                                  { 64,   8, 16, 32,  4,   3,   3,    17},
                                  {  8,  64, 16,  8, 16,   3,   3,    16},
                                  { 16,  16, 16,  8,  8,   3,   7,    17}};
  const Shapes async_float =   {{128, 128,  8,   16,  8,   3,   2,    88},
                                {128,  64, 16,   16,  8,   3,   3,    84},
                                { 64,  64, 16,   16, 16,   3,   3,    60},
                                {128,  16, 16,   32,  4,   3,   3,    45},
                                { 16, 128, 16,    4, 32,   3,   3,    45},
                                { 16,  16, 16,    8,  8,   3,   8,    20}};
  const Shapes basic_float =   {{128,  64,  8,   16,  8,   2,   3,    72},
                                { 64,  64, 16,   16, 16,   2,   3,    51},
                                {128,  16, 16,   32,  4,   2,   4,    40},
                                { 16, 128, 16,    4, 32,   2,   4,    40},
                                { 16,  16, 16,    8,  8,   2,   8,    20}};
  const Shapes basic_wide =    {{ 64,  64,  8,   16, 16,   2,   2,    31},
                                {128,   8,  8,   32,  4,   2,   4,    18},
                                {  8, 128,  8,    4, 32,   2,   4,    18},
                                { 16,  16, 16,    8,  8,   2,   8,    12}};
  const Shapes small_wide =    {{ 32,  32,  8,   16,  8,   2,   4,    12},
                                {128,   8,  8,   32,  4,   2,   4,     9},
                                {  8, 128,  8,    4, 32,   2,   4,     9},
                                { 16,  16, 16,    8,  8,   2,   8,     6}};
  const TileShape gfx11_large = {128,  64, 16,   16, 16,   2,   3,    64};
  const Shapes smallest =      {{ 16,  16,  8,    4,  4,   2,   8,     4}};
  const Shapes cpu_real =      {{192, 192, 128,   1,  1,   1,   1,     7}};
  const Shapes cpu_complex =   {{ 96,  96, 128,   1,  1,   1,   1,     2}};
  const Shapes cpu_small =     {{ 96,  96,  10,   1,  1,   1,   1,     3}};
  // clang-format on
  const Shapes basic_complex = scale_rates(basic_wide, 0.5);
  const Shapes few_registers(basic_float.begin() + 1, basic_float.end());
  Shapes gfx11_float = basic_float;
  gfx11_float.front() = gfx11_large;
  const Shapes half_double = scale_rates(tensor_double, 0.5);
  const Shapes half_dcomplex = scale_rates(tensor_dcomplex, 0.5);
  return {
      // These two are too slow in double precision to widen floats for the tensor cores.
      {"H20", by_trait(80), GemmKernelKind::async_copy, async_float, {}, basic_complex, {}},
      {"H800", by_trait(80), GemmKernelKind::async_copy, async_float, {}, basic_complex, {}},
      {"sm_90", by_trait(90), GemmKernelKind::tensor_core, tensor_float, tensor_double,
       tensor_fcomplex, tensor_dcomplex},
      {"sm_80", by_trait(80), GemmKernelKind::tensor_core, scale_rates(tensor_float, 0.5),
       half_double, scale_rates(tensor_fcomplex, 0.5), half_dcomplex},
      {"sm_100", by_trait(100), GemmKernelKind::tensor_core, {}, half_double, {}, half_dcomplex},
      {"sm_80 and later",
       nvidia_from(80),
       GemmKernelKind::async_copy,
       async_float,
       {},
       basic_complex,
       {}},
      {"sm_75 and later",
       nvidia_from(75),
       GemmKernelKind::portable,
       {},
       limit_rates(basic_wide, 2),
       {},
       limit_rates(basic_complex, 0.5)},
      {"CPU", cpus, GemmKernelKind::cpu_simd, cpu_real, cpu_real, cpu_complex, cpu_complex},
      {"CPU with little local memory", cpus, GemmKernelKind::cpu_simd, cpu_small, cpu_small,
       cpu_small, cpu_small},
      // These two keep a work-item within 128 registers.
      {"gfx11", by_trait(0), GemmKernelKind::portable, gfx11_float, {}, {}, small_wide},
      {"Intel", from_vendor("Intel"), GemmKernelKind::portable, few_registers, {}, {}, small_wide},
      {"any GPU", any_device, GemmKernelKind::portable, basic_float, basic_wide, basic_complex,
       basic_complex},
      {"any device", any_device, GemmKernelKind::portable, smallest, smallest, smallest, smallest},
  };
}

// Candidates for gpuTune(), which measures their rates.
Shapes get_extra_shapes(GemmKernelKind kernel_kind, DType type) {
  // clang-format off
  //                           rows cols  k   local size stages occupancy
  const Shapes cpu =          {{ 96,  96, 128,   1,  1,   1,   1,   1},
                               {192, 192,  64,   1,  1,   1,   1,   1},
                               {384, 384,  64,   1,  1,   1,   1,   1}};
  const Shapes basic_float =  {{128, 128,  8,   16, 16,   2,   2,   1},
                               {128, 128, 16,   16, 16,   2,   2,   1},
                               {128,  64, 16,   16, 16,   2,   3,   1},
                               { 64,  64,  8,    8,  8,   2,   6,   1}};
  const Shapes basic_wide =   {{128,  64,  8,   16, 16,   2,   1,   1},
                               { 64,  64, 16,   16, 16,   2,   2,   1},
                               { 64,  32,  8,   16,  8,   2,   4,   1},
                               { 32,  32,  8,    8,  8,   2,   8,   1}};
  const Shapes async_float =  {{128, 128,  8,   16, 16,   3,   2,   1},
                               {128, 128, 16,   16, 16,   2,   2,   1}};
  const Shapes tensor_real =  {{128, 128, 16,   16, 16,   4,   1,   1},
                               { 64, 128, 16,   16,  8,   3,   2,   1}};
  // clang-format on
  if (kernel_kind == GemmKernelKind::cpu_simd) return cpu;
  if (kernel_kind == GemmKernelKind::portable)
    return type == DType::float32 ? basic_float : basic_wide;
  if (is_complex(type)) return {};
  return kernel_kind == GemmKernelKind::async_copy ? async_float : tensor_real;
}

bool contains(const std::string& name, const std::string& substring) {
  return name.find(substring) != std::string::npos;
}

bool matches_device(const TuningRow& row, const DeviceInfo& device) {
  const DeviceFilter& devices = row.devices;
  return (!devices.needs_trait || get_device_traits(device).gemm_tuning == row.name) &&
         contains(device.vendor, devices.vendor) &&
         device.compute_capability >= devices.min_compute_capability &&
         (!devices.cpus_only || device.kind == DeviceKind::cpu);
}

// NVIDIA's driver reports 48 KB, but lets a kernel declare all that the GPU has.
std::uint64_t get_usable_local_memory(const DeviceInfo& device, const Tuning& tuning) {
  if (tuning.kernel_kind != GemmKernelKind::tensor_core) return device.local_memory;
  return std::uint64_t{1024} * (tuning.min_compute_capability >= 90 ? 227 : 163);
}

// The padding is the maximum that PITCH in blas/gemm/gemm_tile.cl adds.
bool fits_device(const TileShape& shape, const Tuning& tuning, const DeviceInfo& device,
                 DType type) {
  const int operand_rows = shape.rows + shape.cols,
            bytes = static_cast<int>(get_element_size(type));
  int stage_bytes = operand_rows * shape.k * bytes;
  if (tuning.kernel_kind == GemmKernelKind::tensor_core) {
    stage_bytes += std::max(4 * operand_rows * bytes, 64 * shape.k);
  } else if (tuning.kernel_kind != GemmKernelKind::cpu_simd) {
    stage_bytes += 32 * shape.k;
  }
  // For the centers, or for two steps' weights.
  const int prologue_bytes = tuning.kernel_kind == GemmKernelKind::cpu_simd
                                 ? 0
                                 : std::max(operand_rows, 2 * shape.k) * bytes;
  return static_cast<std::size_t>(shape.local_size()) <= device.max_work_group_size &&
         static_cast<std::uint64_t>(shape.stages) * stage_bytes + prologue_bytes <=
             get_usable_local_memory(device, tuning);
}

// Whether a work-item's accumulators leave enough registers for the rest of the portable kernel.
bool fits_registers(const TileShape& shape, const Tuning& tuning, const DeviceInfo& device,
                    DType type) {
  const std::size_t max_bytes = contains(device.vendor, "Intel") ? 128 : 256;
  return tuning.kernel_kind != GemmKernelKind::portable ||
         get_element_size(type) * shape.rows * shape.cols / shape.local_size() <= max_bytes;
}

Tuning make_tuning(const TuningRow& row, const DeviceInfo& device, DType type) {
  const Shapes& shapes = is_complex(type) ? (is_single(type) ? row.complex64 : row.complex128)
                                          : (is_single(type) ? row.float32 : row.float64);
  Tuning tuning{row.name, row.kernel_kind, row.devices.min_compute_capability, {}};
  for (const TileShape& shape : shapes) {
    if (fits_device(shape, tuning, device, type)) tuning.shapes.push_back(shape);
  }
  return tuning;
}

// The tuning with only those of its own and its extra shapes that have a measured rate.
Tuning apply_measured_rates(Tuning tuning, const DeviceInfo& device, DType type,
                            const TuningResults& rates) {
  Shapes candidates = list_extra_tile_shapes(tuning, device, type);
  candidates.insert(candidates.begin(), tuning.shapes.begin(), tuning.shapes.end());
  tuning.shapes.clear();
  for (TileShape shape : candidates) {
    const auto entry = rates.find(make_tuning_key(type, tuning, shape));
    if (entry == rates.end()) continue;
    shape.macs_per_cycle = entry->second;
    tuning.shapes.push_back(shape);
  }
  return tuning;
}

}  // namespace

std::string make_tuning_key(DType type, const Tuning& tuning, const TileShape& shape) {
  return str_cat(get_dtype_name(type), ", ", tuning.name, ": ", shape.rows, " x ", shape.cols,
                 " x ", shape.k, " by ", shape.local_size_m, " x ", shape.local_size_n, " in ",
                 shape.stages);
}

bool has_measured_tuning(const DeviceInfo& device) {
  return device.kind != DeviceKind::gpu || get_device_traits(device).gemm_tuning == "sm_90";
}

std::vector<TileShape> list_extra_tile_shapes(const Tuning& tuning, const DeviceInfo& device,
                                              DType type) {
  Shapes extra_shapes;
  for (const TileShape& shape : get_extra_shapes(tuning.kernel_kind, type)) {
    const bool is_duplicate =
        std::any_of(tuning.shapes.begin(), tuning.shapes.end(), [&](const auto& existing) {
          return make_tuning_key(type, tuning, existing) == make_tuning_key(type, tuning, shape);
        });
    if (!is_duplicate && fits_registers(shape, tuning, device, type) &&
        fits_device(shape, tuning, device, type))
      extra_shapes.push_back(shape);
  }
  return extra_shapes;
}

std::vector<Tuning> list_tunings(const DeviceInfo& device, DType type, const TuningResults& rates) {
  const char* const variable = std::getenv("GPUR_TUNING");
  const std::string requested = variable == nullptr ? "" : variable;
  std::vector<Tuning> tunings;
  std::string names;
  for (const TuningRow& row : make_tuning_table()) {
    names += str_cat(" '", row.name, "'");
    const Tuning tuning = make_tuning(row, device, type);
    if (tuning.shapes.empty()) continue;
    if (row.name == requested) {
      tunings.insert(tunings.begin(), tuning);
    } else if (matches_device(row, device)) {
      tunings.push_back(tuning);
      if (!requested.empty() || rates.empty()) continue;
      const Tuning measured = apply_measured_rates(tuning, device, type, rates);
      if (!measured.shapes.empty()) tunings.insert(tunings.begin(), measured);
    }
  }
  if (!requested.empty() && !contains(names, str_cat("'", requested, "'"))) {
    fail(error_code::argument, "GPUR_TUNING is '", requested, "'. Unset it, or use one of", names);
  }
  if (tunings.empty()) {
    fail(error_code::driver, device.name,
         " has too little local memory, or too small work-groups, for ",
         "a matrix product. Choose another device with setContext().");
  }
  return tunings;
}

}  // namespace gpur::blas
