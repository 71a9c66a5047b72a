// The GEMM tile shapes for each device, as data. docs/product.md explains how to add a device.
#pragma once

#include <cstdint>
#include <vector>

#include "array/dtype.h"
#include "blas/tuning/tuning_cache.h"
#include "runtime/device/discovery.h"

namespace gpur::blas {

// The main loop and microkernel of the tiled GEMM kernel.
enum class GemmKernelKind : std::uint8_t {
  cpu_simd,     // one work-item for each tile
  portable,     // any GPU
  async_copy,   // NVIDIA: the portable microkernel, fed by cp.async
  tensor_core,  // NVIDIA: mma.sync in double precision, fed by cp.async
};

// blas/gemm/gemm_tile.cl explains the sizes.
struct TileShape {
  int rows, cols, k;
  int local_size_m, local_size_n;
  int stages;             // pipeline stages in local memory
  int occupancy;          // work-groups that one compute unit runs concurrently
  double macs_per_cycle;  // per compute unit, at that occupancy

  int local_size() const { return local_size_m * local_size_n; }
};

struct Tuning {
  const char* name;
  GemmKernelKind kernel_kind;
  int min_compute_capability;  // 0 unless specific to NVIDIA
  std::vector<TileShape> shapes;
};

// The tunings for a device, best first, with only the shapes that it can run. The environment
// variable GPUR_TUNING names one to put first on any device. Otherwise the shapes that have
// measured `rates` come first.
std::vector<Tuning> list_tunings(const DeviceInfo& device, DType type,
                                 const TuningResults& rates = {});

// Whether the rates of the device's rows were measured on its own kind of hardware.
bool has_measured_tuning(const DeviceInfo& device);

// Further shapes for the tuning's kernel kind, which may suit a device that it was not tuned on.
std::vector<TileShape> list_extra_tile_shapes(const Tuning& tuning, const DeviceInfo& device,
                                              DType type);

std::string make_tuning_key(DType type, const Tuning& tuning, const TileShape& shape);

}  // namespace gpur::blas
