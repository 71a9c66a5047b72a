// The matrix product. It waits for the device only for a kernel's self-test at its first use, and
// for the accuracy check of a product so large that the wait is a few percent of its time.
#pragma once

#include <cstdint>
#include <optional>

#include "array/matrix_ref.h"
#include "blas/gemm/operands.h"

namespace gpur {

// c = alpha a b + beta c, for matrices of one floating type on one device. They may have any
// offsets and strides, and `a` and `b` may be conjugated. `c` must not overlap them, and is not
// read if beta is 0. Vectors, large k and small matrices each get a suitable kernel.
void gemm(Scalar alpha, const MatrixRef& a, const MatrixRef& b, Scalar beta, const MatrixRef& c);

// One triangle of a square matrix, including the diagonal.
enum class Triangle : std::uint8_t { lower, upper };

// gemm() for one triangle of a square `c`, in half the time. The other triangle is neither read
// nor written. With b = a.transposed() this is syrk, and with b = a.adjoint() it is herk.
void gemm_triangle(Triangle triangle, Scalar alpha, const MatrixRef& a, const MatrixRef& b,
                   Scalar beta, const MatrixRef& c);

enum class Symmetry : std::uint8_t { symmetric, hermitian };

// Copies the triangle `source` of a square matrix onto the other. A Hermitian matrix gets the
// conjugates, and a real diagonal.
void mirror_triangle(Triangle source, const MatrixRef& c, Symmetry symmetry = Symmetry::symmetric);

// c = a b. If `a` and `b` are transposes, this takes half the work and `c` is exactly symmetric or
// Hermitian.
void matmul_into(const MatrixRef& a, const MatrixRef& b, const MatrixRef& c);

// matmul_into() a new matrix.
MatrixRef matmul(const MatrixRef& a, const MatrixRef& b);

// matmul() on a GPU of double matrices so small that one simple kernel is as fast as the tiled one,
// each of whose variants takes three times as long to build. Returns nothing for other operands.
std::optional<MatrixRef> try_small_matmul(const MatrixRef& a, const MatrixRef& b);

// matmul() of real matrices, bitwise identical to materializing the weighted operands first. With
// OperandSet::both they must be transposes. Returns nothing if materializing them is faster.
std::optional<MatrixRef> try_weighted_matmul(const MatrixRef& a, const MatrixRef& b,
                                             const MatrixRef& weights, OperandSet weighted);

// For d = x - centers, with one center for each column of the real, non-empty `x`: returns d'd,
// followed by a column that holds the column sums of d. Reads x once, and never materializes d.
MatrixRef compute_centered_crossprod(const MatrixRef& x, const MatrixRef& centers);

// The predicted time of gemm() on random m x k and k x n matrices of `type`, on the device of
// `prototype`. It depends only on the device's tuning, and is in cycles of the device's clock.
double estimate_gemm_cycles(const MatrixRef& prototype, DType type, Size m, Size n, Size k);

}  // namespace gpur
