#include "bridge/dist_object.h"

#include "bridge/altrep/device_vector.h"
#include "bridge/classes.h"

namespace gpur {

SEXP wrap_dist(SEXP x, SEXP class_names) {
  const Rcpp::Shield<SEXP> result(make_device_vector(Rcpp::as<Array>(x)));
  copy_attributes(x, result);
  set_class_family(find_device_vector(result), get_class_family(x));
  Rf_setAttrib(result, R_ClassSymbol, class_names);
  return result;
}

SEXP unwrap_dist(SEXP x) {
  SEXP vector = find_device_vector(x);
  if (vector == nullptr) return R_NilValue;
  const Rcpp::Shield<SEXP> result(make_device_vector(get_array(vector)));
  copy_attributes(x, result);
  set_class(result,
            get_handle(vector).family == ClassFamily::gpu ? ClassFamily::gpu : ClassFamily::vcl);
  return result;
}

}  // namespace gpur
