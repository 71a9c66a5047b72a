// Calls the functions that gpuFunction() translates.
#pragma once

#include <Rcpp/Lightest>

namespace gpur {

// Applies `program` to `operands`. The result has the attributes that the sum of the first
// `argument_count` of them would have; the others are scalars.
SEXP call_scalar_function(const Rcpp::Environment& program, const Rcpp::List& operands,
                          int argument_count, int max_iterations);

}  // namespace gpur
