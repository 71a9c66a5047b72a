// The registry of views, and the queries of which objects alias one another.
#pragma once

#include <Rcpp/Lightest>
#include <optional>
#include <vector>

#include "graph/index_map.h"

namespace gpur {

// A device vector that aliases part of the gpuR object `parent`, and keeps it alive.
SEXP make_view_vector(SEXP parent, const IndexMap& index_map, Size length);

// Unshares every view from other wrappers, so that objects which R has derived from a view no
// longer alias its parent.
void unshare_views();

// The object that has views and owns `anchor`, or R_NilValue; see ensure_own_anchor().
SEXP find_parent_by_anchor(SEXP anchor);

// The external pointers of the views of `parent`, each of which protects it.
std::vector<SEXP> list_view_pointers(SEXP parent);

// `new_parent` must have the type and length of `old_parent`.
void move_views(SEXP old_parent, SEXP new_parent);

// The view that `vector` belongs to or is an unmodified duplicate of, or R_NilValue.
SEXP get_view_object(SEXP vector);

struct ViewLocation {
  SEXP parent;
  IndexMap index_map;

  Size get_parent_index(Size index) const {
    return index_map.offset + index % index_map.rows +
           index / index_map.rows * index_map.col_stride;
  }
};

// Empty unless `x` is a view.
std::optional<ViewLocation> get_view_location(SEXP x);

// Whether two objects may have elements in common, as a view and its parent do.
bool may_overlap(SEXP a, SEXP b);

}  // namespace gpur
