// R's binary operators, with its rules for the attributes of a result. The rules are in C++ because
// in R they would dominate the time of a small operation.
#pragma once

#include <Rcpp/Lightest>
#include <string_view>

namespace gpur {

inline bool is_arithmetic_operator(std::string_view operation) {
  return operation.find_first_of("+-*/^%") == 0;
}

// `e1 operation e2` as a gpuR object, or R_NilValue if base R must handle these operands.
SEXP apply_operator(const char* operation, SEXP e1, SEXP e2);

}  // namespace gpur
