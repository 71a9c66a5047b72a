// Operations on gpuSparse objects.
#pragma once

#include "gpuR_types.h"

namespace gpur {

// The values of `y` in the storage order of `x`, or NULL if their patterns differ.
SEXP align_sparse_values(SEXP x, SEXP y);

// The element of `dense`, recycled down the columns, at each stored entry of `x`.
Array gather_dense_at_entries(SEXP x, SEXP dense);

Array convert_sparse_to_dense(SEXP x);

// The sum of each row, or of each column.
Array sum_sparse_margin(SEXP x, bool of_rows);

// %*%, crossprod() or tcrossprod() of a gpuSparse and a dense operand, in either order. Returns
// NULL for any other operands.
SEXP multiply_sparse_by_dense(const char* operation, SEXP x, SEXP y);

}  // namespace gpur
