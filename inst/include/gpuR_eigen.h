// Conversions between gpuR objects and Eigen matrices, for C++17. Put gpuR and RcppEigen in
// LinkingTo, and link OpenCL. vignette("kernels", package = "gpuR") has an example.
//
// Scalar is int, float, double, std::complex<float> or std::complex<double>. Elements are copied
// bit for bit, so NA is preserved. These functions wait for the device, throw C++ exceptions and
// never longjmp. Call them only from R's thread.
#ifndef GPUR_EIGEN_H
#define GPUR_EIGEN_H

#include <Eigen/Core>
#include <complex>
#include <stdexcept>
#include <string>
#include <type_traits>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

// R's unprefixed macros, such as length(), collide with the C++ standard library.
#ifndef R_NO_REMAP
#define R_NO_REMAP
#endif
#include "gpuR_api.h"

namespace gpuR_eigen {

template <class Scalar>
using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor>;

// A function of gpuR_api failed. After catching this, raise_failure() signals gpuR's own condition.
class ApiError : public std::runtime_error {
 public:
  explicit ApiError(const gpuR_api& api) : std::runtime_error(api.failure_message()) {}
};

namespace detail {

template <class Scalar>
constexpr int get_type_code() {
  if constexpr (std::is_same_v<Scalar, int>) {
    return GPUR_INTEGER;
  } else if constexpr (std::is_same_v<Scalar, float>) {
    return GPUR_FLOAT;
  } else if constexpr (std::is_same_v<Scalar, double>) {
    return GPUR_DOUBLE;
  } else if constexpr (std::is_same_v<Scalar, std::complex<float>>) {
    return GPUR_FCOMPLEX;
  } else {
    static_assert(std::is_same_v<Scalar, std::complex<double>>, "gpuR has no such element type");
    return GPUR_DCOMPLEX;
  }
}

inline std::string get_type_name(int type_code) {
  const char* const names[] = {"logical", "integer", "float", "double", "fcomplex", "dcomplex"};
  return names[type_code];
}

inline void check_opencl_status(cl_int status, const std::string& function) {
  if (status == CL_SUCCESS) return;
  throw std::runtime_error(function + " failed with OpenCL error " + std::to_string(status));
}

struct ScopedArray {
  explicit ScopedArray(const gpuR_api& functions) : api(functions) {}
  ScopedArray(const ScopedArray&) = delete;
  ScopedArray& operator=(const ScopedArray&) = delete;
  ~ScopedArray() { api.release(&array); }

  const gpuR_api& api;
  gpuR_array array{};
};

}  // namespace detail

// Downloads `array`; a vector becomes one column. Throws std::invalid_argument unless Scalar is its
// element type, which is int for a logical array.
template <class Scalar>
Matrix<Scalar> to_eigen(const gpuR_array& array) {
  constexpr int expected = detail::get_type_code<Scalar>();
  if ((array.type == GPUR_LOGICAL ? GPUR_INTEGER : array.type) != expected) {
    throw std::invalid_argument("to_eigen() expected elements of type " +
                                detail::get_type_name(expected) + ", not " +
                                detail::get_type_name(array.type));
  }
  Matrix<Scalar> result(array.rows, array.cols);
  if (result.size() > 0) {
    detail::check_opencl_status(
        clEnqueueReadBuffer(static_cast<cl_command_queue>(array.queue),
                            static_cast<cl_mem>(array.buffer), CL_TRUE, 0,
                            sizeof(Scalar) * result.size(), result.data(), 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
  }
  return result;
}

// The same for any R value that gpuR_api::read accepts.
template <class Scalar>
Matrix<Scalar> to_eigen(const gpuR_api& api, SEXP x) {
  detail::ScopedArray source(api);
  if (api.read(x, nullptr, &source.array) != 0) throw ApiError(api);
  return to_eigen<Scalar>(source.array);
}

// Uploads any dense expression as a vclMatrix, or as a vclVector if its type has one column. The
// result is not protected. `prototype` selects the device, as in gpuR_api.
template <class Derived>
SEXP from_eigen(const gpuR_api& api, const Eigen::DenseBase<Derived>& x,
                const gpuR_array* prototype = nullptr) {
  using Scalar = typename Derived::Scalar;
  const Matrix<Scalar> values = x.derived().matrix();
  const int64_t cols = Derived::ColsAtCompileTime == 1 ? int64_t{GPUR_VECTOR} : values.cols();
  detail::ScopedArray target(api);
  if (api.allocate(detail::get_type_code<Scalar>(), values.rows(), cols, prototype,
                   &target.array)) {
    throw ApiError(api);
  }
  if (values.size() > 0) {
    detail::check_opencl_status(
        clEnqueueWriteBuffer(static_cast<cl_command_queue>(target.array.queue),
                             static_cast<cl_mem>(target.array.buffer), CL_TRUE, 0,
                             sizeof(Scalar) * values.size(), values.data(), 0, nullptr, nullptr),
        "clEnqueueWriteBuffer");
  }
  SEXP result = nullptr;
  if (api.wrap(&target.array, &result) != 0) throw ApiError(api);
  return result;
}

}  // namespace gpuR_eigen

#endif
