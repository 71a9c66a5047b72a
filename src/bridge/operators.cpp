#include "bridge/operators.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <optional>

#include "algorithms/exact_integers.h"
#include "bridge/classes.h"
#include "bridge/deferred_warnings.h"
#include "bridge/objects.h"
#include "bridge/operands.h"
#include "bridge/r_call.h"
#include "exec/float_range.h"
#include "exec/scheduler.h"
#include "runtime/error.h"

namespace gpur {
namespace {

struct OperandShape {
  explicit OperandShape(SEXP operand)
      : x(operand), length(Rf_xlength(operand)), dim(Rf_getAttrib(operand, R_DimSymbol)) {}
  bool is_array() const { return dim != R_NilValue; }
  bool has_same_dim(const OperandShape& other) const {
    return std::equal(INTEGER(dim), INTEGER(dim) + Rf_xlength(dim), INTEGER(other.dim),
                      INTEGER(other.dim) + Rf_xlength(other.dim));
  }
  std::string format_dim() const {
    std::string text = str_cat(INTEGER(dim)[0]);
    for (R_xlen_t k = 1; k < Rf_xlength(dim); ++k) text += str_cat(" x ", INTEGER(dim)[k]);
    return text;
  }

  SEXP x;
  Size length;
  SEXP dim;
};

// Arithmetic treats an array of length 1 as a scalar if the other operand is a longer or empty
// vector.
void drop_scalar_dim(OperandShape& shape, const OperandShape& other, const char* side) {
  if (!shape.is_array() || other.is_array() || shape.length != 1 || other.length == 1) return;
  shape.dim = R_NilValue;
  if (other.length > 0) call_package_function("warn_recycled_array", {side});
}

// The dim of the result, or NULL.
SEXP get_result_dim(const OperandShape& x, const OperandShape& y) {
  if (x.is_array() && y.is_array()) {
    if (!x.has_same_dim(y)) {
      fail(error_code::shape, "non-conformable arrays: ", x.format_dim(), " and ", y.format_dim());
    }
    return x.dim;
  }
  const OperandShape& array = x.is_array() ? x : y;
  const OperandShape& vector = x.is_array() ? y : x;
  if (!array.is_array() || (vector.length == 0 && array.length > 0)) return R_NilValue;
  if (vector.length > array.length && array.length > 0) {
    fail(error_code::shape, "dims [product ", array.length, "] do not match the length of object [",
         vector.length, "]");
  }
  return array.dim;
}

// R's arithmetic copies the names of the first operand if they have the result's length. Absent
// names have length 0, so an empty result then has none.
bool is_unnamed_empty_result(const OperandShape& first, Size length) {
  return length == 0 && Rf_getAttrib(first.x, R_NamesSymbol) == R_NilValue;
}

// Copies the attribute `name` from the first operand that has it and satisfies `is_eligible`.
template <class Predicate>
void inherit_attribute(SEXP result, SEXP name, const OperandShape& x, const OperandShape& y,
                       const Predicate& is_eligible) {
  for (const OperandShape* shape : {&x, &y}) {
    SEXP value = is_eligible(*shape) ? Rf_getAttrib(shape->x, name) : R_NilValue;
    if (value == R_NilValue) continue;
    Rf_setAttrib(result, name, value);
    return;
  }
}

// An integer compares with a whole double as with the same integer, which needs no double
// precision.
SEXP narrow_compared_scalar(std::string_view operation, SEXP x, SEXP other) {
  const bool is_scalar =
      TYPEOF(x) == REALSXP && Rf_xlength(x) == 1 && !ALTREP(x) && !Rf_isObject(x);
  if (!is_scalar || (TYPEOF(other) != INTSXP && TYPEOF(other) != LGLSXP) ||
      is_arithmetic_operator(operation))
    return x;
  const double value = REAL(x)[0];
  return std::abs(value) <= INT_MAX && value == std::trunc(value)
             ? Rf_ScalarInteger(static_cast<int>(value))
             : x;
}

// Empty if the device would have to round integers, so that base R computes the result.
std::optional<Array> try_elementwise(const char* operation, SEXP e1, SEXP e2) {
  try {
    const Rcpp::Shield<SEXP> left(narrow_compared_scalar(operation, e1, e2)),
        right(narrow_compared_scalar(operation, e2, e1));
    const Array result =
        elementwise(operation, preserve_integers(convert_operands({left, right}), operation));
    check_integer_conversions(result, evaluate_matrix);
    return result;
  } catch (const Error& error) {
    if (!error.is(error_code::precision)) throw;
    return std::nullopt;
  }
}

}  // namespace

SEXP apply_operator(const char* operation, SEXP e1, SEXP e2) {
  if (!is_supported_array(e1) || !is_supported_array(e2)) return R_NilValue;
  const bool is_arithmetic = is_arithmetic_operator(operation);
  OperandShape x(e1), y(e2);
  if (is_arithmetic) {
    drop_scalar_dim(x, y, "left");
    drop_scalar_dim(y, x, "right");
  }
  SEXP dim = get_result_dim(x, y);
  if (x.length > 0 && y.length > 0 &&
      std::max(x.length, y.length) % std::min(x.length, y.length) != 0) {
    warn("longer object length is not a multiple of shorter object length");
  }

  const std::optional<Array> array = try_elementwise(operation, e1, e2);
  if (!array) return R_NilValue;
  const ClassFamily family = std::max(get_class_family(e1), get_class_family(e2));
  const Size length = array->length();
  // Copying all of an operand's attributes is faster than setting them one by one.
  if (SEXP prototype = Rf_isObject(e1) && Rf_getAttrib(e1, R_DimSymbol) == dim ? e1 : e2;
      Rf_getAttrib(prototype, R_DimSymbol) == dim && has_only_dim(e1) && has_only_dim(e2)) {
    return make_gpu_object(attach_warning_checks(*array), prototype, family);
  }
  const Rcpp::Shield<SEXP> result(make_device_vector(attach_warning_checks(*array)));
  for (const OperandShape* shape : {&y, &x}) {
    if (is_arithmetic && length > 0 && shape->length == length && has_user_attributes(shape->x)) {
      Rf_copyMostAttrib(shape->x, result);
    }
  }
  if (dim != R_NilValue) {
    Rf_setAttrib(result, R_DimSymbol, dim);
    inherit_attribute(result, R_DimNamesSymbol, x, y,
                      [](const OperandShape& shape) { return shape.is_array(); });
  } else if (!Rf_isArray(e1) && !Rf_isArray(e2) &&
             !(is_arithmetic && is_unnamed_empty_result(x, length))) {
    inherit_attribute(result, R_NamesSymbol, x, y,
                      [&](const OperandShape& shape) { return shape.length == length; });
  }
  set_class(result, family);
  return result;
}

}  // namespace gpur
