// custom_opencl(): launches kernels that expect row-major matrices, padded with zeros.
#pragma once

#include <Rcpp/Lightest>
#include <string>

#include "array/dtype.h"

namespace gpur {

// Launches `kernels` in order. Each is a list of its `name`, its number of `dimensions` and the
// `sources` of its parameters, which are 0-based indices into `arguments`. The extents of matrices
// are padded to multiples of `alignment`.
void launch_padded_kernels(const std::string& source, const Rcpp::List& kernels,
                           const Rcpp::List& arguments, const Rcpp::LogicalVector& is_output,
                           Size alignment);

}  // namespace gpur
