// Triangular solves, by substitution in small diagonal blocks and GEMM updates. No block is
// inverted, so the residual is small however ill-conditioned the triangle.
#pragma once

#include <cstdint>

#include "blas/gemm/gemm.h"

namespace gpur {

// `unit`: the stored diagonal is not read, and is taken to be 1.
enum class Diagonal : std::uint8_t { non_unit, unit };

// One triangle of a square matrix. The other is never read.
struct TriangularRef {
  MatrixRef matrix;
  Triangle triangle;
  Diagonal diagonal = Diagonal::non_unit;

  Size size() const { return matrix.rows; }
  Triangle opposite_triangle() const {
    return triangle == Triangle::lower ? Triangle::upper : Triangle::lower;
  }
  TriangularRef transposed() const { return {matrix.transposed(), opposite_triangle(), diagonal}; }
  TriangularRef adjoint() const { return {matrix.adjoint(), opposite_triangle(), diagonal}; }
  TriangularRef block(Size first, Size count) const {
    return {matrix.block(first, first, count, count), triangle, diagonal};
  }
};

// b = t^-1 b. The matrices may have any strides, and must not overlap.
void solve_left(const TriangularRef& t, const MatrixRef& b);

// b = b t^-1
inline void solve_right(const TriangularRef& t, const MatrixRef& b) {
  solve_left(t.transposed(), b.transposed());
}

// The inverse of `t` as a new matrix, with zeros in the other triangle.
MatrixRef invert(const TriangularRef& t);

// Zeroes the elements of the rectangular matrix `a` that lie outside `triangle`.
void zero_outside_triangle(Triangle triangle, const MatrixRef& a);

enum class DiagonalCheck : std::uint8_t { zero, nan };

// The 1-based index of the first such diagonal element, or 0 for none. Waits for the device.
Size find_first_on_diagonal(DiagonalCheck check, const MatrixRef& a);

// Where a recursion splits `count` > `leaf`: near the middle, at a multiple of `leaf`.
constexpr Size get_split_point(Size count, Size leaf) { return round_up(count / 2, leaf); }

}  // namespace gpur
