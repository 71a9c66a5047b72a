#include "exec/in_core.h"

#include <algorithm>

#include "exec/fused_matmul.h"
#include "exec/in_core_matmul.h"
#include "exec/spill.h"
#include "exec/undo_log.h"
#include "graph/indexing.h"
#include "primitives/copy.h"
#include "primitives/reduce.h"

namespace gpur {
namespace {

void run_in_core(Plan plan) {
  for (Step& step : plan) {
    run_in_core(std::move(step.prerequisites));
    launch_in_core(step);
  }
}

void reload(const Array& array, SpillPolicy policy) {
  Node& node = *array.node();
  if (node.get_storage<storage::InUndoLog>() != nullptr) restore_from_undo_log(node);
  if (array.is_on_host() && !policy.may_spill_result) reload_to_device(node);
}

MatrixRef compute_map(const Array& array) {
  if (const IndexMap* const map = find_transposing_map(array)) {
    return clone(evaluate_matrix_in_core(array.reshape({map->rows, array.length() / map->rows})));
  }
  // Allocated first, so that an impossible size fails before any input is uploaded.
  MatrixRef result = MatrixRef::allocate(array.device(), array.type(), array.length());
  if (result.length() > 0) bind_fused_input({array}, Access::store).store(result);
  return result;
}

// A grid takes a program for each axis. It saves a division for each broadcast and subscript, and
// lets the kernel keep a row of an inner product's factors in registers.
KernelContext choose_reduction_context(const std::vector<Array>& inputs) {
  constexpr Size min_length = Size{1} << 20;
  const Size rows = inputs[0].rows();
  if (rows == 1 || inputs[0].cols() == 1) return {};
  const bool is_large = inputs[0].length() >= min_length;
  for (const FusedNode& fused : list_fused_nodes(inputs)) {
    const Node& node = *fused.array->node();
    const auto* const op = node.get_op<op::Reindex>();
    if (node.get_op<op::InnerProduct>() != nullptr ||
        (is_large && op != nullptr && !op->map.is_linear() && op->map.rows == rows)) {
      return {rows};
    }
  }
  return {};
}

MatrixRef compute_reduce(const op::Reduce& op, const Array& input) {
  const std::vector<Array> inputs{input};
  return launch_reduce(op, input.shape(),
                       bind_fused_input(inputs, Access::read, choose_reduction_context(inputs)));
}

// The operation and the inputs are copied, since a finalizer may materialize the node meanwhile.
MatrixRef compute_node(const Array& array) {
  const Node& node = *array.node();
  if (const auto* const op = node.get_op<op::Reduce>()) {
    const op::Reduce reduce = *op;
    return compute_reduce(reduce, Array(node.inputs[0]));
  }
  if (node.get_op<op::Matmul>() != nullptr) {
    return compute_matmul(get_gemm_operands(node), node.type, evaluate_matrix_in_core);
  }
  return compute_map(array);
}

}  // namespace

void launch_in_core(const Step& step) {
  const Array& output = step.output;
  if (!output.is_pending()) return reload(output, step.policy);
  std::optional<MatrixRef> result =
      try_fused_matmul(step, evaluate_matrix_in_core, bind_fused_input);
  if (!result && output.is_pending()) result = compute_node(output);
  if (result && output.is_pending()) output.node()->set_storage(storage::OnDevice{result->buffer});
}

FusedInput bind_fused_input(const std::vector<Array>& arrays, Access access,
                            KernelContext context) {
  const auto is_missing = [&](const FusedNode& node) {
    return node.source != nullptr && !node.source->is_on_device() &&
           node.source->node().get() != context.supplied;
  };
  std::vector<MatrixRef> pinned;  // so that loading one array does not spill an earlier one again
  for (;;) {
    const std::vector<FusedNode> nodes = list_fused_nodes(arrays);
    const auto missing = std::find_if(nodes.begin(), nodes.end(), is_missing);
    if (missing != nodes.end()) {
      pinned.push_back(evaluate_in_core(Array(*missing->source)));
      continue;
    }
    for (const FusedNode& node : nodes) {
      if (access != Access::peek) node.array->node()->record_consumer(node.consumer_id);
    }
    return {arrays, nodes, context};
  }
}

MatrixRef get_matrix_ref(const Array& array) {
  const Array& source = get_matrix_source(array);
  MatrixRef matrix = source.node()->get_column().reshaped(array.rows(), array.cols());
  if (&source == &array) return matrix;
  const IndexMap& map = array.node()->get_op<op::Reindex>()->map;
  matrix.offset = map.offset;
  matrix.row_stride = map.row_stride;
  matrix.col_stride = map.col_stride;
  return matrix;
}

MatrixRef evaluate_in_core(const Array& array) {
  run_in_core(plan_evaluation(array, device_only));
  return array.node()->get_column();
}

MatrixRef evaluate_matrix_in_core(const Array& array) {
  evaluate_in_core(Array(get_matrix_source(array)));
  return get_matrix_ref(array);
}

FusedInput fuse_in_core(const std::vector<Array>& arrays, Access access) {
  run_in_core(plan_fusion(arrays, access));
  return bind_fused_input(arrays, access);
}

FusedInput fuse_for_reduction(const std::vector<Array>& inputs) {
  run_in_core(plan_fusion(inputs, Access::read));
  return bind_fused_input(inputs, Access::read, choose_reduction_context(inputs));
}

MatrixRef reduce_in_core(const op::Reduce& op, const Array& input) {
  return launch_reduce(op, input.shape(), fuse_for_reduction({input}));
}

}  // namespace gpur
