// Transfers between base R vectors and Arrays.
#pragma once

#include <Rcpp/Lightest>
#include <string_view>

#include "graph/array.h"

namespace gpur {

// Whether `x` is a logical, integer, double or complex vector.
inline bool has_supported_sexptype(SEXP x) {
  const int type = TYPEOF(x);
  return type == REALSXP || type == INTSXP || type == LGLSXP || type == CPLXSXP;
}

// Throws error_code::type unless has_supported_sexptype(x).
DType get_host_vector_dtype(SEXP x);
SEXPTYPE to_sexptype(DType type);

// The type of `x`, in single precision if it is floating and `uses_float`.
DType get_transfer_dtype(SEXP x, bool uses_float);

// The type of `x`, in single precision if that represents every element exactly.
DType get_narrowest_exact_dtype(SEXP x);

void* get_writable_data(SEXP x);
const void* get_readonly_data(SEXP x);
std::string_view get_host_bytes(SEXP x);

// Each returns a new vector with no attributes.
SEXP allocate_host_vector(DType type, Size length);
SEXP copy_host_vector(SEXP x);
SEXP download_to_host_vector(const Array& array);

// `x` must have the length and the R type of `array`.
void download_into(SEXP x, const Array& array);

// `type` is that of `x`, or its single-precision form. A single element becomes a constant.
Array upload_host_vector(SEXP x, Device& device, DType type);

// The same, but the elements stay on the host. With `may_borrow`, the array may read the memory of
// `x` itself.
Array make_host_resident_array(SEXP x, Device& device, DType type, bool may_borrow = true);

// Uploads `x`, or keeps it on the host if it exceeds the capacity or the free memory of `device`.
Array upload_with_host_fallback(SEXP x, Device& device, DType type, bool may_borrow = true);

// Whether `array` reads the memory of `x` itself.
bool borrows_from(const Array& array, SEXP x);

// Whether `array` is on the host, and bitwise identical to `x`.
bool is_host_resident_copy(SEXP x, const Array& array);

}  // namespace gpur
