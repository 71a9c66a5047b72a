#include "bridge/views.h"

#include <algorithm>

#include "bridge/altrep/unwrap.h"
#include "bridge/altrep/view_aliasing.h"
#include "bridge/classes.h"
#include "bridge/dim.h"
#include "bridge/inplace.h"

namespace gpur {

SEXP make_view(SEXP parent, Size start, const Shape& shape, SEXP names, SEXP class_name) {
  require_writable_object(parent);
  if (find_device_vector(parent) != nullptr) unshare_device_vector(parent);
  const bool is_block = shape.rank() == 2;
  const Size row_count = std::max<Size>(shape.rows(), 1);
  const IndexMap index_map{start, row_count, 1, is_block ? get_shape(parent).rows() : row_count};
  const Rcpp::Shield<SEXP> view(make_view_vector(parent, index_map, shape.length()));
  if (is_block) set_dim(view, shape);
  Rf_setAttrib(view, is_block ? R_DimNamesSymbol : R_NamesSymbol, names);
  set_class(view, get_class_family(parent));
  Rf_setAttrib(view, R_ClassSymbol, class_name);
  return view;
}

SEXP find_view(SEXP x) {
  SEXP vector = find_device_vector(x);
  SEXP view = vector == nullptr ? R_NilValue : get_view_object(vector);
  return view == x || (view != R_NilValue && have_same_attributes(view, x)) ? view : R_NilValue;
}

}  // namespace gpur
