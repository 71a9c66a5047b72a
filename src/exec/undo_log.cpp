#include "exec/undo_log.h"

#include <algorithm>
#include <utility>

#include "array/host_array.h"
#include "array/transfer.h"
#include "exec/spill.h"
#include "primitives/copy.h"
#include "runtime/memory/fallback.h"

namespace gpur {
namespace {

// Replaying a log takes a launch, which counts as so many bytes.
constexpr std::uint64_t launch_cost_bytes = std::uint64_t{64} << 10;

// The logs between a node and the materialized node that succeeds it.
struct LogChain {
  std::vector<UndoLog> logs;  // the newest first
  std::shared_ptr<Node> newest_node;
};

LogChain get_log_chain(const Node& node) {
  LogChain chain;
  for (const auto* state = node.get_storage<storage::InUndoLog>(); state != nullptr;
       state = state->successor->get_storage<storage::InUndoLog>()) {
    chain.logs.push_back({state->log, node.type, state->entry_count, state->log_offset});
    chain.newest_node = state->successor;
  }
  std::reverse(chain.logs.begin(), chain.logs.end());
  return chain;
}

// Allocating may run finalizers that restore the node, so each function reads the chain afterwards.

void restore_on_device(Node& node) {
  const MatrixRef elements = MatrixRef::allocate(node.device, node.type, node.shape.length());
  const LogChain chain = get_log_chain(node);
  if (chain.logs.empty()) return;
  if (const auto* const on_host = chain.newest_node->get_storage<storage::OnHost>()) {
    upload(on_host->elements->at(0), node.type, elements);
  } else {
    copy(chain.newest_node->get_column(), elements);
  }
  for (const UndoLog& log : chain.logs) replay(log, elements);
  node.set_storage(storage::OnDevice{elements.buffer});
}

void restore_on_host(Node& node) {
  const auto elements = std::make_shared<HostArray>(node.type, node.shape.length());
  const LogChain chain = get_log_chain(node);
  if (chain.logs.empty()) return;
  read_materialized(*chain.newest_node, elements->at(0), node.type);
  for (const UndoLog& log : chain.logs) {
    const HostArray indices(DType::index, log.entry_count), values(node.type, log.entry_count);
    download(log.get_indices(), indices.at(0), DType::index);
    download(log.get_values(), values.at(0), node.type);
    scatter_on_host(*elements, indices, values);
  }
  node.set_storage(storage::OnHost{elements});
}

}  // namespace

std::uint64_t get_total_log_bytes(const Array& x, Size count) {
  return x.node()->undo_log_bytes + UndoLog::get_bytes(x.type(), count) + launch_cost_bytes;
}

bool is_logging_cheaper(const Array& x, Size count) {
  return get_total_log_bytes(x, count) <= x.byte_size();
}

UndoLog allocate_undo_log(const Array& x, Size count) {
  constexpr std::uint64_t max_logs_per_buffer = 32, max_buffer_bytes = std::uint64_t{8} << 20;
  // The buffer lives only as long as a log in it does.
  static struct {
    std::weak_ptr<Buffer> buffer;
    std::uint64_t used_bytes = 0, total_bytes = 0;
  } shared;
  const std::uint64_t bytes = UndoLog::get_bytes(x.type(), count);
  std::shared_ptr<Buffer> buffer = shared.buffer.lock();
  if (!buffer || &buffer->device() != &x.device() ||
      shared.used_bytes + bytes > shared.total_bytes) {
    // A run is expected to continue for as long as it has lasted, until `x` is copied.
    const std::uint64_t logged_bytes = x.node()->undo_log_bytes;
    const std::uint64_t expected_bytes =
        std::min({logged_bytes, x.byte_size() - logged_bytes, max_buffer_bytes});
    const std::uint64_t log_count = std::clamp<std::uint64_t>(
        expected_bytes / (bytes + launch_cost_bytes), 1, max_logs_per_buffer);
    buffer = x.device().memory().allocate(log_count * bytes);
    shared = {buffer, 0, log_count * bytes};
  }
  const auto offset =
      static_cast<Size>(std::exchange(shared.used_bytes, shared.used_bytes + bytes));
  return {buffer, x.type(), count, offset};
}

Array supersede(const Array& x, const UndoLog& log) {
  Array successor = make_leaf(x.device(), x.type(), x.shape(), x.node()->storage);
  successor.node()->undo_log_bytes = get_total_log_bytes(x, log.entry_count);
  x.node()->set_storage(
      storage::InUndoLog{successor.node(), log.buffer, log.entry_count, log.byte_offset});
  return successor;
}

// Two versions of an array may not fit on the device together, and the older must not be lost.
void restore_from_undo_log(Node& node) {
  run_with_fallback([&] { restore_on_device(node); }, [&] { restore_on_host(node); });
  node.undo_log_bytes = 0;
}

}  // namespace gpur
