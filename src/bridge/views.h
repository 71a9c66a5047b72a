// The R objects that block() and slice() return.
#pragma once

#include <Rcpp/Lightest>

#include "graph/shape.h"

namespace gpur {

// A view of `parent` that starts at the 0-based index `start`: a block if `shape` has rank 2, and a
// slice if it has rank 1. `names` is its dimnames or its names.
SEXP make_view(SEXP parent, Size start, const Shape& shape, SEXP names, SEXP class_name);

// The view that `x` is, or R_NilValue. Before `x[i] <- v` calls a method, R may wrap or duplicate
// `x`, as it does to set an attribute; only the attributes distinguish the two cases.
SEXP find_view(SEXP x);

}  // namespace gpur
