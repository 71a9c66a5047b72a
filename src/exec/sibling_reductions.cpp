#include "exec/sibling_reductions.h"

#include <algorithm>

#include "exec/cost_model.h"
#include "exec/in_core.h"
#include "exec/memory_budget.h"
#include "graph/traversal.h"
#include "primitives/reduce.h"

namespace gpur {

// A product has its own epilogue. A scalar function or a file may fail, which the reduction's own
// call must report.
bool is_deferrable_reduction(const Array& reduction) {
  constexpr Size min_length = Size{1} << 22;  // below which a pass saved is not worth a build
  constexpr Size max_length = Size{1} << 32;  // which one launch may take
  const auto* const op = reduction.node()->get_op<op::Reduce>();
  if (op == nullptr) return false;
  const Array& input = reduction.node()->inputs[0];
  return justifies_fusion(input.length(), min_length) &&
         allows_sum_pair(*op, input.shape(), input.type()) && input.length() <= max_length &&
         !compute_footprint({input}).requires_chunks(true) && !has_fused_op<op::Matmul>(input) &&
         !has_fused_op<op::ScalarFunction>(input) && !input.node()->is_compact;
}

bool are_siblings(const Array& first, const Array& second) {
  if (!first.is_pending() || !second.is_pending()) return false;
  const op::Reduce &first_op = *first.node()->get_op<op::Reduce>(),
                   &second_op = *second.node()->get_op<op::Reduce>();
  const Array &x = first.node()->inputs[0], &y = second.node()->inputs[0];
  if (first_op.axis != second_op.axis || first_op.na_rm != second_op.na_rm ||
      &x.device() != &y.device() || x.type() != y.type() || x.rows() != y.rows() ||
      x.cols() != y.cols() || depends_on(y, first) ||
      compute_footprint({x, y}).requires_chunks(true)) {
    return false;
  }
  const std::vector<FusedNode> nodes = list_fused_nodes(x);
  return std::any_of(nodes.begin(), nodes.end(), [&](const FusedNode& fused) {
    return fused.source != nullptr && fused.source->length() >= x.length() &&
           depends_on(y, *fused.source);
  });
}

// The operations and inputs are copied, since a finalizer may materialize a node meanwhile.
void launch_siblings(const Array& first, const Array& second) {
  const std::array<Array, 2> reductions{first, second};
  const std::array<op::Reduce, 2> ops{*first.node()->get_op<op::Reduce>(),
                                      *second.node()->get_op<op::Reduce>()};
  const std::vector<Array> inputs{first.node()->inputs[0], second.node()->inputs[0]};
  const std::array<MatrixRef, 2> results =
      launch_sum_pair(ops, inputs[0].shape(), fuse_for_reduction(inputs));
  for (std::size_t k = 0; k < reductions.size(); ++k) {
    if (reductions[k].is_pending())
      reductions[k].node()->set_storage(storage::OnDevice{results[k].buffer});
  }
}

}  // namespace gpur
