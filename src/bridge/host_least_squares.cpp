#include "bridge/host_least_squares.h"

#include <algorithm>
#include <type_traits>

#include "bridge/host_vector.h"
#include "host_linalg/least_squares.h"

namespace gpur {
namespace {

template <class T>
constexpr DType host_matrix_dtype = std::is_same_v<T, double> ? DType::float64 : DType::complex128;

template <class T>
HostMatrix<T> read_host_matrix(SEXP x) {
  if (!Rf_isMatrix(x) || get_host_vector_dtype(x) != host_matrix_dtype<T>) {
    fail(error_code::internal, "expected a matrix of type ", get_dtype_name(host_matrix_dtype<T>));
  }
  const T* const values = static_cast<const T*>(get_readonly_data(x));
  return {Rf_nrows(x), Rf_ncols(x), std::vector<T>(values, values + Rf_xlength(x))};
}

template <class T>
Rcpp::RObject wrap_host_matrix(const HostMatrix<T>& x) {
  Rcpp::RObject result(allocate_host_vector(host_matrix_dtype<T>, x.rows * x.cols));
  std::copy(x.values.begin(), x.values.end(), static_cast<T*>(get_writable_data(result)));
  result.attr("dim") = Rcpp::IntegerVector::create(x.rows, x.cols);
  return result;
}

// `qr` is a result of factorize_host_matrices().
template <class T>
HostQr<T> read_host_qr(const Rcpp::List& qr) {
  auto pivot = Rcpp::as<std::vector<int>>(qr["pivot"]);
  for (int& col : pivot) --col;
  return {read_host_matrix<T>(qr["r"]), read_host_matrix<T>(qr["effects"]), std::move(pivot),
          Rcpp::as<int>(qr["rank"])};
}

template <class T>
Rcpp::List wrap_host_qr(HostQr<T> qr) {
  for (int& col : qr.pivot) ++col;
  return Rcpp::List::create(Rcpp::Named("r") = wrap_host_matrix(qr.r),
                            Rcpp::Named("effects") = wrap_host_matrix(qr.effects),
                            Rcpp::Named("pivot") = qr.pivot,
                            Rcpp::Named("rank") = static_cast<int>(qr.rank));
}

// Calls `body` with a value of the C++ type of the elements of `x`.
template <class Body>
auto dispatch_on_element_type(SEXP x, const Body& body) {
  return TYPEOF(x) == CPLXSXP ? body(Scalar{}) : body(double{});
}

}  // namespace

Rcpp::List factorize_host_matrices(SEXP x, SEXP y, double tol) {
  return dispatch_on_element_type(x, [&](auto element) {
    using T = decltype(element);
    return wrap_host_qr(factorize_on_host(read_host_matrix<T>(x), read_host_matrix<T>(y), tol));
  });
}

Rcpp::RObject solve_host_coefficients(const Rcpp::List& qr, DType type) {
  return dispatch_on_element_type(qr["r"], [&](auto element) {
    return wrap_host_matrix(solve_coefficients(read_host_qr<decltype(element)>(qr), type));
  });
}

Rcpp::RObject solve_host_normal_equations(const Rcpp::List& qr, SEXP rhs) {
  return wrap_host_matrix(
      solve_normal_equations(read_host_qr<double>(qr), read_host_matrix<double>(rhs)));
}

}  // namespace gpur
