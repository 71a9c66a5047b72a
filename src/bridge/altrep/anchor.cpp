#include "bridge/altrep/anchor.h"

#include <R_ext/Altrep.h>

namespace gpur {
namespace {

SEXP get_address_symbol() {
  static SEXP symbol = Rf_install("address");
  return symbol;
}

// data1 is the pointer, and data2 the number that R sees.
R_altrep_class_t get_anchor_class() {
  static const R_altrep_class_t anchor_class = [] {
    // No DllInfo, since R would disable the objects of a library that it unloads.
    const R_altrep_class_t altrep_class = R_make_altreal_class("anchor", "gpuR", nullptr);
    R_set_altrep_Length_method(altrep_class, [](SEXP) -> R_xlen_t { return 1; });
    R_set_altrep_Duplicate_method(altrep_class, [](SEXP x, Rboolean) {
      const Rcpp::Shield<SEXP> zero(Rf_ScalarReal(0));
      return R_new_altrep(get_anchor_class(), R_altrep_data1(x), zero);
    });
    R_set_altvec_Dataptr_method(altrep_class,
                                [](SEXP x, Rboolean) -> void* { return REAL(R_altrep_data2(x)); });
    return altrep_class;
  }();
  return anchor_class;
}

void set_anchor(SEXP x, SEXP pointer) {
  const Rcpp::Shield<SEXP> zero(Rf_ScalarReal(0));
  const Rcpp::Shield<SEXP> slot(R_new_altrep(get_anchor_class(), pointer, zero));
  Rf_setAttrib(x, get_address_symbol(), slot);
}

}  // namespace

SEXP get_anchor(SEXP x) {
  SEXP slot = Rf_getAttrib(x, get_address_symbol());
  return R_altrep_inherits(slot, get_anchor_class()) ? R_altrep_data1(slot) : R_NilValue;
}

SEXP ensure_own_anchor(SEXP x) {
  SEXP current = get_anchor(x);
  if (current != R_NilValue && R_ExternalPtrAddr(current) == x) return current;
  const Rcpp::Shield<SEXP> anchor(R_MakeExternalPtr(x, R_NilValue, R_NilValue));
  set_anchor(x, anchor);
  return anchor;
}

}  // namespace gpur
