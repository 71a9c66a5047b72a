#include "bridge/offload_operands.h"

#include "bridge/altrep/device_vector.h"
#include "bridge/altrep/lazy_fit_vector.h"
#include "bridge/borrowed_operands.h"
#include "bridge/dim.h"
#include "bridge/host_vector.h"
#include "bridge/objects.h"
#include "bridge/operands.h"
#include "bridge/session.h"

namespace gpur {
namespace {

// The device vector with the elements of `x` in R's own type, or null.
SEXP find_operand_vector(SEXP x) {
  SEXP source = find_lazy_fit_source(x);
  if (source == nullptr) return find_device_vector(x);
  return get_handle(source).array.type() == DType::float64 ? source : nullptr;
}

// The length of the `x` slot, if `x` has a class of the Matrix package.
R_xlen_t count_matrix_package_values(SEXP x) {
  static SEXP package_symbol = Rf_install("package"), values_symbol = Rf_install("x");
  SEXP package = Rf_getAttrib(Rf_getAttrib(x, R_ClassSymbol), package_symbol);
  const bool is_matrix = TYPEOF(package) == STRSXP && Rf_xlength(package) == 1 &&
                         std::string_view(CHAR(STRING_ELT(package, 0))) == "Matrix";
  return is_matrix ? Rf_xlength(Rf_getAttrib(x, values_symbol)) : 0;
}

}  // namespace

Residency get_residency(SEXP x) {
  if (SEXP vector = find_operand_vector(x)) {
    return has_current_host_copy(vector) ? Residency::host_and_device : Residency::device;
  }
  return has_cached_operand(x) ? Residency::host_and_device : Residency::host;
}

R_xlen_t count_operand_elements(SEXP x) {
  if (has_supported_sexptype(x)) return Rf_xlength(x);
  if (TYPEOF(x) == S4SXP) return count_matrix_package_values(x);
  if (TYPEOF(x) != VECSXP || !(Rf_inherits(x, "data.frame") || Rf_inherits(x, "qr"))) return 0;
  R_xlen_t count = 0;
  for (R_xlen_t k = 0; k < Rf_xlength(x); ++k) {
    SEXP element = VECTOR_ELT(x, k);
    if (has_supported_sexptype(element)) count += Rf_xlength(element);
  }
  return count;
}

SEXP make_offload_operand(SEXP x) {
  Device& device = get_current_device();
  SEXP vector = find_operand_vector(x);
  const bool is_resident = vector != nullptr && &get_device(vector) == &device;
  const Array array = is_resident ? get_array(vector) : upload_with_cache(x, device);
  return make_gpu_object(array.reshape(get_shape(x)), x, ClassFamily::gpu);
}

SEXP make_offload_result(SEXP x) {
  const auto array = Rcpp::as<Array>(x);
  copy_borrowed_operands(array);
  const Rcpp::Shield<SEXP> result(make_unclassed_object(array, x));
  mark_as_ordinary(find_device_vector(result));
  return result;
}

}  // namespace gpur
