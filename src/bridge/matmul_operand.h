// Base R's rules for the shapes and dimnames of %*%, crossprod() and tcrossprod().
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "bridge/classes.h"
#include "graph/array.h"

namespace gpur {

// An operand of a matrix multiplication. `inner_size` is the contracted dimension k, and
// `outer_size` is m or n, the extent of the axis `outer_axis` of `x`.
struct MatmulOperand {
  // A sparse matrix has its dim and dimnames in slots, which must have been checked.
  MatmulOperand(SEXP operand, int axis);

  bool is_matrix() const { return dim != R_NilValue; }

  // The two orientations of a vector.
  void set_unit_outer_size() { outer_size = 1, inner_size = length; }
  void set_unit_inner_size() { outer_size = length, inner_size = 1; }

  // A vector that conforms in neither orientation stays 0 x 0, as in base R.
  void conform_to(const MatmulOperand& matrix, bool allows_unit_inner_size);

  // The shape of `x` as a matrix, before any transpose.
  Shape get_shape() const {
    return outer_axis == 0 ? Shape{outer_size, inner_size} : Shape{inner_size, outer_size};
  }

  std::string format_shape() const;

  SEXP x, dim, dimnames;
  int outer_axis;
  Size length, outer_size = 0, inner_size = 0;
};

// The two operands of `operation`. Throws error_code::shape unless they conform.
std::pair<MatmulOperand, MatmulOperand> resolve_matmul_shapes(std::string_view operation, SEXP x,
                                                              SEXP y);

// Their `product` as a gpuR matrix, or as a base R matrix if it is 1 x 1.
SEXP make_matmul_result(const Array& product, const MatmulOperand& left, const MatmulOperand& right,
                        ClassFamily family);

}  // namespace gpur
