#include "bridge/borrowed_operands.h"

#include <algorithm>
#include <vector>

#include "array/host_array.h"
#include "exec/scheduler.h"
#include "graph/traversal.h"

namespace gpur {
namespace {

std::vector<std::weak_ptr<Node>> borrowed_operands;

}  // namespace

void register_borrowed_operand(const Array& operand) {
  borrowed_operands.push_back(operand.node());
}

void copy_borrowed_operands(const Array& result) {
  const auto is_expired = [](const std::weak_ptr<Node>& node) { return node.expired(); };
  borrowed_operands.erase(
      std::remove_if(borrowed_operands.begin(), borrowed_operands.end(), is_expired),
      borrowed_operands.end());
  std::vector<Array> inputs;
  for (const std::weak_ptr<Node>& node : borrowed_operands) {
    if (const Array operand(node.lock()); depends_on(result, operand)) inputs.push_back(operand);
  }
  for (const Array& input : inputs) {
    const std::shared_ptr<HostArray> elements = input.get_host_array();
    if (!elements || !elements->is_borrowed()) continue;
    if (requires_host_storage(input)) {
      elements->copy_borrowed_data();
    } else {
      run_with_fallback([&] { evaluate(input); }, [&] { elements->copy_borrowed_data(); });
    }
  }
}

}  // namespace gpur
