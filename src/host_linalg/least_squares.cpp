#include "host_linalg/least_squares.h"

// Only this module and only vector operations: Eigen's decompositions and matrix products take
// several times as long to compile, and none has limited pivoting.
#include <Eigen/Core>
#include <algorithm>
#include <complex>
#include <numeric>

#include "runtime/error.h"
#include "runtime/host_callbacks.h"

namespace gpur {
namespace {

template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
template <class T>
using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;

// A copy, since Eigen's order of summation depends on the alignment of the data.
template <class T>
Matrix<T> to_eigen(const HostMatrix<T>& x) {
  return Eigen::Map<const Matrix<T>>(x.values.data(), x.rows, x.cols);
}

template <class T>
HostMatrix<T> to_host_matrix(const Matrix<T>& x) {
  return {x.rows(), x.cols(), std::vector<T>(x.data(), x.data() + x.size())};
}

// The elements of column `col` from row `start` to its last non-zero one; at least one.
template <class T>
Vector<T> get_column_tail(const Matrix<T>& x, Size col, Size start) {
  Size end = x.rows();
  while (end > start + 1 && x(end - 1, col) == T(0)) --end;
  return x.col(col).segment(start, end - start);
}

// The Householder reflector I - v v^H / v[0], which maps `column` to `diagonal` times e_1.
template <class T>
struct HostReflector {
  HostReflector(const Vector<T>& column, double norm)
      : diagonal(column[0] == T(0) ? T(-norm) : column[0] / std::abs(column[0]) * -norm),
        v(column / norm * (T(-norm) / diagonal)) {
    v[0] = 1 + std::abs(v[0]);
  }

  void apply(Matrix<T>& x, Size col, Size start) const {
    auto target = x.col(col).segment(start, v.size());
    const T weight = v.dot(target) / v[0];
    target -= weight * v;
  }

  T diagonal;
  Vector<T> v;
};

template <class T>
Matrix<T> get_leading_triangle(const HostQr<T>& qr) {
  Matrix<T> triangle = to_eigen(qr.r).topLeftCorner(qr.rank, qr.rank);
  for (Size k = 0; k < qr.rank; ++k) {
    if (triangle(k, k) != T(0)) continue;
    fail(error_code::numerical, "singular matrix in 'backsolve'. First zero in diagonal [", k + 1,
         "]");
  }
  return triangle;
}

// Writes the `rank` elements of `solution` to column `col`, in the original order of x's columns.
template <class T>
void scatter_solution(const HostQr<T>& qr, const Vector<T>& solution, Matrix<T>& result, Size col) {
  for (Size k = 0; k < qr.rank; ++k) result(qr.pivot[k], col) = solution[k];
}

double round_to_single(double x) { return static_cast<float>(x); }
std::complex<double> round_to_single(std::complex<double> x) {
  return {round_to_single(x.real()), round_to_single(x.imag())};
}

}  // namespace

template <class T>
HostQr<T> factorize_on_host(const HostMatrix<T>& x, const HostMatrix<T>& y, double tol) {
  Matrix<T> a = to_eigen(x), b = to_eigen(y);
  const Size step_count = std::min(x.rows, x.cols);
  std::vector<int> pivot(x.cols);
  std::iota(pivot.begin(), pivot.end(), 0);
  std::vector<double> thresholds(x.cols);
  for (Size col = 0; col < x.cols && step_count > 0; ++col) {
    const double norm = get_column_tail(a, col, 0).stableNorm();
    thresholds[col] = tol * (norm == 0 ? 1 : norm);
  }

  Size accepted_count = x.cols;
  for (Size step = 0; step < step_count;) {
    const Vector<T> column = get_column_tail(a, pivot[step], step);
    const double norm = column.stableNorm();
    if (step < accepted_count && norm < thresholds[pivot[step]]) {
      std::rotate(pivot.begin() + step, pivot.begin() + step + 1, pivot.end());
      --accepted_count;
      continue;
    }
    if (column.size() > 1) {
      get_host_callbacks().check_interrupt();
      const HostReflector<T> reflector(column, norm);
      for (Size k = step + 1; k < x.cols; ++k) reflector.apply(a, pivot[k], step);
      for (Size col = 0; col < y.cols; ++col) reflector.apply(b, col, step);
      a.col(pivot[step]).segment(step, column.size()).setZero();
      a(step, pivot[step]) = reflector.diagonal;
    }
    ++step;
  }

  Matrix<T> r(step_count, x.cols);
  for (Size k = 0; k < x.cols; ++k) r.col(k) = a.col(pivot[k]).head(step_count);
  return {to_host_matrix(r), to_host_matrix<T>(b.topRows(step_count)), std::move(pivot),
          std::min(accepted_count, x.rows)};
}

template <class T>
HostMatrix<T> solve_coefficients(const HostQr<T>& qr, DType type) {
  const Matrix<T> r = get_leading_triangle(qr), effects = to_eigen(qr.effects);
  Matrix<T> result = Matrix<T>::Zero(qr.r.cols, effects.cols());
  for (Size col = 0; col < result.cols() && qr.rank > 0; ++col) {
    Vector<T> solution = effects.col(col).head(qr.rank);
    r.template triangularView<Eigen::Upper>().solveInPlace(solution);
    if (is_single(type)) solution = solution.unaryExpr([](T x) { return round_to_single(x); });
    scatter_solution(qr, solution, result, col);
  }
  return to_host_matrix(result);
}

HostMatrix<double> solve_normal_equations(const HostQr<double>& qr, const HostMatrix<double>& rhs) {
  const Matrix<double> r = get_leading_triangle(qr), b = to_eigen(rhs);
  Matrix<double> result = Matrix<double>::Zero(b.rows(), b.cols());
  Vector<double> solution(qr.rank);
  for (Size col = 0; col < b.cols() && qr.rank > 0; ++col) {
    for (Size k = 0; k < qr.rank; ++k) solution[k] = b(qr.pivot[k], col);
    r.transpose().triangularView<Eigen::Lower>().solveInPlace(solution);
    r.triangularView<Eigen::Upper>().solveInPlace(solution);
    scatter_solution(qr, solution, result, col);
  }
  return to_host_matrix(result);
}

template HostQr<double> factorize_on_host(const HostMatrix<double>&, const HostMatrix<double>&,
                                          double);
template HostQr<Scalar> factorize_on_host(const HostMatrix<Scalar>&, const HostMatrix<Scalar>&,
                                          double);
template HostMatrix<double> solve_coefficients(const HostQr<double>&, DType);
template HostMatrix<Scalar> solve_coefficients(const HostQr<Scalar>&, DType);

}  // namespace gpur
