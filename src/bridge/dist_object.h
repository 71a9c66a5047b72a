// A "gpuDist" has an S3 class in place of gpuR's S4 class, so only its device vector records the
// class family.
#pragma once

#include "gpuR_types.h"

namespace gpur {

// The values and attributes of the gpuR vector `x`, with the S3 class `class_names`.
SEXP wrap_dist(SEXP x, SEXP class_names);

// The inverse of wrap_dist(), or NULL if the values of `x` are not on a device.
SEXP unwrap_dist(SEXP x);

}  // namespace gpur
