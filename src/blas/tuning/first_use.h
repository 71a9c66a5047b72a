// The brief tuning of a GPU whose row of the table is an estimate. See docs/product.md.
#pragma once

#include <string_view>

#include "blas/gemm/problem.h"
#include "blas/tuning/tuning_cache.h"

namespace gpur::blas {

// The rates that apply to `problem`, for the candidates of `family`: a type's name, or "int8".
// Those of gpuTune() take precedence. Otherwise a large product has the first-use rates, which this
// measures unless they are saved. Smaller products never use them, so that no result depends on
// whether a large product came before it. The address identifies the set of rates.
const TuningResults& select_tuning_results(const GemmProblem& problem, std::string_view family);

}  // namespace gpur::blas
