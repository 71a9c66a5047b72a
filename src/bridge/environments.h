// Reads and creates bindings without running R code, on each version of R's API.
#pragma once

#include <Rcpp/Lightest>

namespace gpur {

// The value of a binding, or R_NilValue if reading it could run R code.
SEXP peek_binding(SEXP symbol, SEXP environment);

// The enclosure of a closure, or the parent of an environment.
SEXP get_enclosure(SEXP x);

// The byte code of `closure` if it is compiled, and otherwise its expression.
SEXP get_executable_body(SEXP closure);

// The environment that binds `symbol`, searching from `environment` up to the global one.
// R_NilValue if there is none, or if a namespace or `limit`, which may be R_NilValue, comes first.
SEXP find_user_environment(SEXP symbol, SEXP environment, SEXP limit);

// Removes those of `names` that `environment` binds.
void remove_bindings(SEXP names, SEXP environment);

// Replaces each of `names` in `environment` by an active binding that calls
// callback(name, environment, value). `value` is missing unless the binding is being assigned.
void bind_callback(SEXP names, SEXP callback, SEXP environment);

}  // namespace gpur
