// Gives the tests access to the parts of blas/ that R's operators do not use.
#pragma once

#include <Rcpp/Lightest>
#include <string>

#include "graph/array.h"

namespace gpur {

// Computes c = alpha a b + beta c on three strided `views` into the vectors `storage`, and returns
// the third vector. `part` is "whole", "lower" or "upper", and `mirrored` is "no", "symmetric" or
// "hermitian".
Array run_test_gemm(SEXP alpha, SEXP beta, const Rcpp::List& storage, const Rcpp::List& views,
                    const std::string& part, const std::string& mirrored);

// The traits, default tunings and int8 rates of an NVIDIA GPU that need not be present.
Rcpp::List describe_gpu_model(const std::string& name, int compute_capability);

// Passes the driver every tile shape and layout of the current device's first tuning, and every
// int8 configuration, whether or not they build. tools/compile-kernels collects the sources.
void request_product_kernels(DType type);

}  // namespace gpur
