// Immutable, lazily evaluated arrays on a device. The functions of graph/ops.h validate their
// operands and add nodes to a graph; exec/scheduler.h evaluates it.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "array/matrix_ref.h"
#include "graph/op.h"
#include "graph/storage.h"

namespace gpur {

struct WarningSource;

// A handle to a node, viewed in a shape of the node's length. So a reshape adds no node, and arrays
// that differ only in shape share their data.
class Array {
 public:
  explicit Array(std::shared_ptr<Node> node);

  Device& device() const;
  DType type() const;
  const Shape& shape() const { return shape_; }
  Size length() const { return shape_.length(); }
  Size rows() const { return shape_.rows(); }
  Size cols() const { return shape_.cols(); }
  std::uint64_t byte_size() const { return get_byte_size(type(), length()); }

  bool is_pending() const;
  bool is_on_device() const;
  bool is_on_host() const;  // in host memory, or external

  // Whether the array is lazy and reads DType::int8 or external data, so that storing it would take
  // far more memory than it does now. It is stored only for an algorithm that needs its buffer.
  bool is_unexpanded() const;

  // Null unless the elements are in host memory.
  std::shared_ptr<HostArray> get_host_array() const;

  // The same elements in column-major order. `shape` must have the same length.
  Array reshape(Shape shape) const;

  const std::shared_ptr<Node>& node() const { return node_; }

 private:
  std::shared_ptr<Node> node_;
  Shape shape_;
};

// The consumer id of a kernel that reads an array itself, not on behalf of another node.
constexpr std::uint64_t external_consumer_id = UINT64_MAX;

struct Node {
  // Throws error_code::type if the device does not support `type`.
  Node(Device& device, DType type, Shape shape, Op op, std::vector<Array> inputs = {});
  // A duplicate keeps the id, so the inputs see it as the same consumer.
  Node(const Node&) = default;
  Node& operator=(const Node&) = delete;
  ~Node();

  template <class Kind>
  const Kind* get_op() const {
    return std::get_if<Kind>(&op);
  }
  template <class State>
  const State* get_storage() const {
    return std::get_if<State>(&storage);
  }

  // Makes the node a leaf with the given storage, and releases its inputs.
  void set_storage(Storage state);

  // Whether a kernel that computes the node for `consumer_id` repeats what one did for another.
  bool is_recomputed_for(std::uint64_t consumer_id) const;

  // Notes that a kernel computes the node for `consumer_id`.
  void record_consumer(std::uint64_t consumer_id);

  // Whether the node is on the device, and nothing else refers to its buffer.
  bool owns_buffer() const;

  // The elements as one column. The node must be on the device.
  MatrixRef get_column() const;

  Device& device;
  DType type;
  Shape shape;  // in which `op` produces the elements
  Op op;
  std::vector<Array> inputs;
  Storage storage;
  std::shared_ptr<WarningSource> warning_source;  // null unless kernels check `op` for warnings

  std::uint64_t id;
  std::uint64_t last_consumer_id = 0;   // for which a kernel has computed this node; 0 if none has
  std::uint64_t consumer_count = 0;     // for which kernels have computed it
  std::uint64_t undo_log_bytes = 0;     // of all the undo logs that lead to this node
  std::uint64_t last_traversal_id = 0;  // see graph/traversal.cpp
  // A leaf of DType::int8 or External, or a long lazy array that reads one.
  bool is_compact = false;
  bool is_deferred_reduction = false;    // see submit_reduction() in exec/scheduler.h
  bool has_checked_conversions = false;  // see exec/float_range.h
};

inline Array::Array(std::shared_ptr<Node> node) : node_(std::move(node)), shape_(node_->shape) {}
inline Device& Array::device() const { return node_->device; }
inline DType Array::type() const { return node_->type; }
inline bool Array::is_pending() const { return node_->get_storage<storage::Pending>() != nullptr; }
inline bool Array::is_on_device() const {
  return node_->get_storage<storage::OnDevice>() != nullptr;
}
inline bool Array::is_on_host() const {
  return node_->get_storage<storage::OnHost>() != nullptr ||
         node_->get_storage<storage::External>() != nullptr;
}
inline bool Array::is_unexpanded() const { return node_->is_compact && is_pending(); }

// A lazy array. It validates nothing; use the functions of graph/ops.h.
Array make_node(Device& device, DType type, Shape shape, Op op, std::vector<Array> inputs = {});

// A materialized array.
Array make_leaf(Device& device, DType type, Shape shape, Storage storage);

// A vector whose elements are on the host.
Array make_host_leaf(Device& device, std::shared_ptr<HostArray> elements);

// A new node with the operation and the inputs of the lazy `array`. Materializing one of the two
// leaves the other lazy.
Array duplicate_node(const Array& array);

// Throws error_code::context unless `a` and `b` are the same device.
void require_same_device(const Device& a, const Device& b);

}  // namespace gpur
