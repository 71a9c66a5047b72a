// Finds the device vector inside one of R's wrappers; see bridge/altrep/wrapper.h. R's API has no
// accessor for that, but a wrapper forwards a request for the data pointer. While such a probe is
// active, a device vector identifies itself instead of downloading its data.
#pragma once

#include <Rcpp/Lightest>

#include "bridge/scoped_value.h"

namespace gpur {

// The device vector that `x` is or wraps; otherwise null. It must never be returned to R code.
SEXP find_device_vector(SEXP x);

// The same, after unsharing it from any wrappers other than `x`.
SEXP unshare_device_vector(SEXP x);

// The pointer that the Dataptr methods of `vector` must return during a probe; otherwise null.
void* answer_probe(SEXP vector);

bool is_probing();

// Deactivates any probe for the lifetime of the result.
[[nodiscard]] ScopedValue<SEXP*> suspend_probe();

}  // namespace gpur
