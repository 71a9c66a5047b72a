// The operands and results of with_gpu(): base R vectors, and unclassed device vectors.
#pragma once

#include <Rcpp/Lightest>
#include <cstdint>

#include "bridge/operand_cache.h"

namespace gpur {

enum class Residency : std::uint8_t { host, host_and_device, device };

Residency get_residency(SEXP x);

// The count of numbers in a vector, a data frame or a "qr" object; 0 for any other value.
R_xlen_t count_operand_elements(SEXP x);

// `x` as a gpu* object of its own type. A base R vector is uploaded through the operand cache.
SEXP make_offload_operand(SEXP x);

// The gpuR object `x` as an ordinary value; see mark_as_ordinary().
SEXP make_offload_result(SEXP x);

}  // namespace gpur
