#include "graph/matmul.h"

#include <string_view>

#include "graph/indexing.h"
#include "graph/operation.h"
#include "runtime/error.h"

namespace gpur {

Array matmul(const Array& left, const Array& right, op::Matmul transposes) {
  require_same_device(left.device(), right.device());
  const GemmOperand a{left, transposes.transpose_left}, b{right, !transposes.transpose_right};
  if (a.k() != b.k()) {
    fail(error_code::shape, "non-conformable arguments: ", a.outer_size(), " x ", a.k(), " and ",
         b.k(), " x ", b.outer_size());
  }
  DType type = promote_types(left.type(), right.type());
  if (!is_floating(type)) type = get_default_real_dtype(left.device());
  return make_node(left.device(), type, {a.outer_size(), b.outer_size()}, transposes,
                   {left, right});
}

GemmOperands get_gemm_operands(const Node& node) {
  const auto& op = std::get<op::Matmul>(node.op);
  return {{node.inputs[0], op.transpose_left}, {node.inputs[1], !op.transpose_right}};
}

GemmOperand unwrap_transpose(const GemmOperand& operand) {
  if (find_transposing_map(operand.array) == nullptr) return operand;
  const Array source = transpose(operand.array);
  return is_transpose_of(source, operand.array) ? GemmOperand{source, !operand.is_transposed}
                                                : operand;
}

bool is_symmetric(const GemmOperands& operands) {
  const auto& [left, right] = operands;
  if (left.outer_size() != right.outer_size()) return false;
  if (left.is_transposed == right.is_transposed) return left.array.node() == right.array.node();
  return is_transpose_of(left.array, right.array) || is_transpose_of(right.array, left.array);
}

std::optional<MatrixVectorProduct> match_matrix_vector_product(const Node& node) {
  if (node.get_op<op::Matmul>() == nullptr) return std::nullopt;
  auto [matrix, vector] = get_gemm_operands(node);
  if (matrix.outer_size() == 1) std::swap(matrix, vector);
  if (vector.outer_size() != 1) return std::nullopt;
  matrix = unwrap_transpose(matrix);
  return MatrixVectorProduct{matrix.array, matrix.is_transposed, vector.array};
}

std::optional<ScaledOperand> match_scaled_operand(const GemmOperand& operand) {
  const Node& node = *operand.array.node();
  const auto* const op = node.get_op<op::Elementwise>();
  if (op == nullptr || std::string_view(op->operation->name) != "*" || node.consumer_count > 0 ||
      !is_floating(node.type) || is_complex(node.type)) {
    return std::nullopt;
  }
  const Size rows = operand.array.rows();
  const IndexMap along_k =
      operand.is_transposed ? IndexMap{0, rows, 1, 0} : IndexMap{0, rows, 0, 1};
  for (const int k : {0, 1}) {
    const Node& factor = *node.inputs[1 - k].node();
    const auto* const broadcast = factor.get_op<op::Reindex>();
    if (!node.inputs[k].is_pending() && broadcast != nullptr && broadcast->map == along_k) {
      return ScaledOperand{{node.inputs[k].reshape(operand.array.shape()), operand.is_transposed},
                           factor.inputs[0]};
    }
  }
  return std::nullopt;
}

}  // namespace gpur
