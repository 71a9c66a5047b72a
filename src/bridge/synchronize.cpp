#include "bridge/synchronize.h"

#include "bridge/operands.h"
#include "bridge/r_call.h"
#include "exec/scheduler.h"
#include "runtime/error.h"
#include "runtime/fork.h"

namespace gpur {
namespace {

void materialize_recursively(SEXP x, std::set<Device*>& devices) {
  if (TYPEOF(x) == VECSXP) {
    unwind_protect([] {
      R_CheckStack();
      return R_NilValue;
    });
    for (R_xlen_t k = 0; k < Rf_xlength(x); ++k) materialize_recursively(VECTOR_ELT(x, k), devices);
  } else if (!Rf_isVector(x) && (Rf_inherits(x, "gpuBatch") || Rf_inherits(x, "gpuSparse"))) {
    materialize_recursively(Rf_getAttrib(x, Rf_install("values")), devices);
  } else if (!Rf_isVector(x) && Rf_inherits(x, "gpuLazyDense")) {
    materialize_recursively(Rf_getAttrib(x, Rf_install("stored")), devices);
  } else if (find_device_vector(x) != nullptr ||
             (get_class_family(x) != ClassFamily::none && is_supported_array(x))) {
    const Array array = Rcpp::as<Array>(x);
    if (!array.is_unexpanded()) materialize(array);
    devices.insert(&array.device());
  }
}

}  // namespace

std::set<Device*> materialize_objects(SEXP x) {
  std::set<Device*> devices;
  materialize_recursively(x, devices);
  return devices;
}

void finish_all_queues() {
  if (!owns_drivers()) return;
  for (Device* device : get_devices()) {
    try {
      device->finish();
    } catch (const Error&) {
      continue;  // a lost device must not prevent the others from finishing
    }
  }
}

}  // namespace gpur
