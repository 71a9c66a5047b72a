#include "bridge/altrep/lazy_fit_vector.h"

#include <R_ext/Altrep.h>

#include "bridge/altrep/device_vector.h"
#include "bridge/conditions.h"
#include "bridge/operands.h"
#include "bridge/profiler.h"
#include "runtime/error.h"

namespace gpur {
namespace {

R_altrep_class_t lazy_fit_vector_class;

// data1 is a list of these. data2 holds all the elements, once they have been downloaded.
enum FitField : std::uint8_t { fit_source, fit_head, fit_row_count, fit_field_count };

SEXP get_fit_field(SEXP x, FitField field) { return VECTOR_ELT(R_altrep_data1(x), field); }

R_xlen_t get_fit_row_count(SEXP x) {
  return static_cast<R_xlen_t>(Rf_asReal(get_fit_field(x, fit_row_count)));
}

R_xlen_t get_fit_length(SEXP x) {
  return get_fit_row_count(x) * Rf_ncols(get_fit_field(x, fit_head));
}

const void* get_fit_data_or_null(SEXP x) {
  return R_altrep_data2(x) == R_NilValue ? nullptr : REAL(R_altrep_data2(x));
}

void* get_fit_data(SEXP x, Rboolean /*writable*/) {
  if (R_altrep_data2(x) == R_NilValue) {
    translate_exceptions([&] {
      SEXP source = get_fit_field(x, fit_source);
      if (source == R_NilValue) {
        fail(error_code::argument, "this fit has only the triangle R of its QR decomposition. ",
             "The full decomposition requires qr = TRUE, and one device with enough memory.");
      }
      count_host_read(HostRead::direct);
      R_set_altrep_data2(x, release_host_copy(find_device_vector(source)));
      SET_VECTOR_ELT(R_altrep_data1(x), fit_source, R_NilValue);
      return R_NilValue;
    });
  }
  return REAL(R_altrep_data2(x));
}

// DATAPTR_RO disables the garbage collector, which callers that read an element do not expect to
// run.
double get_fit_element(SEXP x, R_xlen_t index) {
  if (SEXP elements = R_altrep_data2(x); elements != R_NilValue) return REAL_ELT(elements, index);
  SEXP head = get_fit_field(x, fit_head);
  const R_xlen_t row_count = get_fit_row_count(x), head_row_count = Rf_nrows(head);
  const R_xlen_t row = index % row_count, column = index / row_count;
  if (row < head_row_count) return REAL(head)[row + column * head_row_count];
  return static_cast<const double*>(DATAPTR_RO(x))[index];
}

// Downloads nothing. A null result makes R copy the elements, which are then on the host.
SEXP duplicate_fit_vector(SEXP x, Rboolean /*deep*/) {
  if (R_altrep_data2(x) != R_NilValue) return nullptr;
  const Rcpp::Shield<SEXP> fields(Rf_shallow_duplicate(R_altrep_data1(x)));
  SET_VECTOR_ELT(fields, fit_source, Rf_duplicate(get_fit_field(x, fit_source)));
  return R_new_altrep(lazy_fit_vector_class, fields, R_NilValue);
}

}  // namespace

void register_lazy_fit_vector_class() {
  // No DllInfo, since R would disable the objects of a library that it unloads.
  lazy_fit_vector_class = R_make_altreal_class("lazy_fit_vector", "gpuR", nullptr);
  R_set_altrep_Length_method(lazy_fit_vector_class, get_fit_length);
  R_set_altrep_Duplicate_method(lazy_fit_vector_class, duplicate_fit_vector);
  R_set_altvec_Dataptr_method(lazy_fit_vector_class, get_fit_data);
  R_set_altvec_Dataptr_or_null_method(lazy_fit_vector_class, get_fit_data_or_null);
  R_set_altreal_Elt_method(lazy_fit_vector_class, get_fit_element);
}

SEXP find_lazy_fit_source(SEXP x) {
  if (!ALTREP(x) || !R_altrep_inherits(x, lazy_fit_vector_class)) return nullptr;
  return find_device_vector(get_fit_field(x, fit_source));
}

SEXP make_lazy_fit_vector(SEXP source, SEXP head, double row_count, const Rcpp::List& attributes) {
  const Rcpp::Shield<SEXP> fields(Rf_allocVector(VECSXP, fit_field_count));
  if (source != R_NilValue) {
    SET_VECTOR_ELT(fields, fit_source, make_device_vector(Rcpp::as<Array>(source)));
    mark_as_ordinary(find_device_vector(VECTOR_ELT(fields, fit_source)));
  }
  SET_VECTOR_ELT(fields, fit_head, head);
  SET_VECTOR_ELT(fields, fit_row_count, Rf_ScalarReal(row_count));
  const Rcpp::Shield<SEXP> vector(R_new_altrep(lazy_fit_vector_class, fields, R_NilValue));
  SEXP names = Rf_getAttrib(attributes, R_NamesSymbol);
  return unwind_protect([&]() -> SEXP {
    for (R_xlen_t k = 0; k < attributes.size(); ++k) {
      Rf_setAttrib(vector, Rf_installChar(STRING_ELT(names, k)), VECTOR_ELT(attributes, k));
    }
    return vector;
  });
}

}  // namespace gpur
