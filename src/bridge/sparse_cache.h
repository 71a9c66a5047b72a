// Converts a gpuSparse object to the core's types. Its `derived` slot caches the validated pattern
// and the transposed matrix, which are reused only while the other slots hold the same arrays.
#pragma once

#include <memory>
#include <optional>

#include "gpuR_types.h"
#include "sparse/matrix.h"

namespace gpur {

// A `derived` slot for a new object. It shares the pattern of `prototype`, unless that is NULL.
SEXP make_sparse_cache(SEXP prototype);

// The slots `starts`, `indices`, `values` and `derived` of a new object that stores `matrix`.
// `transposed` is its transpose, if that is known.
Rcpp::List make_sparse_slots(const sparse::CsrMatrix& matrix,
                             const std::optional<sparse::CsrMatrix>& transposed = std::nullopt);

// Throws error_code::argument unless the slots of `x` describe a valid pattern.
std::shared_ptr<sparse::Pattern> get_sparse_pattern(SEXP x, Device& device);

// `x` as it is stored: the transpose of `x` if that is compressed by columns.
sparse::CsrMatrix get_stored_matrix(SEXP x);

// `x`, or its transpose, in CSR format. `values` is its `values` slot on the target device.
sparse::CsrMatrix get_csr_matrix(SEXP x, const Array& values, bool transposed = false);

}  // namespace gpur
