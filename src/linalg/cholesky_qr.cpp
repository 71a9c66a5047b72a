#include "linalg/cholesky_qr.h"

#include <limits>

#include "array/transfer.h"
#include "blas/work_group.h"
#include "linalg/cholesky.h"
#include "primitives/copy.h"

namespace gpur {
namespace {

// A pass over this many elements costs more than the check of whether it is needed.
constexpr Size min_one_pass_length = Size{1} << 22;

MatrixRef compute_gram(const MatrixRef& a) {
  const MatrixRef gram = MatrixRef::allocate(a.device(), a.type, a.cols, a.cols);
  gemm_triangle(Triangle::lower, 1, a.adjoint(), a, 0, gram);
  return gram;
}

// Returns a flag on the device, for which has_passed() waits.
MatrixRef enqueue_orthogonality_check(const MatrixRef& gram, double max_squared_norm) {
  const MatrixRef failed = upload(gram.device(), DType::integer, std::vector<int>{0});
  launch_work_groups(
      gram, "block_elimination", "check_gram", gram.rows,
      pack_arguments(gram.rows, make_scalar_argument(max_squared_norm, to_real_dtype(gram.type)),
                     gram, failed.buffer));
  return failed;
}

bool has_passed(const MatrixRef& failed) { return download<int>(failed)[0] == 0; }

// a - s = l u, in place; see signed_lu_block.
void factorize_signed_lu(const MatrixRef& a) {
  const Size n = a.rows, leaf = get_leaf_size(a.device(), a.type);
  if (n <= leaf) {
    launch_work_groups(a, "block_elimination", "signed_lu_block", 1,
                       pack_arguments(static_cast<int>(n), a));
    return;
  }
  const Size top = get_split_point(n, leaf), bottom = n - top;
  const MatrixRef a11 = a.block(0, 0, top, top), a12 = a.block(0, top, top, bottom);
  const MatrixRef a21 = a.block(top, 0, bottom, top), a22 = a.block(top, top, bottom, bottom);
  factorize_signed_lu(a11);
  solve_left({a11, Triangle::lower, Diagonal::unit}, a12);
  solve_right({a11, Triangle::upper}, a21);
  gemm(-1, a21, a12, 1, a22);
  factorize_signed_lu(a22);
}

}  // namespace

std::optional<CholeskyQr> try_cholesky_qr(const MatrixRef& a) {
  const MatrixRef first_factor = compute_gram(a);
  const TriangularRef r1{first_factor.adjoint(), Triangle::upper};
  if (a.length() >= min_one_pass_length && a.rows >= 64 * a.cols) {
    const double max_real =
        is_single(a.type) ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
    const MatrixRef failed = enqueue_orthogonality_check(first_factor, max_real / 4);
    if (cholesky(Triangle::lower, first_factor) != 0) return std::nullopt;
    if (has_passed(failed)) return CholeskyQr{a, r1, clone(r1.matrix)};
  } else {
    cholesky_unchecked(Triangle::lower, first_factor);
  }

  // However inaccurate r1 is, a = basis r1 up to rounding, provided that no column of the basis has
  // a large norm.
  const MatrixRef basis = clone(a);
  solve_right(r1, basis);
  const MatrixRef second_factor = compute_gram(basis);
  const MatrixRef failed = enqueue_orthogonality_check(second_factor, 4);
  cholesky_unchecked(Triangle::lower, second_factor);
  const TriangularRef r2{second_factor.adjoint(), Triangle::upper};
  const MatrixRef r = matmul(r2.matrix, r1.matrix);
  if (!has_passed(failed)) return std::nullopt;
  return CholeskyQr{basis, r2, r};
}

// Householder's Q is Q s for some signs s, and then Q - s = v u is an LU factorisation that needs
// no pivoting (Ballard and others, "Reconstructing Householder vectors from tall-skinny QR").
void reconstruct_reflectors(const CholeskyQr& qr, const MatrixRef& a, const MatrixRef& tau) {
  const Size n = a.cols, below = a.rows - n;
  const MatrixRef lu = clone(qr.basis.row_range(0, n));
  solve_right(qr.correction, lu);
  factorize_signed_lu(lu);
  launch_work_groups(a, "block_elimination", "assemble_qr", get_elementwise_group_count(lu),
                     pack_arguments(n, lu, qr.r, a, tau));
  if (below == 0) return;

  // v2 = basis2 (u correction)^-1
  const MatrixRef v2 = a.row_range(n, below);
  if (qr.basis.buffer != a.buffer) copy(qr.basis.row_range(n, below), v2);
  zero_outside_triangle(Triangle::upper, lu);
  solve_right({matmul(lu, qr.correction.matrix), Triangle::upper}, v2);
}

}  // namespace gpur
