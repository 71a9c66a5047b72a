#include "graph/traversal.h"

#include <algorithm>
#include <utility>

namespace gpur {
namespace {

// Marks the nodes that the current traversal has visited. Traversals do not nest.
std::uint64_t traversal_id = 0;

// The scheduler bounds the size of a lazy graph, and so the depth of this recursion.
void collect_fused_nodes(const Array& array, std::uint64_t consumer_id,
                         const std::vector<const Node*>& boundaries,
                         std::vector<FusedNode>& nodes) {
  Node& node = *array.node();
  if (std::exchange(node.last_traversal_id, traversal_id) == traversal_id) return;
  if (!array.is_pending() || !is_fusible(node) ||
      std::find(boundaries.begin(), boundaries.end(), &node) != boundaries.end()) {
    nodes.push_back({&array, &array, consumer_id});
    return;
  }
  const bool is_indexing = has_indexed_source(node);
  for (std::size_t k = is_indexing ? 1 : 0; k < node.inputs.size(); ++k) {
    collect_fused_nodes(node.inputs[k], node.id, boundaries, nodes);
  }
  nodes.push_back({&array, is_indexing ? node.inputs.data() : nullptr, consumer_id});
}

std::vector<FusedNode> list_from_roots(const Array* roots, std::size_t root_count,
                                       const std::vector<const Node*>& boundaries) {
  constexpr std::size_t typical_node_count = 32;
  ++traversal_id;
  std::vector<FusedNode> nodes;
  nodes.reserve(typical_node_count);
  for (std::size_t k = 0; k < root_count; ++k) {
    collect_fused_nodes(roots[k], external_consumer_id, boundaries, nodes);
  }
  return nodes;
}

}  // namespace

std::vector<FusedNode> list_fused_nodes(const std::vector<Array>& roots,
                                        const std::vector<const Node*>& boundaries) {
  return list_from_roots(roots.data(), roots.size(), boundaries);
}

std::vector<FusedNode> list_fused_nodes(const Array& root,
                                        const std::vector<const Node*>& boundaries) {
  return list_from_roots(&root, 1, boundaries);
}

bool depends_on(const Array& array, const Array& input) {
  std::vector<const Node*> nodes{array.node().get()};
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    if (nodes[k] == input.node().get()) return true;
    for (const Array& next : nodes[k]->inputs) {
      const Node* const node = next.node().get();
      if (std::find(nodes.begin(), nodes.end(), node) == nodes.end()) nodes.push_back(node);
    }
  }
  return false;
}

}  // namespace gpur
