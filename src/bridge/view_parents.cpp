#include "bridge/view_parents.h"

#include "bridge/altrep/anchor.h"
#include "bridge/altrep/device_vector.h"
#include "bridge/altrep/view_aliasing.h"
#include "bridge/altrep/wrapper.h"
#include "bridge/classes.h"
#include "bridge/host_vector.h"
#include "bridge/variable_search.h"

namespace gpur {
namespace {

bool have_same_elements(SEXP a, SEXP b) {
  if (TYPEOF(a) != TYPEOF(b) || Rf_xlength(a) != Rf_xlength(b)) return false;
  SEXP first = find_device_vector(a), second = find_device_vector(b);
  if (first == nullptr && second == nullptr) {
    return get_readonly_data(a) == get_readonly_data(b) || get_host_bytes(a) == get_host_bytes(b);
  }
  return first != nullptr && second != nullptr &&
         get_handle(first).array.node() == get_handle(second).array.node();
}

// A parent always counts as shared, so R duplicates it before an assignment. This returns the
// parent of which `duplicate` is an unmodified duplicate, or R_NilValue.
SEXP find_duplicated_parent(SEXP duplicate) {
  SEXP parent = find_parent_by_anchor(get_anchor(duplicate));
  const bool matches = parent != R_NilValue && parent != duplicate &&
                       have_same_elements(parent, duplicate) &&
                       have_same_attributes(parent, duplicate);
  return matches ? parent : R_NilValue;
}

// R's reference count for `parent`, without gpuR's own references, and capped at 2.
int get_external_reference_count(SEXP parent) {
  SEXP vector = find_device_vector(parent);
  const bool is_owner = vector != nullptr && get_owning_wrapper(vector) == parent;
  const std::vector<SEXP> views = list_view_pointers(parent);
  const auto set_references = [&](SEXP value) {
    if (is_owner) set_owning_wrapper(vector, value);
    for (SEXP pointer : views) R_SetExternalPtrProtected(pointer, value);
  };
  set_references(R_NilValue);
  const int count = MAYBE_SHARED(parent) ? 2 : NO_REFERENCES(parent) ? 0 : 1;
  set_references(parent);
  return count;
}

}  // namespace

SEXP find_replaced_parent(SEXP x, SEXP frame) {
  const Rcpp::Shield<SEXP> parent(find_duplicated_parent(x));
  if (SEXP(parent) == R_NilValue) return R_NilValue;
  const int reference_count = get_external_reference_count(parent);
  // R has already rebound a local variable to the duplicate. Any other target, as in `a$x[i] <- v`
  // or `x[i] <<- v`, still refers to the parent.
  const bool is_rebound = reference_count == 0 || is_bound_in_frame(x, frame);
  const int limit = is_rebound ? 0 : 1;
  if (reference_count > limit && has_more_references_than(parent, limit, frame)) return R_NilValue;
  if (!is_rebound) return parent;
  // The variable keeps the duplicate if the assignment fails.
  move_views(parent, x);
  return x;
}

void move_views_if_compatible(SEXP parent, SEXP result) {
  const bool is_compatible =
      Rf_xlength(result) == Rf_xlength(parent) && get_dtype(result) == get_dtype(parent);
  if (is_compatible && result != parent) move_views(parent, result);
}

}  // namespace gpur
