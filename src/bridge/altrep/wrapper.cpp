#include "bridge/altrep/wrapper.h"

#include <cstdint>

namespace gpur {
namespace {

// data1 is a list of these. R unwraps a vector that has one reference, so it refers to itself.
enum VectorField : std::uint8_t { pointer_field, owner_field, self_field, field_count };

SEXP get_field(SEXP vector, VectorField field) { return VECTOR_ELT(R_altrep_data1(vector), field); }

void set_field(SEXP vector, VectorField field, SEXP value) {
  SET_VECTOR_ELT(R_altrep_data1(vector), field, value);
}

// R's API has no constructor for wrappers, but a deep duplicate of one wraps whatever the Duplicate
// method of its data returns. For the prototype's data, that is `pending_vector`.
SEXP wrapper_prototype = nullptr;
SEXP pending_vector = nullptr;

}  // namespace

void create_wrapper_prototype() {
  const R_altrep_class_t altrep_class =
      R_make_altinteger_class("wrapper_prototype", "gpuR", nullptr);
  // R wraps only long vectors to set an attribute.
  R_set_altrep_Length_method(altrep_class, [](SEXP) -> R_xlen_t { return 1 << 20; });
  R_set_altrep_Duplicate_method(altrep_class, [](SEXP x, Rboolean) {
    return pending_vector != nullptr ? pending_vector : x;
  });
  const Rcpp::Shield<SEXP> data(R_new_altrep(altrep_class, R_NilValue, R_NilValue));
  MARK_NOT_MUTABLE(data);
  const Rcpp::Shield<SEXP> call(Rf_lang3(Rf_install("attributes<-"), data, R_NilValue));
  wrapper_prototype = Rf_eval(call, R_BaseEnv);
  R_PreserveObject(wrapper_prototype);
}

SEXP make_wrappable_vector(R_altrep_class_t altrep_class, SEXP pointer) {
  const Rcpp::Shield<SEXP> fields(Rf_allocVector(VECSXP, field_count));
  SEXP vector = R_new_altrep(altrep_class, fields, R_NilValue);
  set_field(vector, pointer_field, pointer);
  set_field(vector, self_field, vector);
  return vector;
}

SEXP get_external_pointer(SEXP vector) { return get_field(vector, pointer_field); }

SEXP get_owning_wrapper(SEXP vector) { return get_field(vector, owner_field); }

void set_owning_wrapper(SEXP vector, SEXP wrapper) { set_field(vector, owner_field, wrapper); }

SEXP make_wrapper(SEXP vector) {
  const Rcpp::Shield<SEXP> protected_vector(vector);
  pending_vector = vector;
  SEXP wrapper = Rf_duplicate(wrapper_prototype);
  set_owning_wrapper(vector, wrapper);
  return wrapper;
}

bool has_multiple_wrappers(SEXP vector) {
  set_field(vector, self_field, R_NilValue);
  const bool is_shared = MAYBE_SHARED(vector);
  set_field(vector, self_field, vector);
  return is_shared;
}

void swap_contents(SEXP a, SEXP b) {
  for (const VectorField field : {pointer_field, owner_field}) {
    SEXP first = get_field(a, field);
    set_field(a, field, get_field(b, field));
    set_field(b, field, first);
  }
  SEXP first = R_altrep_data2(a);
  R_set_altrep_data2(a, R_altrep_data2(b));
  R_set_altrep_data2(b, first);
}

}  // namespace gpur
