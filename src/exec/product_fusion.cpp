#include "exec/product_fusion.h"

#include <algorithm>

#include "blas/gemm/fused_gemm.h"
#include "exec/cost_model.h"
#include "exec/memory_budget.h"
#include "graph/indexing.h"
#include "graph/traversal.h"

namespace gpur {
namespace {

// Each fused product is one more program to build, and below this length saves under 20 us.
constexpr Size min_deferred_length = Size{1} << 22;

// A fused operand replaces the program that would store it, and so adds no build.
constexpr Size min_fused_operand_length = Size{1} << 16;

// A CPU has too few registers to hold a tile of whole rows.
bool allows_gemv_pair(const Node& node, const MatrixVectorProduct& product) {
  const Array& x = product.matrix;
  return !product.is_transposed && !x.is_pending() && x.type() == node.type &&
         product.vector.type() == node.type && x.cols() <= get_max_gemv_pair_cols(node.device) &&
         justifies_fusion(node.device.is_cpu() ? 1 : x.length(), min_deferred_length);
}

std::optional<OperandFusion> match_one_side(const Node& node, const GemmOperands& operands,
                                            bool fuses_left) {
  OperandFusion fusion{Fusion::thin_product,
                       unwrap_transpose(fuses_left ? operands.left : operands.right),
                       fuses_left ? operands.right : operands.left, fuses_left};
  const Array& array = fusion.fused.array;
  const bool is_lazy = array.is_pending() && is_fusible(*array.node());
  // Storing an operand in the epilogue of a product that it reads takes no more traffic, and keeps
  // it.
  if (!(is_lazy || array.type() != node.type) || find_transposing_map(array) != nullptr ||
      !justifies_fusion(array.length(), min_fused_operand_length) ||
      has_fused_op<op::Matmul>(array)) {
    return std::nullopt;
  }
  const Size other_size = fusion.other.outer_size();
  const bool is_square = is_symmetric(operands);
  if (!is_square && fusion.is_symmetric()) return std::nullopt;
  const bool is_thin =
      !is_square && other_size <= std::min(max_thin_cols, fusion.fused.outer_size());
  const bool can_store = !exceeds_device_capacity(node.device, array.byte_size());
  if (is_thin && (other_size <= max_thin_cols / 2 || !can_store)) return fusion;
  // The tiled kernel applies weights faster in local memory.
  if (can_store && std::min({other_size, array.rows(), array.cols()}) > 1 &&
      !match_scaled_operand(fusion.fused) && is_cheap_prologue(array, other_size)) {
    fusion.kind = Fusion::prologue;
    if (is_square) fusion.other = fusion.fused;
    return fusion;
  }
  return is_thin ? std::optional(fusion) : std::nullopt;
}

}  // namespace

bool is_deferrable_product(const Node& node) {
  if (node.get_op<op::Matmul>() == nullptr || is_complex(node.type) || node.shape.length() < 2 ||
      node.inputs[0].length() == 0) {
    return false;
  }
  if (const std::optional<MatrixVectorProduct> product = match_matrix_vector_product(node)) {
    return allows_gemv_pair(node, *product);
  }
  return justifies_fusion(node.shape.length(), min_deferred_length) && is_cheap_product(node);
}

bool allows_epilogue(const Array& array, const Array& product) {
  const Node& node = *array.node();
  const Shape& shape = product.node()->shape;
  if (shape.rows() == 1 || shape.cols() == 1) return false;
  if (is_fusible(node)) return is_cheap_epilogue(array, *product.node());
  const auto* const op = node.get_op<op::Reduce>();
  if (op == nullptr || node.inputs[0].type() != product.type() ||
      !is_cheap_epilogue(node.inputs[0], *product.node())) {
    return false;
  }
  return node.inputs[0].rows() == shape.rows() || (node.inputs[0].cols() == 1 && op->axis == 0);
}

bool is_gemv_pair(const Node& node, const Array& product) {
  const std::optional<MatrixVectorProduct> outer = match_matrix_vector_product(node),
                                           inner = match_matrix_vector_product(*product.node());
  // Another kernel would have summed the inner product in another order.
  return outer && inner && product.node()->consumer_count == 0 && outer->is_transposed &&
         outer->vector.type() == node.type && outer->matrix.node() == inner->matrix.node() &&
         outer->matrix.rows() == inner->matrix.rows() && product.type() == node.type;
}

// A kernel has one fused input, so the larger operand has priority.
std::optional<OperandFusion> match_operand_fusion(const Node& node) {
  if (node.get_op<op::Matmul>() == nullptr || is_complex(node.type) || node.shape.length() == 0) {
    return std::nullopt;
  }
  const GemmOperands operands = get_gemm_operands(node);
  const bool prefers_left = operands.left.outer_size() >= operands.right.outer_size();
  const std::optional<OperandFusion> fusion = match_one_side(node, operands, prefers_left);
  return fusion ? fusion : match_one_side(node, operands, !prefers_left);
}

}  // namespace gpur
