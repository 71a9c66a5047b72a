// Finds the R variables that refer to an object. R's reference count is only an upper bound on
// them: it is not decremented when a list or a captured frame becomes garbage.
#pragma once

#include <Rcpp/Lightest>

namespace gpur {

bool is_bound_in_frame(SEXP object, SEXP frame);

// Whether more than `limit`, which is 0 or 1, variables, list elements and attributes refer to
// `object`. The search starts from `frame`, the call stack and the global environment. It skips
// namespaces and external pointers, forces no promise and calls no active binding.
bool has_more_references_than(SEXP object, int limit, SEXP frame);

}  // namespace gpur
