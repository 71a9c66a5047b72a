#include "bridge/inplace.h"

#include "bridge/altrep/view_aliasing.h"
#include "bridge/fallback/placement.h"
#include "bridge/operands.h"
#include "exec/download.h"
#include "graph/ops.h"
#include "runtime/error.h"

namespace gpur {

void require_writable_object(SEXP x) {
  if (get_class_family(x) == ClassFamily::none || !is_supported_array(x)) {
    fail(error_code::type,
         "only a logical or numeric gpuR vector or array can be written by reference");
  }
}

void overwrite(SEXP object, const Array& values) {
  require_writable_object(object);
  if (values.length() != Rf_xlength(object)) {
    fail(error_code::shape, "cannot overwrite an object of length ", Rf_xlength(object), " with ",
         values.length(), " values");
  }
  unshare_object(object);
  SEXP vector = find_device_vector(object);
  if (vector == nullptr) return write_through(object, values);
  Device& device = get_device(vector);
  require_same_device(place_device(device), values.device());
  // The object stays on its device, wherever its new values were computed.
  write_through(object, &device == &values.device()
                            ? values
                            : copy_to_device(cast(values, get_dtype(object)), device));
}

void unshare_object(SEXP object) {
  if (find_device_vector(object) != nullptr) unshare_device_vector(object);
  unshare_views();
}

}  // namespace gpur
