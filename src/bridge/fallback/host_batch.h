// The functions of batch/batch.h on the host device, through R/fallback-batch.R.
#pragma once

#include <vector>

#include "batch/batch.h"
#include "bridge/r_call.h"

namespace gpur {

// Calls `function` with the `operands`, which have rank 3 and one type, and then `settings`.
batch::BatchResult compute_host_batch(const char* function, const std::vector<Array>& operands,
                                      const Rcpp::List& settings = Rcpp::List());

batch::Determinants compute_host_determinants(const Array& x, bool logarithm);

}  // namespace gpur
