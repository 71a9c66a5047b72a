// What a device's driver does not report. No other module tests the name of a GPU model.
#pragma once

#include <string_view>

#include "runtime/device/discovery.h"

namespace gpur {

struct DeviceTraits {
  // The row of blas/tuning/tuning_table.cpp that is specific to the device, if there is one.
  std::string_view gemm_tuning;
  // Whether its tensor cores multiply doubles at the full rate of the architecture.
  bool has_fp64_tensor_cores = false;
  // Its int8 tensor core throughput as a fraction of the architecture's; 0 if it has none.
  double int8_throughput = 0;
  // Whether a streaming kernel saturates its memory bandwidth without prefetching.
  bool saturates_without_prefetch = false;
};

// Depends only on the name and the compute capability in `device`.
DeviceTraits get_device_traits(const DeviceInfo& device);

// Whether it is one of AMD's or Intel's data-centre GPUs, which drive no display.
bool is_headless_model(const DeviceInfo& device);

// Whether it emulates a GPU on the CPU.
bool is_software_renderer(const DeviceInfo& device);

// Whether the driver's compiler has an instruction of blas/int8/int8_staged.cl, named by its macro.
bool has_int8_instruction(const DeviceInfo& device, std::string_view instruction);

}  // namespace gpur
