#include "graph/array.h"

#include <algorithm>

#include "array/host_array.h"
#include "runtime/error.h"

namespace gpur {
namespace {

std::uint64_t node_count = 0;

std::shared_ptr<Node> release_successor(Node& node) {
  auto* const log = std::get_if<storage::InUndoLog>(&node.storage);
  return log != nullptr ? std::move(log->successor) : nullptr;
}

}  // namespace

Node::Node(Device& device, DType type, Shape shape, Op op, std::vector<Array> inputs)
    : device(device),
      type(type),
      shape(std::move(shape)),
      op(std::move(op)),
      inputs(std::move(inputs)),
      id(++node_count) {
  require_dtype_support(device, type);
  constexpr Size min_compact_length = Size{1} << 16;
  is_compact = std::any_of(this->inputs.begin(), this->inputs.end(),
                           [](const Array& input) { return input.node()->is_compact; }) &&
               get_op<op::Reduce>() == nullptr && get_op<op::Matmul>() == nullptr &&
               this->shape.length() >= min_compact_length;
}

// A chain of undo logs can be as long as a user's loop, so recursion would overflow the stack.
Node::~Node() {
  std::shared_ptr<Node> next = release_successor(*this);
  while (next && next.use_count() == 1) next = release_successor(*next);
}

void Node::set_storage(Storage state) {
  storage = std::move(state);
  op = op::Data{};
  inputs.clear();
  warning_source = nullptr;
  is_compact = type == DType::int8 || get_storage<storage::External>() != nullptr;
}

bool Node::is_recomputed_for(std::uint64_t consumer_id) const {
  return consumer_count > 0 &&
         (last_consumer_id != consumer_id || consumer_id == external_consumer_id);
}

void Node::record_consumer(std::uint64_t consumer_id) {
  if (consumer_count == 0 || is_recomputed_for(consumer_id)) ++consumer_count;
  last_consumer_id = consumer_id;
}

bool Node::owns_buffer() const {
  const auto* const on_device = get_storage<storage::OnDevice>();
  return on_device != nullptr && on_device->buffer.use_count() == 1;
}

MatrixRef Node::get_column() const {
  const auto* const on_device = get_storage<storage::OnDevice>();
  if (on_device == nullptr) fail(error_code::internal, "node ", id, " is not on the device");
  const Size length = shape.length();
  return {on_device->buffer, type, length, 1, 0, 1, length};
}

std::shared_ptr<HostArray> Array::get_host_array() const {
  const auto* const on_host = node_->get_storage<storage::OnHost>();
  return on_host != nullptr ? on_host->elements : nullptr;
}

Array Array::reshape(Shape shape) const {
  if (shape.length() != length()) {
    fail(error_code::internal, "cannot reshape ", length(), " elements to ", shape.length());
  }
  Array result = *this;
  result.shape_ = std::move(shape);
  return result;
}

Array make_node(Device& device, DType type, Shape shape, Op op, std::vector<Array> inputs) {
  return Array(
      std::make_shared<Node>(device, type, std::move(shape), std::move(op), std::move(inputs)));
}

Array make_leaf(Device& device, DType type, Shape shape, Storage storage) {
  Array leaf = make_node(device, type, std::move(shape), op::Data{});
  leaf.node()->set_storage(std::move(storage));
  return leaf;
}

Array make_host_leaf(Device& device, std::shared_ptr<HostArray> elements) {
  const DType type = elements->type();
  const Size length = elements->length();
  return make_leaf(device, type, length, storage::OnHost{std::move(elements)});
}

Array duplicate_node(const Array& array) {
  return Array(std::make_shared<Node>(*array.node())).reshape(array.shape());
}

void require_same_device(const Device& a, const Device& b) {
  if (&a == &b) return;
  throw DeviceMismatchError(
      a, b,
      str_cat("the operands are on different devices: context ", a.context_id(), " (",
              a.info().name, ") and context ", b.context_id(), " (", b.info().name,
              "). Move one, as with vclMatrix(x, ctx_id = ", a.context_id(), ")."));
}

}  // namespace gpur
