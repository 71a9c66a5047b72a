// To set an attribute on a long vector, R puts a wrapper around it, and the vector cannot
// distinguish a read through that from a direct one. But R never wraps a wrapper: it creates a
// second one, and unshares the two when a writable pointer is requested from either. So R code only
// ever sees a device vector through wrappers, and a write by reference can modify just one of them.
#pragma once

#include <Rcpp/Lightest>
// Altrep.h needs R's types, so it comes last.
#include <R_ext/Altrep.h>

namespace gpur {

// Call it once, before make_wrapper().
void create_wrapper_prototype();

// A vector of an ALTREP class, which R never unwraps. data2 is free for use.
SEXP make_wrappable_vector(R_altrep_class_t altrep_class, SEXP pointer);
SEXP get_external_pointer(SEXP vector);

// The wrapper that keeps the vector's pointer and data2 when wrappers are unshared, or R_NilValue.
SEXP get_owning_wrapper(SEXP vector);
void set_owning_wrapper(SEXP vector, SEXP wrapper);

// A new wrapper, which owns the vector.
SEXP make_wrapper(SEXP vector);

bool has_multiple_wrappers(SEXP vector);

// Exchanges the pointers, owners and data2 of two vectors.
void swap_contents(SEXP a, SEXP b);

}  // namespace gpur
