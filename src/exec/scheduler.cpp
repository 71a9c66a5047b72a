#include "exec/scheduler.h"

#include <utility>

#include "exec/chunked_matmul.h"
#include "exec/chunked_reduce.h"
#include "exec/float_range.h"
#include "exec/host_evaluation.h"
#include "exec/in_core.h"
#include "exec/inline_product.h"
#include "exec/sibling_reductions.h"
#include "graph/traversal.h"

namespace gpur {
namespace {

// Never destroyed, since the drivers may be unloaded first.
auto& deferred_reduction = *new std::optional<Array>();

std::optional<Array> take_deferred_reduction() {
  if (deferred_reduction) deferred_reduction->node()->is_deferred_reduction = false;
  return std::exchange(deferred_reduction, std::nullopt);
}

void run_plan(Plan plan);

void compute_chunked(const Array& array, ChunkWriter writer) {
  const Node& node = *array.node();
  if (const auto* const op = node.get_op<op::Reduce>()) {
    compute_chunked_reduce(*op, Array(node.inputs[0]), writer);
  } else if (node.get_op<op::Matmul>() != nullptr) {
    compute_chunked_matmul(get_gemm_operands(node), node.type, evaluate_matrix, writer);
  } else {
    compute_chunked_map(array, writer);
  }
}

Storage compute_out_of_core(const Array& array, Strategy strategy) {
  if (strategy == Strategy::pushdown) {
    const Node& node = *array.node();
    Chunk chunk(Array(node.inputs[0]), node.get_op<op::Reindex>()->map, array.length());
    return storage::OnDevice{evaluate_in_core(chunk.get()).buffer};
  }
  if (strategy == Strategy::chunked) {
    const MatrixRef result = MatrixRef::allocate(array.device(), array.type(), array.length());
    compute_chunked(array, ChunkWriter(result));
    return storage::OnDevice{result.buffer};
  }
  const auto result = std::make_shared<HostArray>(array.type(), array.length());
  compute_chunked(array, ChunkWriter(result->at(0), array.type()));
  return storage::OnHost{result};
}

void run_step(Step& step) {
  const Array& output = step.output;
  const auto attempt = [&] {
    run_plan(std::move(step.prerequisites));
    if (step.strategy == Strategy::in_core || !output.is_pending()) return launch_in_core(step);
    Storage storage = compute_out_of_core(output, step.strategy);
    if (output.is_pending()) output.node()->set_storage(std::move(storage));
  };
  std::optional<Step> retry;
  run_with_fallback(
      attempt, [&] { run_step(retry.value()); },
      [&] { return (retry = plan_retry(step)).has_value(); });
}

// Takes the plan by value, so that it holds no intermediate array longer than the graph does.
void run_plan(Plan plan) {
  for (Step& step : plan) run_step(step);
}

}  // namespace

void materialize(const Array& array, SpillPolicy policy) {
  if (array.device().is_host()) return evaluate_on_host(array);
  launch_deferred_reduction();
  check_integer_conversions(array, evaluate_matrix);
  run_plan(plan_evaluation(array, policy));
}

void submit_reduction(const Array& reduction, SpillPolicy policy) {
  if (reduction.device().is_host() || !is_deferrable_reduction(reduction))
    return materialize(reduction, policy);
  check_integer_conversions(reduction, evaluate_matrix);
  if (const std::optional<Array> sibling = deferred_reduction;
      sibling && are_siblings(*sibling, reduction)) {
    take_deferred_reduction();
    return run_with_fallback([&] { launch_siblings(*sibling, reduction); },
                             [&] {
                               materialize(*sibling, policy);
                               materialize(reduction, policy);
                             });
  }
  launch_deferred_reduction();
  reduction.node()->is_deferred_reduction = true;
  deferred_reduction = reduction;
}

void launch_deferred_reduction() {
  const std::optional<Array> reduction = take_deferred_reduction();
  if (!reduction) return;
  try {
    materialize(*reduction);
  } catch (const Error&) {
    return;  // it stays lazy, so the call that reads it reports the error
  }
}

void submit_product(const Array& product, SpillPolicy policy) {
  if (product.device().is_host()) return evaluate_on_host(product);
  launch_deferred_reduction();
  check_integer_conversions(product, evaluate_matrix);
  if (try_inline_oversized_product(product, policy)) return;
  inline_into_thin_product(product);
  run_plan(plan_product(product, policy));
}

MatrixRef evaluate(const Array& array) {
  array.device().require_opencl();
  materialize(array, device_only);
  return array.node()->get_column();
}

MatrixRef evaluate_matrix(const Array& array) {
  evaluate(Array(get_matrix_source(array)));
  return get_matrix_ref(array);
}

// An array that nothing has read is computed straight into the copy, and stays lazy itself.
MatrixRef copy_matrix(const Array& array) {
  Node& node = *array.node();
  if (!array.is_pending() || node.consumer_count > 0) {
    return clone(evaluate(array)).reshaped(array.rows(), array.cols());
  }
  const MatrixRef elements = evaluate(duplicate_node(array));
  if (find_transposing_map(array) == nullptr) node.record_consumer(external_consumer_id);
  return elements.reshaped(array.rows(), array.cols());
}

Array retain(Array array) {
  if (array.device().is_host()) return retain_on_host(std::move(array));
  check_integer_conversions(array, evaluate_matrix);
  inline_into_elementwise(array);
  run_plan(plan_retention(array));
  return array;
}

FusedInput fuse(const std::vector<Array>& arrays, Access access) {
  arrays.at(0).device().require_opencl();
  launch_deferred_reduction();
  for (const Array& array : arrays) check_integer_conversions(array, evaluate_matrix);
  run_plan(plan_fusion(arrays, access));
  return bind_fused_input(arrays, access);
}

void prepare_chunks(const Array& array) { run_plan(plan_chunking(array)); }

}  // namespace gpur
