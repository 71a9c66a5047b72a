#include "exec/in_core_matmul.h"

#include "array/typed_kernel.h"
#include "blas/gemm/gemm.h"
#include "exec/cost_model.h"
#include "graph/cast.h"
#include "graph/traversal.h"
#include "primitives/copy.h"

namespace gpur {
namespace {

// crossprod(w * x), crossprod(x, w * x) and their like, without materializing w * x.
std::optional<MatrixRef> try_fusing_weights(const GemmOperands& operands,
                                            MatrixEvaluator evaluate) {
  const auto& [left, right] = operands;
  const bool is_same_node = left.array.node() == right.array.node();
  if (left.array.type() != right.array.type() || (is_same_node && !is_symmetric(operands))) {
    return std::nullopt;
  }
  std::optional<ScaledOperand> scaled = match_scaled_operand(right);
  const bool scales_right = scaled.has_value(), scales_left = is_same_node || !scales_right;
  if (!scaled) scaled = match_scaled_operand(left);
  if (!scaled) return std::nullopt;
  // This counts as a read, so a second product materializes the operand.
  (scales_right ? right : left).array.node()->record_consumer(external_consumer_id);
  const MatrixRef weights = evaluate(scaled->weights.reshape(scaled->weights.length()));
  const MatrixRef a = evaluate_operand(scales_left ? scaled->unscaled : left, evaluate);
  const MatrixRef b = evaluate_operand(scales_right ? scaled->unscaled : right, evaluate);
  const OperandSet one_side = scales_right ? OperandSet::right : OperandSet::left;
  return try_weighted_matmul(a, b.transposed(), weights,
                             is_same_node ? OperandSet::both : one_side);
}

// R's complex multiplication recovers an infinity where a term of c = a b is NaN in both parts.
void recover_infinities(const MatrixRef& a, const MatrixRef& b, const MatrixRef& c) {
  if (c.length() == 0 || a.cols == 0) return;
  const Size local_size = get_default_local_size(c.device());
  get_typed_kernel(c.device(), c.type, {"real", "arithmetic", "recover_infinities"},
                   "recover_infinities")
      .launch(ceil_div(c.length(), local_size), local_size,
              pack_arguments(c.rows, c.cols, a.cols, a, b, c));
}

}  // namespace

MatrixRef convert_matrix(const MatrixRef& x, DType type, MatrixEvaluator evaluate) {
  if (x.type == type) return x;
  if (!x.is_contiguous() && x.transposed().is_contiguous()) {
    return convert_matrix(x.transposed(), type, evaluate).transposed();
  }
  return evaluate(cast(to_array(x), type));
}

std::pair<MatrixRef, MatrixRef> evaluate_converted_operands(const GemmOperands& operands,
                                                            DType type, MatrixEvaluator evaluate) {
  const MatrixRef left = evaluate_operand(operands.left, evaluate);
  const MatrixRef right = evaluate_operand(operands.right, evaluate).transposed();
  const MatrixRef a = convert_matrix(left, type, evaluate);
  return {a, are_transposes(left, right) ? a.transposed() : convert_matrix(right, type, evaluate)};
}

MatrixRef compute_matmul(const GemmOperands& operands, DType type, MatrixEvaluator evaluate) {
  if (const std::optional<MatrixRef> result = try_fusing_weights(operands, evaluate))
    return *result;
  const auto [a, b] = evaluate_converted_operands(operands, type, evaluate);
  // A forced fusion must find the bits of the tiled kernel.
  if (get_fusion_mode() != FusionMode::always) {
    if (const std::optional<MatrixRef> result = try_small_matmul(a, b)) return *result;
  }
  MatrixRef result = matmul(a, b);
  if (is_complex(type)) recover_infinities(a, b, result);
  return result;
}

}  // namespace gpur
