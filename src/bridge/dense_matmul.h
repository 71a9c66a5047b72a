#pragma once

#include <Rcpp/Lightest>

namespace gpur {

// `operation` is "%*%", "crossprod" or "tcrossprod". Returns a gpuR matrix, a base R matrix if it
// is 1 x 1, or R_NilValue if base R must handle these operands.
SEXP multiply_dense_operands(const char* operation, SEXP x, SEXP y);

}  // namespace gpur
