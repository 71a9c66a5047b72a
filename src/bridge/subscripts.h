// Converts R subscripts, on the host or on a device, to Subscripts.
#pragma once

#include <Rcpp/Lightest>
#include <optional>

#include "algorithms/subscript.h"

namespace gpur {

// The axis that a subscript indexes. Only a vector's subscript may exceed the extent.
struct Axis {
  Size extent;
  std::optional<std::size_t> index = std::nullopt;  // from 0; empty for a vector's subscript
};

// `subscripts` is numeric or logical, or NULL for the full axis. For a mask, `has_na` may be unset;
// call has_na().
Subscript resolve_subscript(SEXP subscripts, const Axis& axis, Device& device);

// Whether a logical vector contains an NA.
bool has_na(SEXP logicals);

// The 0-based index, if `i` is one host number from 1 to `extent`.
std::optional<Size> get_scalar_index(SEXP i, Size extent);

}  // namespace gpur
