#include "bridge/altrep/unwrap.h"

#include "bridge/altrep/handle.h"
#include "bridge/altrep/wrapper.h"
#include "bridge/host_vector.h"
#include "bridge/r_call.h"

namespace gpur {
namespace {

// Receives the vector that the active probe reaches. Null if no probe is active.
SEXP* probe_result = nullptr;

}  // namespace

SEXP find_device_vector(SEXP x) {
  if (!ALTREP(x) || !has_supported_sexptype(x)) return nullptr;
  SEXP vector = nullptr;
  const ScopedValue probe(probe_result, &vector);
  const void* const data = DATAPTR_OR_NULL(x);
  const bool is_transparent = data == static_cast<const void*>(&vector) &&
                              TYPEOF(vector) == TYPEOF(x) &&
                              get_handle(vector).array.length() == Rf_xlength(x);
  return is_transparent ? vector : nullptr;
}

// Before a wrapper returns a writable pointer, it duplicates the vector if that is shared.
SEXP unshare_device_vector(SEXP x) {
  SEXP vector = find_device_vector(x);
  if (has_multiple_wrappers(vector)) {
    const ScopedValue probe(probe_result, &vector);
    unwind_protect([&] {
      get_writable_data(x);
      return R_NilValue;
    });
  }
  if (!is_view(vector)) R_SetExternalPtrTag(get_external_pointer(vector), R_NilValue);
  set_owning_wrapper(vector, x);
  return vector;
}

void* answer_probe(SEXP vector) {
  if (probe_result != nullptr) *probe_result = vector;
  return static_cast<void*>(probe_result);
}

bool is_probing() { return probe_result != nullptr; }

ScopedValue<SEXP*> suspend_probe() { return {probe_result, nullptr}; }

}  // namespace gpur
