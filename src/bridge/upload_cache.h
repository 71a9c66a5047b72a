// Device copies of host-backed objects: those that have a gpuR class but are not device vectors, as
// readRDS() and many base R functions return. Each is uploaded once, and looked up by its address.
#pragma once

#include <Rcpp/Lightest>
#include <cstdint>
#include <optional>

#include "graph/array.h"

namespace gpur {

// The elements of the host-backed object `x` on `device`, from the cache if that is current.
Array upload_object(SEXP x, Device& device);

// Records that `array` holds the elements of `x`. From then on `x` has its own anchor, and lives as
// long as that does.
void cache_upload(SEXP x, const Array& array);

// The cached array of `x`, which may be stale.
std::optional<Array> find_last_upload(SEXP x);

// The element type that a host vector, with or without a gpuR class, has on a device.
DType get_upload_dtype(SEXP x);

void clear_upload_cache();

// Frees up to `bytes` of `device`: first by dropping cached uploads, and then by spilling the least
// recently used gpu* objects.
void evict_arrays(Device& device, std::uint64_t bytes);

}  // namespace gpur
