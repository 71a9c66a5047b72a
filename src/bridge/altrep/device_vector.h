// Device vectors: R vectors whose elements are an Array. These are the ALTREP classes through which
// R reads and duplicates them.
#pragma once

#include "bridge/altrep/coherence.h"
#include "bridge/altrep/unwrap.h"

namespace gpur {

void register_device_vector_classes();

// A new vector with no attributes, in its wrapper; see bridge/altrep/wrapper.h. DType::index
// becomes double.
SEXP make_device_vector(const Array& array);

}  // namespace gpur

namespace Rcpp {
template <>
SEXP wrap(const gpur::Array& array);
}  // namespace Rcpp
