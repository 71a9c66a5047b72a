// Operators, elementwise functions, ifelse(), pmin(), pmax() and gpuFunction().
#include "algorithms/exact_integers.h"
#include "array/na.h"
#include "bridge/deferred_warnings.h"
#include "bridge/objects.h"
#include "bridge/operators.h"
#include "bridge/scalar_function_call.h"
#include "exec/scheduler.h"
#include "gpuR_types.h"
#include "graph/operation.h"

using namespace gpur;

// [[Rcpp::export(rng = false)]]
SEXP cpp_apply_operator(const char* operation, SEXP e1, SEXP e2) {
  return apply_operator(operation, e1, e2);
}

// An operation of graph/operation.cpp on recycled operands. Functions signal base R's warnings.
// Arithmetic does not, since the user's arithmetic goes through cpp_apply_operator().
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_apply_op(const char* operation, Rcpp::List operands) {
  const Array result =
      elementwise(operation, preserve_integers(convert_operand_list(operands), operation));
  return is_arithmetic_operator(operation) ? result : attach_warning_checks(result);
}

// cpp_apply_op(), with the attributes of the first operand that has the length of the result.
// [[Rcpp::export(rng = false)]]
SEXP cpp_apply_elementwise(const char* operation, Rcpp::List operands) {
  const Array result = cpp_apply_op(operation, operands);
  const ClassFamily family = get_class_family(operands);
  for (SEXP x : operands) {
    if (Rf_xlength(x) == result.length()) return make_gpu_object(result, x, family);
  }
  return make_gpu_object(result, operands[0], family);
}

// Each branch is recycled to the length of `test`; an empty one yields NA.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_ifelse(SEXP test, SEXP yes, SEXP no) {
  std::vector<Array> arrays = preserve_integers(convert_operands({test, yes, no}));
  const Shape shape = arrays[0].shape();
  for (Array& array : arrays) {
    array = array.length() > 0 ? recycle(array, shape)
                               : make_constant(array.device(), array.type(), na_double(), shape);
  }
  return elementwise("ifelse", arrays);
}

// The left fold of a binary operation over `operands`, each recycled to the longest.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_fold_operands(const char* operation, Rcpp::List operands) {
  const std::vector<Array> arrays = preserve_integers(convert_operand_list(operands));
  const Shape shape = get_recycled_shape(arrays);
  Array result = recycle(arrays.at(0), shape);
  for (std::size_t k = 1; k < arrays.size(); ++k) {
    result = retain(elementwise(operation, {result, recycle(arrays[k], shape)}));
  }
  return result;
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_call_scalar_function(Rcpp::Environment program, Rcpp::List operands, int argument_count,
                              int max_iterations) {
  return call_scalar_function(program, operands, argument_count, max_iterations);
}

// For the tests: the rows of the table in graph/operation.cpp.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_list_operations() {
  std::vector<std::string> names;
  std::vector<int> arities;
  for (const Operation* operation : list_operations()) {
    names.emplace_back(operation->name);
    arities.push_back(static_cast<int>(operation->arity));
  }
  return Rcpp::List::create(Rcpp::Named("name") = names, Rcpp::Named("arity") = arities);
}
