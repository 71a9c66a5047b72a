// An anchor is an external pointer that lives as long as an object's `address` slot. R sees the
// slot as the number 0, because a pointer in an attribute cannot be deparsed and makes
// equal objects differ for identical().
#pragma once

#include <Rcpp/Lightest>

namespace gpur {

// The anchor of `x` or of the object that `x` is a copy of, or R_NilValue.
SEXP get_anchor(SEXP x);

// The anchor whose address is `x`. If `x` has none, or only one that R copied from another object,
// it gets a new one. The address identifies `x` without keeping it alive: never dereference it.
SEXP ensure_own_anchor(SEXP x);

}  // namespace gpur
