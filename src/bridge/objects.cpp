#include "bridge/objects.h"

#include "bridge/classes.h"
#include "bridge/deferred_warnings.h"
#include "bridge/download_policy.h"
#include "bridge/fallback/placement.h"
#include "bridge/host_vector.h"
#include "bridge/operands.h"
#include "bridge/profiler.h"
#include "runtime/fork.h"

namespace gpur {

bool is_device_object(SEXP x) {
  return TYPEOF(x) != VECSXP &&
         (get_class_family(x) != ClassFamily::none || find_device_vector(x) != nullptr);
}

bool contains_gpu_array(SEXP x) {
  static SEXP slot_name = Rf_install(".platform_index");
  std::vector<SEXP> pending{x};
  while (!pending.empty()) {
    SEXP value = pending.back();
    pending.pop_back();
    if (TYPEOF(value) == VECSXP) {
      for (R_xlen_t k = 0; k < Rf_xlength(value); ++k) pending.push_back(VECTOR_ELT(value, k));
    } else if (Rf_isVectorAtomic(value) && (get_class_family(value) != ClassFamily::none ||
                                            Rf_getAttrib(value, slot_name) != R_NilValue)) {
      return true;
    }
  }
  return false;
}

Array move_to_device(SEXP x, DType type, Device* device, bool may_spill) {
  Rcpp::RObject source = x;
  if (SEXP vector = find_device_vector(x)) {
    const Array array = place_operand(get_array(vector));
    // A conversion to float returns doubles to the device that could not hold them.
    const bool returns = is_single(type) && is_fallback_device(array.device());
    if (device == nullptr && (returns || is_ordinary_device_vector(x)))
      device = &get_default_device();
    if (device == nullptr || device == &array.device()) return cast_with_warnings(array, type);
    source = download_to_host_vector(array);
  }
  const DType transfer_type = get_transfer_dtype(source, is_single(type));
  Device& target = device != nullptr ? *device : get_default_device();
  return cast_with_warnings(may_spill ? upload_with_host_fallback(source, target, transfer_type)
                                      : upload_host_vector(source, target, transfer_type),
                            type);
}

SEXP find_host_data(SEXP x) {
  SEXP vector = find_device_vector(x);
  return vector == nullptr ? x : get_host_copy(vector);
}

SEXP make_host_object(SEXP x, bool with_attributes, bool is_implicit) {
  SEXP vector = find_device_vector(x);
  const bool is_ordinary = vector != nullptr && get_handle(vector).is_ordinary;
  if (is_ordinary && is_forked_child()) make_host_copy(vector);
  SEXP host_data = find_host_data(x);
  const bool needs_download = vector != nullptr && host_data == R_NilValue;
  if (needs_download && is_implicit && !is_ordinary) report_implicit_download(get_array(vector));
  if (vector != nullptr && Rf_xlength(x) > 1) {
    count_host_read(is_implicit ? HostRead::fallback : HostRead::requested,
                    needs_download ? 0 : get_handle(vector).array.byte_size());
  }
  const Rcpp::Shield<SEXP> result(needs_download ? download_to_host_vector(get_array(vector))
                                                 : copy_host_vector(host_data));
  if (with_attributes) copy_attributes(x, result);
  return result;
}

SEXP make_unclassed_object(const Array& array, SEXP prototype) {
  const Rcpp::Shield<SEXP> result(make_device_vector(array));
  copy_attributes(prototype, result);
  return result;
}

SEXP make_gpu_object(const Array& array, SEXP prototype, ClassFamily family) {
  const Rcpp::Shield<SEXP> result(make_device_vector(array));
  SHALLOW_DUPLICATE_ATTRIB(result, prototype);  // set_class() replaces any class and slots
  set_class(result, family == ClassFamily::gpu ? family : ClassFamily::vcl);
  return result;
}

Rcpp::List make_device_vector_list(const std::vector<Array>& arrays) {
  Rcpp::List vectors(arrays.size());
  for (R_xlen_t k = 0; k < vectors.size(); ++k) vectors[k] = make_device_vector(arrays[k]);
  return vectors;
}

SEXP copy_object(SEXP x) {
  SEXP vector = find_device_vector(x);
  if (!is_supported_array(x)) return x;
  const Rcpp::Shield<SEXP> copy(vector != nullptr ? make_device_vector(get_array(vector))
                                                  : copy_host_vector(x));
  SHALLOW_DUPLICATE_ATTRIB(copy, x);
  if (vector != nullptr && get_class_family(x) != ClassFamily::none)
    set_class(copy, get_class_family(x));
  return copy;
}

}  // namespace gpur
