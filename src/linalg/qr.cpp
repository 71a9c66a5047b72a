#include "linalg/qr.h"

#include "blas/work_group.h"
#include "primitives/copy.h"

namespace gpur {
namespace {

// Unblocked Householder QR needs a launch for each column, with a work-group for each column to its
// right. It is faster for a few short columns, and ends the recursion at one.
bool prefers_unblocked(const MatrixRef& a) {
  const bool is_cpu = a.device().is_cpu();
  return a.cols == 1 || (a.cols <= (is_cpu ? 16 : 32) && a.rows <= 8192);
}

void factorize_unblocked(const MatrixRef& a, const MatrixRef& tau) {
  for (Size j = 0; j < a.cols; ++j) {
    launch_work_groups(a, "householder", "householder_step", j == 0 ? 1 : a.cols - j,
                       pack_arguments(a.rows, j, a, tau));
  }
}

void factorize_panel(const MatrixRef& a, const MatrixRef& tau);

// Factors as many columns as tau has rows, `width` at a time, and updates the trailing columns.
void factorize_blocked(const MatrixRef& a, const MatrixRef& tau, Size width) {
  for (Size first = 0; first < tau.rows; first += width) {
    const Size count = std::min(width, tau.rows - first), next = first + count;
    const MatrixRef rows = a.row_range(first, a.rows - first);
    const Reflectors panel{rows.col_range(first, count), tau.row_range(first, count)};
    factorize_panel(panel.v, panel.tau);
    apply_left(panel.adjoint(), rows.col_range(next, a.cols - next));
  }
}

// Half of an ill-conditioned panel is better conditioned, and so is the other half once the first
// has been projected out of it.
void factorize_panel(const MatrixRef& a, const MatrixRef& tau) {
  if (prefers_unblocked(a)) {
    factorize_unblocked(a, tau);
  } else if (const auto qr = try_cholesky_qr(a)) {
    reconstruct_reflectors(*qr, a, tau);
  } else {
    factorize_blocked(a, tau, ceil_div(a.cols, 2));
  }
}

}  // namespace

Reflectors householder_qr(const MatrixRef& a) {
  const Size count = std::min(a.rows, a.cols);
  MatrixRef stored = a, tau = MatrixRef::allocate(a.device(), a.type, count);
  stored.conjugated = false;
  factorize_blocked(stored, tau, a.device().is_cpu() ? 64 : 256);
  tau.conjugated = a.conjugated;
  return {a.col_range(0, count), a.conjugated ? clone(tau) : tau};
}

ThinQr::ThinQr(const MatrixRef& a) {
  if (a.length() > 0 && !prefers_unblocked(a)) cholesky_qr_ = try_cholesky_qr(a);
  if (cholesky_qr_) {
    r_ = cholesky_qr_->r;
    return;
  }
  reflectors_ = householder_qr(clone(a));
  r_ = clone(reflectors_.v.row_range(0, a.cols));
  zero_outside_triangle(Triangle::upper, r_);
}

MatrixRef ThinQr::apply_q(const MatrixRef& c) const {
  const MatrixRef& basis = cholesky_qr_ ? cholesky_qr_->basis : reflectors_.v;
  const MatrixRef result = MatrixRef::allocate(c.device(), c.type, basis.rows, c.cols);
  if (cholesky_qr_) {
    const MatrixRef corrected = clone(c);
    solve_left(cholesky_qr_->correction, corrected);
    gemm(1, basis, corrected, 0, result);
  } else {
    copy(c, result.row_range(0, c.rows));
    fill(result.row_range(c.rows, basis.rows - c.rows), 0);
    apply_left(reflectors_, result);
  }
  return result;
}

MatrixRef ThinQr::apply_q_adjoint(const MatrixRef& c) const {
  if (cholesky_qr_) {
    const MatrixRef result = matmul(cholesky_qr_->basis.adjoint(), c);
    solve_left(cholesky_qr_->correction.adjoint(), result);
    return result;
  }
  const MatrixRef product = clone(c);
  apply_left(reflectors_.adjoint(), product);
  return clone(product.row_range(0, r_.rows));
}

}  // namespace gpur
