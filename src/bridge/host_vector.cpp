#include "bridge/host_vector.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <unordered_map>

#include "array/host_array.h"
#include "array/na.h"
#include "array/transfer.h"
#include "bridge/r_call.h"
#include "exec/download.h"
#include "exec/scheduler.h"
#include "runtime/error.h"

namespace gpur {
namespace {

std::size_t get_vector_byte_size(SEXP x) {
  return get_byte_size(get_host_vector_dtype(x), Rf_xlength(x));
}

Scalar get_first_element(SEXP x) {
  const void* data = get_readonly_data(x);
  if (TYPEOF(x) == CPLXSXP) return *static_cast<const Scalar*>(data);
  if (TYPEOF(x) == REALSXP) return *static_cast<const double*>(data);
  const int integer = *static_cast<const int*>(data);
  return integer == na_integer ? na_double() : integer;
}

// The R vectors whose memory an Array reads. Never destroyed, since a borrower may outlive it.
auto& borrowed_vectors = *new std::unordered_map<SEXP, std::weak_ptr<HostArray>>();

// R copies a vector before it modifies one that has another reference.
std::shared_ptr<HostArray> borrow_vector(SEXP x) {
  if (const auto entry = borrowed_vectors.find(x); entry != borrowed_vectors.end())
    return entry->second.lock();
  R_PreserveObject(x);
  MARK_NOT_MUTABLE(x);
  const std::shared_ptr<void> owner(x, [](SEXP vector) {
    borrowed_vectors.erase(vector);
    R_ReleaseObject(vector);
  });
  auto elements = std::make_shared<HostArray>(get_host_vector_dtype(x), Rf_xlength(x),
                                              get_readonly_data(x), owner);
  borrowed_vectors[x] = elements;
  return elements;
}

}  // namespace

// Another package's ALTREP vector may run R code to produce its elements.
const void* get_readonly_data(SEXP x) {
  const void* data = DATAPTR_OR_NULL(x);
  if (data == nullptr) {
    unwind_protect([&] {
      data = DATAPTR_RO(x);
      return R_NilValue;
    });
  }
  return data;
}

std::string_view get_host_bytes(SEXP x) {
  return {static_cast<const char*>(get_readonly_data(x)), get_vector_byte_size(x)};
}

DType get_host_vector_dtype(SEXP x) {
  for (const DType type : {DType::float64, DType::integer, DType::logical, DType::complex128}) {
    if (static_cast<SEXPTYPE>(TYPEOF(x)) == to_sexptype(type)) return type;
  }
  fail(error_code::type,
       "values on a device must be logical, integer, double or complex, not of type '",
       Rf_type2char(TYPEOF(x)), "'");
}

SEXPTYPE to_sexptype(DType type) {
  if (type <= DType::integer) return type == DType::logical ? LGLSXP : INTSXP;
  return is_complex(type) ? CPLXSXP : REALSXP;
}

SEXP allocate_host_vector(DType type, Size length) {
  // A result of unwind_protect() counts as shared, and R would copy it before the first change.
  SEXP x = R_NilValue;
  unwind_protect([&] {
    x = Rf_allocVector(to_sexptype(type), length);
    return R_NilValue;
  });
  advise_huge_pages(get_writable_data(x), get_byte_size(to_host_dtype(type), length));
  return x;
}

void* get_writable_data(SEXP x) {
  switch (TYPEOF(x)) {
    case REALSXP:
      return REAL(x);
    case CPLXSXP:
      return COMPLEX(x);
    default:
      return INTEGER(x);
  }
}

SEXP copy_host_vector(SEXP x) {
  const Rcpp::Shield<SEXP> copy(allocate_host_vector(get_host_vector_dtype(x), Rf_xlength(x)));
  if (Rf_xlength(x) > 0)
    std::memcpy(get_writable_data(copy), get_readonly_data(x), get_vector_byte_size(x));
  return copy;
}

SEXP download_to_host_vector(const Array& array) {
  const Rcpp::Shield<SEXP> x(allocate_host_vector(array.type(), array.length()));
  download(array, get_writable_data(x), to_host_dtype(array.type()));
  return x;
}

void download_into(SEXP x, const Array& array) {
  if (const auto entry = borrowed_vectors.find(x); entry != borrowed_vectors.end())
    entry->second.lock()->copy_borrowed_data();
  download(array, get_writable_data(x), to_host_dtype(array.type()));
}

Array upload_host_vector(SEXP x, Device& device, DType type) {
  const Size length = Rf_xlength(x);
  if (length <= 1)
    return make_constant(device, type, length == 1 ? get_first_element(x) : 0.0, length);
  if (device.is_host()) return make_host_resident_array(x, device, type, false);
  const MatrixRef matrix = MatrixRef::allocate(device, type, length);
  upload(get_readonly_data(x), get_host_vector_dtype(x), matrix);
  return to_array(matrix);
}

Array make_host_resident_array(SEXP x, Device& device, DType type, bool may_borrow) {
  require_dtype_support(device, type);
  // Another ALTREP class may move its elements.
  if (may_borrow && type == get_host_vector_dtype(x) && !ALTREP(x))
    return make_host_leaf(device, borrow_vector(x));
  const auto elements = std::make_shared<HostArray>(type, Rf_xlength(x));
  convert_on_host(get_readonly_data(x), get_host_vector_dtype(x), elements->at(0), type,
                  Rf_xlength(x));
  return make_host_leaf(device, elements);
}

Array upload_with_host_fallback(SEXP x, Device& device, DType type, bool may_borrow) {
  const auto keep_on_host = [&] { return make_host_resident_array(x, device, type, may_borrow); };
  const Size length = Rf_xlength(x);
  if (length > 1 && !device.is_host() &&
      exceeds_device_capacity(device, get_byte_size(type, length))) {
    return keep_on_host();
  }
  return run_with_fallback([&] { return upload_host_vector(x, device, type); }, keep_on_host);
}

bool borrows_from(const Array& array, SEXP x) {
  return array.get_host_array() && array.get_host_array()->at(0) == get_readonly_data(x);
}

bool is_host_resident_copy(SEXP x, const Array& array) {
  const std::shared_ptr<HostArray>& elements = array.get_host_array();
  return elements && array.type() == get_host_vector_dtype(x) &&
         std::memcmp(elements->at(0), get_readonly_data(x), get_vector_byte_size(x)) == 0;
}

DType get_transfer_dtype(SEXP x, bool uses_float) {
  const DType type = get_host_vector_dtype(x);
  return is_floating(type) ? make_floating_dtype(is_complex(type), uses_float) : type;
}

DType get_narrowest_exact_dtype(SEXP x) {
  const DType type = get_host_vector_dtype(x);
  if (!is_floating(type)) return type;
  const auto* first = static_cast<const double*>(get_readonly_data(x));
  const bool is_exact = std::all_of(
      first, first + get_vector_byte_size(x) / sizeof(double),
      [](double number) { return std::isnan(number) || static_cast<float>(number) == number; });
  return make_floating_dtype(is_complex(type), is_exact);
}

}  // namespace gpur
