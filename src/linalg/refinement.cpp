#include "linalg/refinement.h"

#include "blas/gemm/gemm.h"
#include "blas/work_group.h"

namespace gpur {
namespace {

// Each column costs a pass over the matrix.
bool uses_compensated_sums(const MatrixRef& b) { return b.cols <= 8 && !is_complex(b.type); }

}  // namespace

void subtract_matmul_compensated(const MatrixRef& a, const MatrixRef& x, const MatrixRef& b) {
  if (!uses_compensated_sums(b)) return gemm(-1, a, x, 1, b);
  const Size local_size = get_work_group_size(a.device()),
             rows_per_group = local_size == 1 ? 64 : local_size;
  launch_work_groups(a, "refinement", "subtract_matmul_compensated",
                     ceil_div(a.rows, rows_per_group) * b.cols,
                     pack_arguments(a.rows, a.cols, b.cols, a, x, b));
}

MatrixRef compute_crossprod_partial_sums(const MatrixRef& a, const MatrixRef& b) {
  const Size count = a.cols * b.cols;
  if (!uses_compensated_sums(b)) return matmul(a.adjoint(), b).reshaped(1, count);
  const Size target_group_count = 32 * Size{a.device().info().compute_units};
  const Size chunk_rows = round_up(ceil_div(a.rows, ceil_div(target_group_count, count)), 8192);
  const Size chunk_count = ceil_div(a.rows, chunk_rows);
  MatrixRef partial_sums = MatrixRef::allocate(a.device(), a.type, 2 * chunk_count, count);
  launch_work_groups(a, "refinement", "compute_crossprod_partial_sums", chunk_count * count,
                     pack_arguments(a.rows, a.cols, chunk_rows, a, b, partial_sums));
  return partial_sums;
}

}  // namespace gpur
