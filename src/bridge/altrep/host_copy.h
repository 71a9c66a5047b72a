// Host copies outside R's heap. A copy inside it would trigger a garbage collection while its
// object is in use, and so promote the object to a generation that only a full collection frees.
// These are counted in runtime/memory/host_memory.h instead.
#pragma once

#include <Rcpp/Lightest>

#include "array/host_array.h"
#include "graph/array.h"

namespace gpur {

void register_host_copy_classes();

// The elements of `array` as a vector with no attributes, which R reads and writes as usual.
SEXP download_off_heap(const Array& array);

// The same for `elements` of one of R's types, without copying them.
SEXP wrap_off_heap(std::shared_ptr<HostArray> elements);

}  // namespace gpur
