// Allocating may collect garbage and so run finalizers: each state is checked again afterwards.
#include "exec/spill.h"

#include <unordered_set>

#include "array/host_array.h"
#include "array/transfer.h"
#include "exec/external.h"

namespace gpur {
namespace {

// The nodes on the device under `roots`, each ranked by the first root that reads it.
std::vector<std::shared_ptr<Node>> list_device_nodes(const std::vector<Array>& roots,
                                                     std::unordered_set<const Node*> excluded) {
  std::vector<std::shared_ptr<Node>> nodes, stack;
  for (const Array& root : roots) {
    for (stack = {root.node()}; !stack.empty();) {
      const std::shared_ptr<Node> node = std::move(stack.back());
      stack.pop_back();
      if (!excluded.insert(node.get()).second) continue;
      if (node->get_storage<storage::OnDevice>() != nullptr) nodes.push_back(node);
      if (const auto* const log = node->get_storage<storage::InUndoLog>()) {
        stack.push_back(log->successor);
      }
      for (const Array& input : node->inputs) stack.push_back(input.node());
    }
  }
  return nodes;
}

}  // namespace

void spill_to_host(const std::vector<Array>& spillable, const std::vector<Array>& pinned,
                   std::uint64_t bytes) {
  std::unordered_set<const Node*> excluded;
  for (const Array& array : pinned) {
    if (array.is_on_device()) excluded.insert(array.node().get());
  }
  std::vector<std::shared_ptr<Node>> victims = list_device_nodes(spillable, std::move(excluded));
  for (std::uint64_t freed_bytes = 0; freed_bytes < bytes && !victims.empty(); victims.pop_back()) {
    Node& node = *victims.back();
    if (!node.owns_buffer()) continue;
    auto elements = std::make_shared<HostArray>(node.type, node.shape.length());
    if (!node.owns_buffer()) continue;
    read_materialized(node, elements->at(0), node.type);
    freed_bytes += node.get_column().buffer->capacity();
    node.set_storage(storage::OnHost{std::move(elements)});
  }
}

void reload_to_device(Node& node) {
  const MatrixRef elements = MatrixRef::allocate(node.device, node.type, node.shape.length());
  if (const auto* const on_host = node.get_storage<storage::OnHost>()) {
    upload(on_host->elements->at(0), node.type, elements);
  } else if (const auto* const external = node.get_storage<storage::External>()) {
    upload_source(*std::shared_ptr(external->source), elements);
  } else {
    return;
  }
  node.set_storage(storage::OnDevice{elements.buffer});
}

void read_materialized(const Node& node, void* values, DType values_type) {
  if (const auto* const on_host = node.get_storage<storage::OnHost>()) {
    convert_on_host(on_host->elements->at(0), node.type, values, values_type, node.shape.length());
  } else if (const auto* const external = node.get_storage<storage::External>()) {
    read_source(*std::shared_ptr(external->source), node.type, values, values_type);
  } else {
    download(node.get_column(), values, values_type);
  }
}

}  // namespace gpur
