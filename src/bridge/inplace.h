// Writes by reference. Arrays are immutable, so a write replaces the object's Array, and cannot
// affect any result, lazy or materialized, that was derived from the old one.
#pragma once

#include <Rcpp/Lightest>

#include "graph/array.h"

namespace gpur {

// Throws error_code::type unless `x` is a gpuR object that can be written by reference.
void require_writable_object(SEXP x);

// Replaces all the elements of `object`, and so those of its parent and its views. `values` must
// have its length and device, and is converted to its type.
void overwrite(SEXP object, const Array& values);

// Unshares `object` and all views from other wrappers of their device vectors, so that the
// reference count of its Array includes those.
void unshare_object(SEXP object);

}  // namespace gpur
