#include "bridge/altrep/host_copy.h"

#include <R_ext/Altrep.h>

#include <map>

#include "bridge/conditions.h"
#include "bridge/external_pointer.h"
#include "bridge/host_vector.h"
#include "exec/download.h"

namespace gpur {
namespace {

using OffHeapData = std::shared_ptr<HostArray>;

std::map<SEXPTYPE, R_altrep_class_t> host_copy_classes;

const HostArray& get_off_heap_data(SEXP x) {
  SEXP pointer = R_altrep_data1(x);
  require_live_pointer(pointer);
  return **static_cast<OffHeapData*>(get_owned_object(pointer));
}

template <class Element>
Element get_off_heap_element(SEXP x, R_xlen_t index) {
  return static_cast<const Element*>(get_off_heap_data(x).at(0))[index];
}

}  // namespace

void register_host_copy_classes() {
  host_copy_classes = {{LGLSXP, R_make_altlogical_class("host_copy_logical", "gpuR", nullptr)},
                       {INTSXP, R_make_altinteger_class("host_copy_integer", "gpuR", nullptr)},
                       {REALSXP, R_make_altreal_class("host_copy_real", "gpuR", nullptr)},
                       {CPLXSXP, R_make_altcomplex_class("host_copy_complex", "gpuR", nullptr)}};
  for (const auto& entry : host_copy_classes) {
    R_set_altrep_Length_method(entry.second,
                               [](SEXP x) -> R_xlen_t { return get_off_heap_data(x).length(); });
    R_set_altvec_Dataptr_method(entry.second,
                                [](SEXP x, Rboolean) { return get_off_heap_data(x).at(0); });
    R_set_altvec_Dataptr_or_null_method(
        entry.second, [](SEXP x) -> const void* { return get_off_heap_data(x).at(0); });
  }
  R_set_altlogical_Elt_method(host_copy_classes.at(LGLSXP), get_off_heap_element<int>);
  R_set_altinteger_Elt_method(host_copy_classes.at(INTSXP), get_off_heap_element<int>);
  R_set_altreal_Elt_method(host_copy_classes.at(REALSXP), get_off_heap_element<double>);
}

SEXP download_off_heap(const Array& array) {
  auto elements = std::make_shared<HostArray>(to_host_dtype(array.type()), array.length());
  download(array, elements->at(0), elements->type());
  return wrap_off_heap(std::move(elements));
}

SEXP wrap_off_heap(std::shared_ptr<HostArray> elements) {
  const R_altrep_class_t altrep_class = host_copy_classes.at(to_sexptype(elements->type()));
  const Rcpp::Shield<SEXP> pointer(
      make_owning_pointer(new OffHeapData(std::move(elements)),
                          [](void* object) { delete static_cast<OffHeapData*>(object); }));
  return R_new_altrep(altrep_class, pointer, R_NilValue);
}

}  // namespace gpur
