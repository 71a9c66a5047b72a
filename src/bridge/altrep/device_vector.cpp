#include "bridge/altrep/device_vector.h"

#include <algorithm>
#include <array>
#include <utility>

#include "array/host_array.h"
#include "bridge/altrep/host_copy.h"
#include "bridge/altrep/wrapper.h"
#include "bridge/conditions.h"
#include "bridge/external_pointer.h"
#include "bridge/host_vector.h"
#include "bridge/profiler.h"
#include "exec/scheduler.h"
#include "runtime/host_callbacks.h"

namespace gpur {
namespace {

// Set once R has moved a wrapper from a vector to its duplicate, until it requests the data
// pointer.
struct {
  SEXP original = nullptr, duplicate = nullptr;
} pending_unshare;

// Set for a request of the data pointer that reads elements after the first. The profiler counts
// only the start of a scan as a use of the host copy.
bool is_continuing_scan = false;

constexpr std::array<SEXPTYPE, 4> device_vector_types{LGLSXP, INTSXP, REALSXP, CPLXSXP};
std::array<R_altrep_class_t, 4> device_vector_classes;

SEXP make_unwrapped_vector(const Handle& handle) {
  const Rcpp::Shield<SEXP> pointer(make_handle(handle));
  const auto* const type = std::find(device_vector_types.begin(), device_vector_types.end(),
                                     to_sexptype(handle.array.type()));
  return make_wrappable_vector(device_vector_classes.at(type - device_vector_types.begin()),
                               pointer);
}

R_xlen_t get_vector_length(SEXP x) {
  require_live_pointer(get_external_pointer(x));
  return get_handle(x).array.length();
}

// The owning wrapper keeps the handle and the host copy, whichever wrapper R has moved.
void finish_unshare() {
  const auto [original, duplicate] = std::exchange(pending_unshare, {});
  if (find_device_vector(get_owning_wrapper(original)) == duplicate) {
    swap_contents(original, duplicate);
  }
}

void* get_vector_data(SEXP x, Rboolean writable) {
  const bool is_new_read = !is_profiling() || !std::exchange(is_continuing_scan, false);
  if (x == pending_unshare.duplicate) finish_unshare();
  if (void* answer = answer_probe(x)) return answer;
  require_live_pointer(get_external_pointer(x));
  const bool is_cached = has_current_host_copy(x);
  if (!is_cached || (is_new_read && is_unreported_read(x))) {
    translate_exceptions([&] {
      make_host_copy(x);
      const Array& array = get_handle(x).array;
      if (array.length() > 0) count_host_read(HostRead::direct, is_cached ? array.byte_size() : 0);
      return R_NilValue;
    });
    mark_read_reported(x);
  }
  void* const data = get_writable_data(R_altrep_data2(x));
  Handle& handle = get_handle(x);
  if (writable) handle.pointer_exposed = true;
  if (!handle.view_spec) handle.host_elements = data;
  return data;
}

const void* get_vector_data_or_null(SEXP x) {
  if (x == pending_unshare.duplicate) finish_unshare();
  if (const void* answer = answer_probe(x)) return answer;
  require_live_pointer(get_external_pointer(x));
  // R code cannot run here, so a read that the profiler must see is sent to get_vector_data().
  const bool is_available = has_current_host_copy(x) && !is_unreported_read(x);
  return is_available ? get_writable_data(R_altrep_data2(x)) : nullptr;
}

// R's default Elt and Get_region methods would request a writable pointer. DATAPTR_RO disables the
// garbage collector, which callers that read an element do not expect to run.
template <class Element>
const Element* get_elements_from(SEXP x, R_xlen_t start) {
  if (is_profiling()) {
    is_continuing_scan = start > 0;
  } else if (SEXP pointer = get_external_pointer(x); R_ExternalPtrAddr(pointer) != nullptr) {
    const void* const data = static_cast<Handle*>(get_owned_object(pointer))->host_elements;
    if (data != nullptr) return static_cast<const Element*>(data) + start;
  }
  return static_cast<const Element*>(DATAPTR_RO(x)) + start;
}

template <class Element>
Element get_vector_element(SEXP x, R_xlen_t index) {
  return *get_elements_from<Element>(x, index);
}

template <class Element>
R_xlen_t get_vector_region(SEXP x, R_xlen_t start, R_xlen_t count, Element* output) {
  count = std::min(count, get_vector_length(x) - start);
  std::copy_n(get_elements_from<Element>(x, start), count, output);
  return count;
}

// The duplicate is a snapshot, which does not alias the parent.
SEXP duplicate_view(SEXP x) {
  const Array source = get_source_array(x);
  Handle snapshot{get_handle(x).array};
  if (source.node() != snapshot.array.node())
    snapshot.view_spec = {get_view_index_map(x), {}, 0, source};
  snapshot.family = get_handle(x).family;
  snapshot.is_from_float = get_handle(x).is_from_float;
  snapshot.origin = source.node();
  SEXP copy = make_unwrapped_vector(snapshot);
  R_SetExternalPtrTag(get_external_pointer(copy), get_owning_wrapper(x));
  return copy;
}

// Arrays are immutable, so the duplicate shares the device's data. A host copy is never shared.
SEXP duplicate_non_view(SEXP x) {
  sync_with_parent(x);
  const Rcpp::Shield<SEXP> copy(make_unwrapped_vector(get_handle(x)));
  Handle& handle = get_handle(copy);
  handle.pointer_exposed = is_host_copy_dirty(x);
  handle.host_copy_stale = false;
  handle.dirty_tracker = nullptr;
  handle.host_elements = nullptr;
  if (has_current_host_copy(x)) R_set_altrep_data2(copy, copy_host_vector(R_altrep_data2(x)));
  R_SetExternalPtrTag(get_external_pointer(copy), R_ExternalPtrTag(get_external_pointer(x)));
  return copy;
}

// The wrapper of an ordinary vector replaces it by this host vector, so that writes need no checks.
SEXP detach_host_vector(SEXP x) {
  if (!has_current_host_copy(x)) count_host_read(HostRead::direct);
  if (!has_multiple_wrappers(x)) return release_host_copy(x);
  return release_host_copy(Rcpp::Shield<SEXP>(duplicate_non_view(x)));
}

// Only a wrapper requests a shallow duplicate, each time before it returns a writable pointer.
SEXP duplicate_vector(SEXP x, Rboolean deep) {
  require_live_pointer(get_external_pointer(x));
  if (deep == FALSE && get_handle(x).is_ordinary && !is_probing()) {
    return translate_exceptions([&] { return detach_host_vector(x); });
  }
  if (deep == FALSE && !has_multiple_wrappers(x)) return x;
  return translate_exceptions([&] {
    const auto suspension = suspend_probe();
    SEXP copy = is_view(x) ? duplicate_view(x) : duplicate_non_view(x);
    if (deep == FALSE) pending_unshare = {x, copy};
    return copy;
  });
}

}  // namespace

// There is no Serialized_state method, so R saves plain vectors, which load without gpuR. The
// classes have no DllInfo, since R would disable the objects of a library that it unloads.
void register_device_vector_classes() {
  register_host_copy_classes();
  create_wrapper_prototype();
  device_vector_classes = {R_make_altlogical_class("device_logical", "gpuR", nullptr),
                           R_make_altinteger_class("device_integer", "gpuR", nullptr),
                           R_make_altreal_class("device_real", "gpuR", nullptr),
                           R_make_altcomplex_class("device_complex", "gpuR", nullptr)};
  for (const R_altrep_class_t& altrep_class : device_vector_classes) {
    R_set_altrep_Length_method(altrep_class, get_vector_length);
    R_set_altrep_Duplicate_method(altrep_class, duplicate_vector);
    R_set_altvec_Dataptr_method(altrep_class, get_vector_data);
    R_set_altvec_Dataptr_or_null_method(altrep_class, get_vector_data_or_null);
  }
  const auto& [logical_class, integer_class, real_class, complex_class] = device_vector_classes;
  R_set_altlogical_Elt_method(logical_class, get_vector_element<int>);
  R_set_altlogical_Get_region_method(logical_class, get_vector_region<int>);
  R_set_altinteger_Elt_method(integer_class, get_vector_element<int>);
  R_set_altinteger_Get_region_method(integer_class, get_vector_region<int>);
  R_set_altreal_Elt_method(real_class, get_vector_element<double>);
  R_set_altreal_Get_region_method(real_class, get_vector_region<double>);
  R_set_altcomplex_Elt_method(complex_class, get_vector_element<Rcomplex>);
  R_set_altcomplex_Get_region_method(complex_class, get_vector_region<Rcomplex>);
}

SEXP make_device_vector(const Array& array) {
  if (array.type() == DType::index) return make_device_vector(cast(array, DType::float64));
  Handle handle{retain(array)};
  handle.is_from_float = get_host_callbacks().has_float_operand;
  // A lazy array may be evaluated inside get_vector_data(), where the garbage collector is
  // disabled.
  if (array.device().is_host()) {
    require_host_capacity(array.byte_size());
  } else if (!array.is_on_device() && !array.is_on_host() && !array.is_unexpanded()) {
    handle.fits_in_buffer =
        array.device().memory().collect_before_allocation(array.byte_size()) || is_generated(array);
    if (!handle.fits_in_buffer) require_host_capacity(array.byte_size());
  }
  collect_before_host_allocation();
  SEXP vector = make_unwrapped_vector(handle);
  get_handle(vector).is_result = true;
  return make_wrapper(vector);
}

}  // namespace gpur

template <>
SEXP Rcpp::wrap(const gpur::Array& array) {
  return gpur::make_device_vector(array);
}
