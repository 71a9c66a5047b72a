// The arithmetic of the host device, by calls of the functions in R/fallback-*.R.
#pragma once

#include <vector>

#include "bridge/r_call.h"
#include "exec/host_evaluation.h"

namespace gpur {

// The implementation of compute_host_arithmetic.
HostElements compute_with_base_r(const Node& node);

// A list of base R vectors that share the elements of `arrays`, and must not be modified. With
// `with_dim` each has its array's shape as its dim; without it, a constant has one element.
Rcpp::List list_host_values(const std::vector<Array>& arrays, bool with_dim);

// Calls the package's `function` with the elements of the list `arguments`.
SEXP call_host_function(const char* function, SEXP arguments);

// The R vector `values` as elements of `type`. It must have `length` elements, in the R type that
// holds `type`, and nothing may modify it afterwards.
HostElements adopt_host_values(SEXP values, DType type, Size length);

}  // namespace gpur
