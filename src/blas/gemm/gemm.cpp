#include "blas/gemm/gemm.h"

#include <algorithm>
#include <cstdlib>

#include "blas/gemm/fused_gemm.h"
#include "blas/gemm/problem.h"
#include "blas/int8/int8_dispatch.h"
#include "runtime/error.h"

namespace gpur {
namespace {

using namespace blas;

FillMode to_fill_mode(Triangle triangle) {
  return triangle == Triangle::lower ? FillMode::lower : FillMode::upper;
}

bool is_row_major(const MatrixRef& x) { return std::abs(x.row_stride) > std::abs(x.col_stride); }

void check_operands(const GemmProblem& problem) {
  const MatrixRef &a = problem.a, &b = problem.b, &c = problem.c;
  if (a.rows != c.rows || b.rows != c.cols || a.cols != b.cols ||
      (problem.fill_mode != FillMode::full && c.rows != c.cols)) {
    fail(error_code::internal, "a product of ", a.rows, " x ", a.cols, " and ", b.cols, " x ",
         b.rows, " cannot be stored in a result of ", c.rows, " x ", c.cols);
  }
  if (!is_floating(c.type) || a.type != c.type || b.type != c.type) {
    fail(error_code::internal, "a product of ", get_dtype_name(a.type), " and ",
         get_dtype_name(b.type), " cannot have a result of type ", get_dtype_name(c.type));
  }
}

// Selects the algorithm. Every kernel requires a `c` that is column-major and not conjugated.
void dispatch_gemm(GemmProblem problem) {
  check_operands(problem);
  MatrixRef& c = problem.c;
  if (c.length() == 0) return;
  if (c.conjugated) {
    problem.alpha = std::conj(problem.alpha);
    problem.beta = std::conj(problem.beta);
    for (MatrixRef* x : {&problem.a, &problem.b, &c}) x->conjugated = !x->conjugated;
  }
  if (c.cols > 1 && (c.rows == 1 || is_row_major(c))) problem = problem.transposed();

  if (problem.k() == 0 || problem.alpha == 0.0) {
    if (problem.beta != 1.0) scale_output(problem);
  } else if (c.cols == 1) {
    run_gemv(problem);
  } else if (const Size k_done = try_int8_gemm(problem); k_done < problem.k()) {
    run_tiled_gemm(k_done == 0 ? problem : problem.k_range(k_done, problem.k() - k_done));
  }
}

// A GPU takes longer to launch such a product than to compute it.
bool is_launch_bound(const MatrixRef& c, Size k, Size max_work) {
  return !c.device().is_cpu() && c.length() <= max_work / std::max<Size>(k, 1);
}

// For a symmetric product. A real sum's terms commute exactly, so where the other triangle is cheap
// it is computed too, and not mirrored.
FillMode choose_symmetric_fill_mode(const MatrixRef& c, Size k) {
  constexpr Size max_recomputed_k = 32, max_work = Size{1} << 26;
  const bool is_cheap = k <= max_recomputed_k || c.rows == 1 || is_launch_bound(c, k, max_work);
  return is_cheap && !is_complex(c.type) ? FillMode::full : FillMode::lower;
}

// Calls `run`. If it computes one triangle, the product is symmetric, and the other is mirrored.
template <class Run>
void run_and_mirror(const Run& run, const GemmProblem& problem) {
  run(problem);
  if (problem.fill_mode == FillMode::full) return;
  mirror_triangle(
      problem.fill_mode == FillMode::lower ? Triangle::lower : Triangle::upper, problem.c,
      problem.a.conjugated == problem.b.conjugated ? Symmetry::symmetric : Symmetry::hermitian);
}

}  // namespace

void gemm(Scalar alpha, const MatrixRef& a, const MatrixRef& b, Scalar beta, const MatrixRef& c) {
  dispatch_gemm({alpha, a, b.transposed(), beta, c, FillMode::full});
}

void gemm_triangle(Triangle triangle, Scalar alpha, const MatrixRef& a, const MatrixRef& b,
                   Scalar beta, const MatrixRef& c) {
  dispatch_gemm({alpha, a, b.transposed(), beta, c, to_fill_mode(triangle)});
}

double estimate_gemm_cycles(const MatrixRef& prototype, DType type, Size m, Size n, Size k) {
  // The offsets differ, so that the operands do not count as identical.
  const auto describe = [&](Size rows, Size cols, Size offset) {
    return MatrixRef{prototype.buffer, type, rows, cols, offset, 1, rows};
  };
  const GemmProblem problem{1, describe(m, k, 0), describe(n, k, 1), 1, describe(m, n, 0)};
  return estimate_native_gemm(problem).cycles - estimate_int8_saving(problem);
}

void mirror_triangle(Triangle source, const MatrixRef& c, Symmetry symmetry) {
  constexpr Size tile_size = 32;
  if (c.length() == 0) return;
  const bool transposes = is_row_major(c);
  const Size local_size = get_default_local_size(c.device()),
             tile_count = ceil_div(c.rows, tile_size);
  get_typed_kernel(c.device(), c.type, {"blas_common", "mirror"}, "mirror",
                   {{"LOCAL_SIZE", local_size}, {"TILE_SIZE", tile_size}})
      .launch(
          {tile_count, tile_count}, local_size,
          pack_arguments(c.rows, transposes ? -to_fill_mode(source) : int{to_fill_mode(source)},
                         int{symmetry == Symmetry::hermitian}, transposes ? c.transposed() : c));
}

void matmul_into(const MatrixRef& a, const MatrixRef& b, const MatrixRef& c) {
  const FillMode fill_mode =
      are_transposes(a, b) ? choose_symmetric_fill_mode(c, a.cols) : FillMode::full;
  run_and_mirror(dispatch_gemm, {1, a, b.transposed(), 0, c, fill_mode});
}

MatrixRef matmul(const MatrixRef& a, const MatrixRef& b) {
  MatrixRef c = MatrixRef::allocate(a.device(), a.type, a.rows, b.cols);
  matmul_into(a, b, c);
  return c;
}

// Floats stay with the tiled kernel, which may sum them in double.
std::optional<MatrixRef> try_small_matmul(const MatrixRef& a, const MatrixRef& b) {
  constexpr Size max_work = Size{1} << 20, max_cols = 4096;
  GemmProblem problem{1, a, b.transposed(), 0, a.reshaped(a.rows, b.cols)};
  if (a.type != DType::float64 || std::min(a.rows, b.cols) < 2 || a.cols == 0 ||
      b.cols > max_cols || !is_launch_bound(problem.c, a.cols, max_work) ||
      is_int8_candidate(problem)) {
    return std::nullopt;
  }
  problem.c = MatrixRef::allocate(a.device(), a.type, a.rows, b.cols);
  run_gemv(problem);
  return problem.c;
}

std::optional<MatrixRef> try_weighted_matmul(const MatrixRef& a, const MatrixRef& b,
                                             const MatrixRef& weights, OperandSet weighted) {
  // Each tile applies the weights again, and the kernel is one more variant to build.
  constexpr Size max_weighted_size = 512, min_weighted_length = Size{1} << 20;
  const Size weighted_size = weighted == OperandSet::left ? a.rows : b.cols;
  const Size other_size = weighted == OperandSet::left ? b.cols : a.rows;
  if (other_size < 2 || weighted_size < other_size || weighted_size > max_weighted_size ||
      weighted_size * a.cols < min_weighted_length) {
    return std::nullopt;
  }
  const MatrixRef c = MatrixRef::allocate(a.device(), a.type, a.rows, b.cols);
  const FillMode fill_mode = weighted == OperandSet::both ? FillMode::lower : FillMode::full;
  const GemmProblem problem{1, a, b.transposed(), 0, c, fill_mode, nullptr, weights, weighted};
  if (is_int8_candidate(problem)) return std::nullopt;
  run_and_mirror(run_tiled_gemm, problem);
  return c;
}

bool try_matmul_with_prologue(const FusedInput& input, bool is_transposed,
                              const std::optional<MatrixRef>& b, bool fuses_left,
                              const MatrixRef& c) {
  const Size outer_size = fuses_left ? c.rows : c.cols, k = input.length() / outer_size;
  const MatrixRef a{
      nullptr, c.type, outer_size, k, 0, is_transposed ? k : 1, is_transposed ? 1 : outer_size};
  const MatrixRef other = b ? b->transposed() : a;
  GemmProblem problem{1,
                      fuses_left ? a : other,
                      fuses_left ? other : a,
                      0,
                      c,
                      b ? FillMode::full : choose_symmetric_fill_mode(c, k)};
  problem.fused_input = &input;
  problem.fused_operands = !b           ? OperandSet::both
                           : fuses_left ? OperandSet::left
                                        : OperandSet::right;
  if (is_int8_candidate(problem) || needs_several_launches(problem)) return false;
  run_and_mirror(run_tiled_gemm, problem);
  return true;
}

MatrixRef compute_centered_crossprod(const MatrixRef& x, const MatrixRef& centers) {
  MatrixRef result = MatrixRef::allocate(x.device(), x.type, x.cols, x.cols + 1);
  const MatrixRef c = result.col_range(0, x.cols), operand = x.transposed();
  // The column sums lie in the upper triangle too, so the split-K reduction includes them.
  run_and_mirror(run_tiled_gemm, {1, operand, operand, 0, c, FillMode::upper, centers.buffer});
  return result;
}

}  // namespace gpur
