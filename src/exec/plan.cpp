#include "exec/plan.h"

#include <algorithm>
#include <tuple>

#include "exec/cost_model.h"
#include "exec/fusion_limits.h"
#include "exec/memory_budget.h"
#include "exec/product_fusion.h"
#include "graph/ops.h"
#include "graph/traversal.h"

namespace gpur {
namespace {

// What is about to happen to the lazy graph under a root.
enum class Use : std::uint8_t { retention, kernel, chunks };

bool is_small_slice(const Array& array) {
  const Node& node = *array.node();
  return has_indexed_source(node) && array.length() < node.inputs[0].length() / 2;
}

// Whether a kernel has yet to check the elements of the lazy `array` for warnings.
bool has_unchecked_warnings(const Array& array) {
  const std::vector<FusedNode> nodes = list_fused_nodes(array);
  return std::any_of(nodes.begin(), nodes.end(), [](const FusedNode& fused) {
    return fused.array->node()->warning_source && fused.array->node()->consumer_count == 0;
  });
}

// Whether `array` is a small slice of a lazy array that should not be materialized for it, being
// too large for the device or far longer than the slice.
bool allows_pushdown(const Array& array) {
  constexpr Size min_source_length = Size{1} << 24, min_length_ratio = 64;
  if (array.node()->get_op<op::Reindex>() == nullptr || !is_small_slice(array)) return false;
  const Array& source = array.node()->inputs[0];
  if (!source.is_pending() || !is_fusible(*source.node())) return false;
  const bool saves_pass = source.length() >= min_source_length &&
                          array.length() <= source.length() / min_length_ratio &&
                          !has_unchecked_warnings(source);
  return (saves_pass || requires_host_storage(source)) &&
         array.length() <= get_chunk_length(source);
}

// R cannot tell a dead temporary from a live variable, so a second consumer is the sign of reuse.
bool is_reused(const Array& array, std::uint64_t consumer_id) {
  const Node& node = *array.node();
  const bool is_free_to_recompute = node.inputs.empty() || node.get_op<op::Reindex>() != nullptr;
  return !is_free_to_recompute && !node.is_compact && node.is_recomputed_for(consumer_id) &&
         !exceeds_device_capacity(array.device(), array.byte_size()) && is_cheaper_to_store(array);
}

// Its operands are materialized, so a graph never holds a chain of lazy products.
bool is_deferred(const Array& array) {
  const Node& node = *array.node();
  const auto is_materialized = [](const Array& input) {
    return !get_matrix_source(input).is_pending();
  };
  return is_deferrable_product(node) &&
         std::all_of(node.inputs.begin(), node.inputs.end(), is_materialized);
}

// Why the lazy `array` cannot be part of its consumer's kernel, if it cannot.
std::optional<Reason> find_boundary(const Array& array, std::uint64_t consumer_id, Use use) {
  if (!is_fusible(*array.node())) {
    const bool stays_lazy =
        use == Use::retention && (array.node()->is_deferred_reduction || is_deferred(array));
    return stays_lazy ? std::nullopt : std::optional(Reason::not_fusible);
  }
  if (is_small_slice(array) &&
      (allows_pushdown(array) || (use == Use::retention && !requires_host_storage(array)))) {
    return Reason::small_slice;
  }
  if (use != Use::kernel) return std::nullopt;
  if (is_reused(array, consumer_id)) return Reason::reused;
  if (find_transposing_map(array) != nullptr) return Reason::transposed_read;
  return std::nullopt;
}

// These are materialized for a consumer on the device, and so are of no use on the host.
bool requires_device(Reason reason) {
  return reason == Reason::small_slice || reason == Reason::reused ||
         reason == Reason::transposed_read || reason == Reason::matmul_operand;
}

// The result of a reduction or a product shares the device with chunks of any size.
Strategy choose_chunked_strategy(const Step& step) {
  const Array& output = step.output;
  const bool spills = step.policy.may_spill_result && !is_fusible(*output.node()) &&
                      !fits_resident_budget(output.device(), output.byte_size());
  return spills ? Strategy::chunked_to_host : Strategy::chunked;
}

// A thin product stores no operand. A prologue may have to.
Footprint compute_step_footprint(const Array& output) {
  const std::optional<OperandFusion> fusion = match_operand_fusion(*output.node());
  if (!fusion || fusion->kind != Fusion::thin_product) return compute_node_footprint(output);
  Footprint footprint = compute_footprint(output.node()->inputs);
  footprint.add(output.byte_size());
  return footprint;
}

// Whether the product `node` would store an unexpanded operand if it ran in core.
bool expands_operand(const Node& node) {
  if (node.get_op<op::Matmul>() == nullptr) return false;
  const auto count = std::count_if(node.inputs.begin(), node.inputs.end(),
                                   [](const Array& input) { return input.is_unexpanded(); });
  if (count != 1) return count > 1;
  const std::optional<OperandFusion> fusion = match_operand_fusion(node);
  return !fusion || fusion->kind != Fusion::thin_product || fusion->other.array.is_unexpanded();
}

std::pair<Strategy, StrategyReason> choose_strategy(const Step& step) {
  const Array& output = step.output;
  if (!output.is_pending()) return {Strategy::reload, StrategyReason::not_resident};
  if (allows_pushdown(output)) return {Strategy::pushdown, StrategyReason::source_too_large};
  if (step.policy.may_spill_result && requires_host_storage(output)) {
    return {Strategy::chunked_to_host, StrategyReason::result_too_large};
  }
  // One launch cannot be interrupted, and its partial states grow with its input.
  constexpr Size max_reduced_length = Size{1} << 33;
  if (output.node()->get_op<op::Reduce>() != nullptr && output.node()->inputs[0].is_pending() &&
      output.node()->inputs[0].length() > max_reduced_length) {
    return {Strategy::chunked, StrategyReason::source_too_large};
  }
  if (compute_step_footprint(output).requires_chunks(step.policy.may_spill_inputs)) {
    return {choose_chunked_strategy(step), StrategyReason::working_set_too_large};
  }
  if (expands_operand(*output.node())) {
    return {choose_chunked_strategy(step), StrategyReason::unexpanded_operand};
  }
  return {Strategy::in_core, StrategyReason::fits};
}

// Whether the lazy `root` is one kernel as it stands. That is the common case, and takes only one
// traversal to establish.
bool is_single_kernel(const Array& root, Access access, Use use) {
  const std::vector<FusedNode> nodes = list_fused_nodes(root);
  const auto needs_step = [&](const FusedNode& fused) {
    if (fused.source != nullptr && fused.source != fused.array && fused.source->is_pending())
      return true;
    const bool is_stored_root = fused.array == &root && access == Access::store;
    return fused.array->is_pending() && !is_stored_root &&
           find_boundary(*fused.array, fused.consumer_id, use).has_value();
  };
  return std::none_of(nodes.begin(), nodes.end(), needs_step) && !find_exceeded_limit(nodes);
}

class Planner {
 public:
  void add_step(const Array& array, Reason reason, SpillPolicy policy, Plan& plan) {
    Step step{array, reason, policy};
    std::tie(step.strategy, step.strategy_reason) = choose_strategy(step);
    add_prerequisites(step);
    plan.push_back(std::move(step));
  }

  void add_prerequisites(Step& step) {
    if (step.strategy == Strategy::reload) return;
    const Node& node = *step.output.node();
    const Use use = step.strategy == Strategy::in_core ? Use::kernel : Use::chunks;
    if (node.get_op<op::Matmul>() != nullptr && use == Use::kernel) {
      add_matmul_operands(step);
    } else if (!is_fusible(node) || step.strategy == Strategy::pushdown) {
      partition(node.inputs, Access::read, use, step.prerequisites);
      if (use == Use::kernel) fuse_product(step, node.inputs[0], Fusion::epilogue);
    } else if (!is_single_kernel(step.output, Access::store, use)) {
      partition({step.output}, Access::store, use, step.prerequisites);
      if (use == Use::kernel) fuse_product(step, step.output, Fusion::epilogue);
    }
  }

  // Adds the steps after which `roots` can be one kernel.
  void partition(const std::vector<Array>& roots, Access access, Use use, Plan& plan) {
    std::vector<const Node*> visited;
    for (const Array& root : roots) {
      if (access == Access::store && is_fusible(*root.node())) {
        visit_inputs(*root.node(), use, visited, plan);
      } else {
        visit(root, external_consumer_id, use, visited, plan);
      }
    }
    // Each chunk is planned again, as a kernel.
    if (use != Use::chunks) enforce_limits(roots, plan);
  }

 private:
  bool is_lazy(const Array& array) const {
    return array.is_pending() && std::find(boundaries_.begin(), boundaries_.end(),
                                           array.node().get()) == boundaries_.end();
  }

  void add_boundary(const Array& array, Reason reason, Plan& plan) {
    if (!is_lazy(array)) return;
    add_step(array, reason, requires_device(reason) ? device_only : device_or_host, plan);
    boundaries_.push_back(array.node().get());
  }

  void visit(const Array& array, std::uint64_t consumer_id, Use use,
             std::vector<const Node*>& visited, Plan& plan) {
    const Node& node = *array.node();
    if (!is_lazy(array) || std::find(visited.begin(), visited.end(), &node) != visited.end())
      return;
    if (const std::optional<Reason> reason = find_boundary(array, consumer_id, use)) {
      add_boundary(array, *reason, plan);
    } else if (!node.inputs.empty() && is_fusible(node)) {
      visited.push_back(&node);
      visit_inputs(node, use, visited, plan);
    }
  }

  void visit_inputs(const Node& node, Use use, std::vector<const Node*>& visited, Plan& plan) {
    for (std::size_t k = 0; k < node.inputs.size(); ++k) {
      if (k == 0 && has_indexed_source(node)) {
        add_boundary(node.inputs[k], Reason::indexed_source, plan);
      } else {
        visit(node.inputs[k], node.id, use, visited, plan);
      }
    }
  }

  void add_matmul_operands(Step& step) {
    const Node& node = *step.output.node();
    Plan& plan = step.prerequisites;
    const auto add_operand = [&](const GemmOperand& operand) {
      add_boundary(get_matrix_source(operand.array), Reason::matmul_operand, plan);
    };
    if (const std::optional<OperandFusion> fusion = match_operand_fusion(node)) {
      const Array& fused = fusion->fused.array;
      if (!fusion->is_symmetric()) add_operand(fusion->other);
      partition({fused}, Access::read, Use::kernel, plan);
      if (is_lazy(fused) || fused.type() != node.type) step.fusion = fusion->kind;
      return;
    }
    if (try_add_gemv_pair(step)) return;
    // The GEMM kernel may apply a scaled operand's weights as it loads, so that one stays lazy.
    const GemmOperands operands = get_gemm_operands(node);
    for (const GemmOperand* operand : {&operands.left, &operands.right}) {
      if (!match_scaled_operand(*operand)) add_operand(*operand);
    }
  }

  bool try_add_gemv_pair(Step& step) {
    const std::optional<MatrixVectorProduct> outer =
        match_matrix_vector_product(*step.output.node());
    if (!outer || !outer->is_transposed || !is_lazy(outer->vector)) return false;
    const std::size_t boundary_count = boundaries_.size();
    partition({outer->vector}, Access::read, Use::kernel, step.prerequisites);
    if (fuse_product(step, outer->vector, Fusion::gemv_pair)) return true;
    boundaries_.resize(boundary_count);
    step.prerequisites.clear();
    return false;
  }

  // Moves one deferred product that the kernel for `root` loads out of the prerequisites of `step`,
  // and into that kernel. Returns whether there was one.
  bool fuse_product(Step& step, const Array& root, Fusion fusion) {
    Plan& plan = step.prerequisites;
    for (auto candidate = plan.end(); candidate != plan.begin();) {
      const Array product = (--candidate)->output;
      const auto needs_product = [&](const Step& other) {
        return depends_on(other.output, product);
      };
      const bool is_pair = fusion == Fusion::gemv_pair;
      if (candidate->reason != Reason::not_fusible || candidate->strategy != Strategy::in_core ||
          !is_deferred(product) ||
          !(is_pair ? is_gemv_pair(*step.output.node(), product)
                    : allows_epilogue(step.output, product)) ||
          std::any_of(candidate + 1, plan.end(), needs_product) ||
          !can_be_supplied(product, root)) {
        continue;
      }
      plan.erase(candidate);
      boundaries_.erase(std::find(boundaries_.begin(), boundaries_.end(), product.node().get()));
      step.fusion = fusion;
      step.fused_product = product;
      return true;
    }
    return false;
  }

  // Whether the kernel for `root` reads `product` only at its own index, and should not store it.
  bool can_be_supplied(const Array& product, const Array& root) const {
    const std::vector<FusedNode> nodes = list_fused_nodes(root, boundaries_);
    return std::none_of(nodes.begin(), nodes.end(), [&](const FusedNode& fused) {
      return fused.source != nullptr && fused.source->node() == product.node() &&
             (fused.source != fused.array || is_reused(product, fused.consumer_id));
    });
  }

  // Materializes the largest inputs of a single root, or the largest of several roots.
  void enforce_limits(const std::vector<Array>& roots, Plan& plan) {
    const auto find_limit = [&] {
      return find_exceeded_limit(list_fused_nodes(roots, boundaries_));
    };
    if (!find_limit()) return;
    const std::vector<Array>& candidates = roots.size() > 1 ? roots : roots[0].node()->inputs;
    for (const Array& candidate : candidates) enforce_limits({candidate}, plan);
    while (const std::optional<Reason> limit = find_limit()) {
      const Array* const largest = find_largest(candidates, *limit);
      if (largest == nullptr) return;
      add_boundary(*largest, *limit, plan);
    }
  }

  const Array* find_largest(const std::vector<Array>& candidates, Reason limit) const {
    const Array* largest = nullptr;
    std::size_t max_node_count = 0;
    for (const Array& candidate : candidates) {
      if (!is_lazy(candidate)) continue;
      const std::size_t node_count = list_fused_nodes(candidate, boundaries_).size();
      // Replacing a single node by an array saves only the arguments of an index map.
      const bool helps = node_count > 1 || (limit == Reason::argument_limit &&
                                            candidate.node()->get_op<op::Reindex>() != nullptr);
      if (!helps || node_count <= max_node_count) continue;
      largest = &candidate;
      max_node_count = node_count;
    }
    return largest;
  }

  std::vector<const Node*> boundaries_;  // lazy now, but materialized by the steps so far
};

}  // namespace

Plan plan_evaluation(const Array& array, SpillPolicy policy) {
  Plan plan;
  if (array.is_on_device() || (array.is_on_host() && policy.may_spill_result)) return plan;
  Planner().add_step(array, Reason::requested, policy, plan);
  return plan;
}

Plan plan_product(const Array& product, SpillPolicy policy) {
  Plan plan = plan_evaluation(product, policy);
  Step& step = plan.at(0);
  const GemmOperands operands = get_gemm_operands(*product.node());
  if (step.strategy == Strategy::in_core && step.fusion == Fusion::none &&
      is_deferrable_product(*product.node()) && !match_scaled_operand(operands.left) &&
      !match_scaled_operand(operands.right)) {
    return std::move(step.prerequisites);
  }
  return plan;
}

Plan plan_retention(const Array& array) {
  Plan plan;
  if (array.is_pending() && !is_single_kernel(array, Access::read, Use::retention)) {
    Planner().partition({array}, Access::read, Use::retention, plan);
  }
  return plan;
}

Plan plan_fusion(const std::vector<Array>& arrays, Access access) {
  Plan plan;
  Planner().partition(arrays, access, Use::kernel, plan);
  return plan;
}

Plan plan_chunking(const Array& array) {
  Plan plan;
  Planner().partition({array}, Access::read, Use::chunks, plan);
  return plan;
}

std::optional<Step> plan_retry(const Step& step) {
  const Array& output = step.output;
  if (!output.is_pending()) return std::nullopt;
  const bool has_spilled_input = compute_node_footprint(output).has_spilled_input;
  Step retry{output, step.reason, step.policy};
  retry.strategy_reason = StrategyReason::out_of_memory;
  if (step.strategy == Strategy::in_core && (has_spilled_input || step.policy.may_spill_inputs)) {
    retry.strategy = choose_chunked_strategy(step);
  } else if (step.strategy == Strategy::chunked && has_spilled_input &&
             step.policy.may_spill_result) {
    retry.strategy = Strategy::chunked_to_host;
  } else {
    return std::nullopt;
  }
  Planner().add_prerequisites(retry);
  return retry;
}

const Array& get_matrix_source(const Array& array) {
  const IndexMap* const map = find_transposing_map(array);
  return map != nullptr && map->rows == array.rows() ? array.node()->inputs[0] : array;
}

}  // namespace gpur
