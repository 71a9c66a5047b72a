// The ALTREP classes, views and writes by reference.
#include "bridge/altrep/anchor.h"
#include "bridge/altrep/lazy_fit_vector.h"
#include "bridge/altrep/saved_block.h"
#include "bridge/altrep/view_aliasing.h"
#include "bridge/inplace.h"
#include "bridge/view_parents.h"
#include "bridge/views.h"
#include "gpuR_types.h"

using namespace gpur;

// [[Rcpp::init]]
void init_altrep_classes(DllInfo* /*library*/) {
  register_device_vector_classes();
  register_lazy_fit_vector_class();
  register_saved_block_class();
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_new_lazy_fit_vector(SEXP source, SEXP head, double row_count, Rcpp::List attributes) {
  return make_lazy_fit_vector(source, head, row_count, attributes);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_new_saved_block(SEXP source) { return make_saved_block(source); }

// [[Rcpp::export(rng = false)]]
void cpp_overwrite(SEXP object, SEXP values) {
  overwrite(object, convert_operands({object, values})[1]);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_new_view(SEXP parent, gpur::Size start, const std::vector<gpur::Size>& dim, SEXP names,
                  SEXP class_name) {
  return make_view(parent, start, Shape(dim), names, class_name);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_find_view(SEXP x) { return find_view(x); }

// The object of which `x` is a view, or NULL.
// [[Rcpp::export(rng = false)]]
SEXP cpp_get_view_parent(SEXP x) {
  const std::optional<ViewLocation> location = get_view_location(x);
  return location ? location->parent : R_NilValue;
}

// False if `x` cannot be the parent of a view, or a duplicate of one.
// [[Rcpp::export(rng = false)]]
bool cpp_may_have_views(SEXP x) { return get_anchor(x) != R_NilValue; }

// [[Rcpp::export(rng = false)]]
SEXP cpp_find_replaced_parent(SEXP x, SEXP frame) { return find_replaced_parent(x, frame); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_move_views(SEXP parent, SEXP result) {
  move_views_if_compatible(parent, result);
  return result;
}
