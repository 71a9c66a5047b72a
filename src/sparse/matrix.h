// CSR matrices, and their products with dense ones.
#pragma once

#include "sparse/pattern.h"
#include "sparse/restructure.h"

#include "graph/ops.h"

namespace gpur::sparse {

// `values` may hold the values of several matrices with this pattern, consecutively.
struct CsrMatrix {
  std::shared_ptr<Pattern> pattern;
  Array values;

  Size rows() const { return pattern->outer_size(); }
  Size cols() const { return pattern->inner_size(); }
  CsrArrays get_arrays() const { return {pattern->offsets(), pattern->indices(), values, cols()}; }
};

// Analyses the pattern of `arrays`, and waits for the device.
CsrMatrix make_csr_matrix(const CsrArrays& arrays);

CsrMatrix transpose(const CsrMatrix& a);

// The diagonals of `matrix_count` matrices, consecutively.
Array get_diagonals(const CsrMatrix& a, Size matrix_count = 1);

// The elements at `indices` in each of `matrix_count` equal ranges of `x`. An index
// that is out of its range yields 0.
Array gather_batched(const Array& x, Size matrix_count, const Array& indices);

// y = a x, with the values of matrix `matrix_index`. All three have one real type; x and y may have
// any strides. The summation order depends only on the pattern, the shapes, the strides and the
// device.
void multiply(const CsrMatrix& a, Size matrix_index, const MatrixRef& x, const MatrixRef& y);

// a x, or its transpose if `transposes`, computed in the faster layout.
Array matmul(const CsrMatrix& a, const MatrixRef& x, bool transposes);

}  // namespace gpur::sparse
