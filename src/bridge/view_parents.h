// `x[i] <- v` always creates a new object. If it replaces the only reference to a parent, the
// parent's views move to the new object, so that they see the assignment.
#pragma once

#include <Rcpp/Lightest>

namespace gpur {

// `x` is the target of an assignment that is evaluated in `frame`. Returns the object whose views
// must move to the result, or R_NilValue.
SEXP find_replaced_parent(SEXP x, SEXP frame);

// Moves the views of `parent` to `result`, unless its type or length differs.
void move_views_if_compatible(SEXP parent, SEXP result);

}  // namespace gpur
