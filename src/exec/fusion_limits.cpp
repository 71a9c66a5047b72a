#include "exec/fusion_limits.h"

#include "codegen/scalar_function.h"

namespace gpur {
namespace {

// Bounds the build time of a kernel, and the depth of every recursion over a graph.
constexpr std::size_t max_nodes = 48;

// Bounds the build time of scalar functions that share a kernel. A single one may be of any size.
constexpr std::size_t max_scalar_function_operations = 200;

// Each array that a kernel loads takes registers for the loads in flight.
constexpr int max_arrays = 10;

// OpenCL guarantees 1024 bytes of arguments; the rest is for the kernel around the fused input.
constexpr std::size_t max_argument_bytes = 768;

// A lazy graph keeps its inputs alive after R has dropped them. So many may be of any size.
constexpr int max_unbudgeted_arrays = 3;

std::size_t get_argument_bytes(const FusedNode& fused) {
  const Node& node = *fused.array->node();
  if (fused.source == fused.array) return 16;
  if (node.get_op<op::Reindex>() != nullptr || node.get_op<op::Iota>() != nullptr) return 48;
  if (node.get_op<op::Constant>() != nullptr || has_indexed_source(node)) return 16;
  return node.get_op<op::ScalarFunction>() != nullptr ? 8 : 0;
}

}  // namespace

std::optional<Reason> find_exceeded_limit(const std::vector<FusedNode>& nodes) {
  int array_count = 0, function_count = 0;
  std::uint64_t pinned_bytes = 0;
  std::size_t argument_bytes = 0, function_operations = 0;
  for (const FusedNode& fused : nodes) {
    argument_bytes += get_argument_bytes(fused);
    if (fused.source != nullptr) {
      ++array_count;
      // Storing a result would take more memory than such a source does.
      if (!fused.source->node()->is_compact) pinned_bytes += fused.source->byte_size();
    } else if (const auto* const op = fused.array->node()->get_op<op::ScalarFunction>()) {
      ++function_count;
      function_operations += op->function->operations.size();
    }
  }
  if (argument_bytes > max_argument_bytes) return Reason::argument_limit;
  if (nodes.size() > max_nodes) return Reason::node_limit;
  if (array_count > max_arrays) return Reason::array_limit;
  if (function_count > 1 && function_operations > max_scalar_function_operations) {
    return Reason::scalar_function_limit;
  }
  if (array_count > max_unbudgeted_arrays &&
      pinned_bytes > nodes[0].array->device().memory().limit_bytes() / 4) {
    return Reason::pinned_memory_limit;
  }
  return std::nullopt;
}

}  // namespace gpur
