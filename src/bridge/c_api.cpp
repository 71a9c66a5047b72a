#include "bridge/c_api.h"

#include <algorithm>
#include <array>
#include <climits>
#include <exception>

#include "bridge/altrep/device_vector.h"
#include "bridge/classes.h"
#include "bridge/kernel_arguments.h"
#include "bridge/operands.h"
#include "exec/scheduler.h"
#include "runtime/device/native_handles.h"
// R's headers come after Rcpp's.
#include "../../inst/include/gpuR_api.h"

namespace gpur {
namespace {

// Indexed by the GPUR_* type codes of the header.
constexpr std::array<DType, 6> api_dtypes{DType::logical, DType::integer,   DType::float32,
                                          DType::float64, DType::complex64, DType::complex128};

struct ApiFailure {
  std::exception_ptr exception;
  SEXP unwind_token = nullptr;  // a preserved token, if R was unwinding
  std::string message;
};

ApiFailure last_failure;

// Runs `body` and returns 0, or records its exception or R's longjmp in `last_failure` and
// returns 1. Exceptions are caught inside unwind_protect(), since none may cross R's stack frames.
template <class Body>
int run_and_get_status(const Body& body) noexcept {
  if (last_failure.unwind_token != nullptr) R_ReleaseObject(last_failure.unwind_token);
  last_failure = {};
  std::exception_ptr thrown;
  try {
    unwind_protect([&] {
      try {
        body();
      } catch (...) {
        thrown = std::current_exception();
      }
      return R_NilValue;
    });
    if (!thrown) return 0;
    std::rethrow_exception(thrown);
  } catch (const Rcpp::LongjumpException& jump) {
    last_failure = {std::current_exception(), jump.token, "R was interrupted, or raised an error"};
  } catch (const std::exception& error) {
    last_failure = {std::current_exception(), nullptr, error.what()};
  }
  return 1;
}

const MatrixRef& get_owned_matrix(const gpuR_array& array) {
  if (array.owner == nullptr)
    fail(error_code::argument, "the gpuR_array is empty, or was released");
  return *static_cast<const MatrixRef*>(array.owner);
}

// Fills `array` with the matrix that `make` returns, or zeroes it on failure.
template <class Make>
int export_matrix(gpuR_array* array, bool is_matrix, const Make& make) {
  gpuR_array exported{};
  const int status = run_and_get_status([&] {
    const MatrixRef matrix = make();
    const NativeHandles handles = get_native_handles(*matrix.buffer);
    const auto type_code = static_cast<int>(
        std::find(api_dtypes.begin(), api_dtypes.end(), matrix.type) - api_dtypes.begin());
    exported = {handles.buffer, handles.queue, handles.context, handles.device,       matrix.rows,
                matrix.cols,    type_code,     is_matrix,       new MatrixRef(matrix)};
  });
  *array = exported;
  return status;
}

int export_elements(SEXP x, const gpuR_array* prototype, gpuR_array* array, bool makes_copy) {
  return export_matrix(array, Rf_isMatrix(x), [&] {
    if (!is_supported_operand(x)) {
      fail(error_code::type, "'x' must be a gpuR object, or a plain vector or matrix of numbers");
    }
    const Array value = prototype ? convert_operand(x, get_owned_matrix(*prototype).device())
                                  : convert_operands({x})[0];
    const Size rows = Rf_isMatrix(x) ? Rf_nrows(x) : value.length();
    const Size cols = Rf_isMatrix(x) ? Rf_ncols(x) : 1;
    return makes_copy ? copy_matrix(value.reshape({rows, cols}))
                      : evaluate(value).reshaped(rows, cols);
  });
}

int api_read(SEXP x, const gpuR_array* prototype, gpuR_array* array) {
  return export_elements(x, prototype, array, false);
}

int api_copy(SEXP x, const gpuR_array* prototype, gpuR_array* array) {
  return export_elements(x, prototype, array, true);
}

int api_allocate(int type, Size rows, Size cols, const gpuR_array* prototype, gpuR_array* array) {
  const bool is_matrix = cols != GPUR_VECTOR;
  return export_matrix(array, is_matrix, [&] {
    if (type < 0 || type > GPUR_DCOMPLEX) fail(error_code::type, "there is no element type ", type);
    if (rows < 0 || (is_matrix && (cols < 0 || std::max(rows, cols) > INT_MAX))) {
      fail(error_code::shape, "an array cannot have ", rows, " rows and ", cols, " columns");
    }
    Device& device = prototype ? get_owned_matrix(*prototype).device() : get_current_device();
    return MatrixRef::allocate(device, api_dtypes[type], rows, is_matrix ? cols : 1);
  });
}

void api_release(gpuR_array* array) {
  delete static_cast<MatrixRef*>(array->owner);
  *array = {};
}

int api_wrap(gpuR_array* array, SEXP* object) {
  *object = R_NilValue;
  const int status = run_and_get_status([&] {
    const MatrixRef& matrix = get_owned_matrix(*array);
    const Rcpp::Shield<SEXP> result(make_device_vector(wrap_kernel_output(matrix)));
    if (array->is_matrix) {
      Rf_setAttrib(result, R_DimSymbol, Rcpp::IntegerVector::create(matrix.rows, matrix.cols));
    }
    set_class(result, ClassFamily::vcl);
    *object = result;
  });
  api_release(array);
  return status;
}

const char* api_failure_message() { return last_failure.message.c_str(); }

void api_raise_failure() {
  translate_exceptions([]() -> SEXP {
    const ApiFailure failure = std::exchange(last_failure, {});
    if (failure.exception) std::rethrow_exception(failure.exception);
    fail(error_code::argument, "raise_failure() was called, but nothing has failed");
  });
}

}  // namespace

const gpuR_api* get_c_api() {
  static const gpuR_api table{GPUR_API_VERSION,    api_read,         api_copy,
                              api_allocate,        api_wrap,         api_release,
                              api_failure_message, api_raise_failure};
  return &table;
}

}  // namespace gpur
