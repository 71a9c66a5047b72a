// The int8 kernel configurations that are usable on each device in this session.
#pragma once

#include <string_view>

#include "blas/int8/int8_gemm.h"

namespace gpur::blas {

// With the measured rates that apply to `problem`. The first is in use.
const std::vector<Int8KernelConfig>& get_usable_int8_configs(const GemmProblem& problem);

// The configuration that GPUR_INT8 names. Throws error_code::argument if the device lacks it.
const Int8KernelConfig& find_int8_config(const GemmProblem& problem, std::string_view name);

// Drops the current configuration, and records `reason` for gpuDiagnose().
void fall_back_to_next_int8_config(const GemmProblem& problem, std::string_view reason);

// Whether `config` computes a small ragged product exactly. Waits for the device.
bool passes_self_test(Device& device, DType type, const Int8KernelConfig& config);

// Throws error_code::build if a configuration with vendor instructions fails its self-test, which
// runs once for each type.
void require_self_test(Device& device, DType type, const Int8KernelConfig& config);

// Makes the next product reload the saved tuning results.
void clear_int8_config_cache(Device& device);

}  // namespace gpur::blas
