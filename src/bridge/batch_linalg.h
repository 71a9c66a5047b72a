// Base R's rules for the shapes and dimnames of linear algebra, applied to the members of batches.
// A solve or a factorization returns a gpuBatch; or, if any member failed, a list of that batch,
// the 1-based indices of those members and their MatrixStatus codes.
#pragma once

#include <string>

#include "bridge/batch_operand.h"

namespace gpur {

// `operation` is "%*%", "crossprod" or "tcrossprod".
SEXP multiply_batches(const std::string& operation, const BatchOperand& x, const BatchOperand& y);

SEXP transpose_batch(const BatchOperand& x);

// With `inverts`, `b` supplies only the shape and the dimnames. A `tolerance` of NULL means the
// machine epsilon of the type.
SEXP solve_batch(const BatchOperand& a, const BatchOperand& b, bool inverts, SEXP tolerance);

SEXP factor_batch_cholesky(const BatchOperand& x);

// Uses the leading `size` rows and columns of each member. The caller has validated `size`.
SEXP invert_batch_from_cholesky(const BatchOperand& x, Size size);

// Uses the leading `size` rows and columns of each member of `r`, or all if `size` is NULL.
SEXP solve_triangular_batch(const BatchOperand& r, const BatchOperand& x, SEXP size,
                            Triangle triangle, bool transposed);

// A list of `modulus` and `sign`, with one element for each member.
Rcpp::List compute_batch_determinants(const BatchOperand& x, bool logarithm);

}  // namespace gpur
