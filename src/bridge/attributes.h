// Iteration over the attributes of an R object, on every supported version of R.
#pragma once

#include <Rversion.h>

#include <Rcpp/Lightest>

namespace gpur {

// Calls `visit(name, value)` for each attribute of `x`, in order. `name` is a symbol.
template <class Visitor>
void for_each_attribute(SEXP x, Visitor visit) {
#if R_VERSION >= R_Version(4, 6, 0)
  const auto callback = [](SEXP name, SEXP value, void* visitor) -> SEXP {
    (*static_cast<Visitor*>(visitor))(name, value);
    return nullptr;
  };
  R_mapAttrib(x, callback, &visit);
#else
  for (SEXP cell = ATTRIB(x); cell != R_NilValue; cell = CDR(cell)) visit(TAG(cell), CAR(cell));
#endif
}

}  // namespace gpur
