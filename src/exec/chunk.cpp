#include "exec/chunk.h"

#include <cstring>

#include "exec/external.h"
#include "exec/in_core.h"
#include "exec/memory_budget.h"
#include "exec/undo_log.h"
#include "graph/ops.h"
#include "graph/traversal.h"
#include "primitives/copy.h"

namespace gpur {
namespace {

// inner(outer(i)), computed on the device, for maps whose composition is not affine.
Array compute_nested_indices(Device& device, const IndexMap& outer, const Shape& shape,
                             const IndexMap& inner) {
  Array indices = apply_index_map(inner, iota(device, outer, shape));
  evaluate_in_core(indices);
  return indices;
}

void gather_from_host(const HostArray& source, const std::vector<Size>& indices,
                      const MatrixRef& result) {
  const std::size_t element_bytes = get_element_size(result.type);
  const Scalar na = encode_na(result.type);
  const auto fill = [&](void* staging, std::size_t first_byte, std::size_t byte_count) {
    for (std::size_t k = 0; k < byte_count / element_bytes; ++k) {
      const Size index = indices[first_byte / element_bytes + k];
      std::memcpy(static_cast<std::byte*>(staging) + k * element_bytes,
                  index >= 0 && index < source.length() ? source.at(index) : &na, element_bytes);
    }
  };
  result.device().staging().write(*result.buffer, 0, get_byte_size(result.type, result.length()),
                                  fill);
}

// The elements of an external matrix at the indices of `map`, in the new `buffer`.
Array read_external(const MatrixSource& source, const IndexMap& map, const MatrixRef& buffer) {
  const Size length = buffer.length(), cols = length / map.rows;
  if (const std::optional<Region> region = find_source_region(source, map, length)) {
    upload_region(source, *region, buffer);
    return to_array(buffer);
  }
  if (is_transposing(map, length) && length % map.rows == 0) {
    const IndexMap swapped{map.offset, cols, map.col_stride, map.row_stride};
    if (const std::optional<Region> region = find_source_region(source, swapped, length)) {
      upload_region(source, *region, buffer);
      return transpose(to_array(buffer).reshape({cols, map.rows}));
    }
  }
  const Array indices = iota(buffer.device(), map, length);
  upload_elements(source, download<Size>(evaluate_in_core(indices)), buffer);
  return to_array(buffer);
}

// A read of a large leaf is copied even on the device, so that the leaf stays free to be spilled.
// `read` fills the new buffer if the leaf is on the host; allocating it may have put it there.
template <class ReadFromHost>
Array copy_from_leaf(const Array& lazy_read, const ReadFromHost& read) {
  const Array leaf = lazy_read.node()->inputs[0];
  if (!exceeds_chunk_size(leaf)) return lazy_read;
  if (leaf.node()->get_storage<storage::InUndoLog>() != nullptr)
    restore_from_undo_log(*leaf.node());
  const MatrixRef buffer = MatrixRef::allocate(leaf.device(), leaf.type(), lazy_read.length());
  if (const std::shared_ptr<HostArray> source = leaf.get_host_array()) return read(source, buffer);
  if (const auto* const external = leaf.node()->get_storage<storage::External>()) {
    const std::shared_ptr<MatrixSource> source = external->source;
    const Node& node = *lazy_read.node();
    if (const auto* const op = node.get_op<op::Reindex>()) {
      return read_external(*source, op->map, buffer);
    }
    upload_elements(*source, download<Size>(evaluate_in_core(node.inputs[1])), buffer);
  } else if (const IndexMap* const map = find_transposing_map(lazy_read)) {
    const Shape shape{map->rows, lazy_read.length() / map->rows};
    copy(get_matrix_ref(lazy_read.reshape(shape)), buffer.reshaped(shape[0], shape[1]));
  } else {
    fuse_in_core({lazy_read}, Access::store).store(buffer);
  }
  return to_array(buffer);
}

Array gather_leaf(const Array& leaf, const Array& indices) {
  if (exceeds_chunk_size(leaf)) evaluate_in_core(indices);
  const auto read = [&](const std::shared_ptr<HostArray>& source, const MatrixRef& buffer) {
    gather_from_host(*source, download<Size>(evaluate_in_core(indices)), buffer);
    return to_array(buffer);
  };
  return copy_from_leaf(gather(leaf, indices), read);
}

}  // namespace

Chunk::Chunk(const Array& parent, const IndexMap& map, Shape shape)
    : map_(map), shape_(std::move(shape)), result_(push_down(parent).reshape(shape_)) {
  copies_.clear();
}

Array Chunk::get() {
  for (; !uploads_.empty(); uploads_.pop_back()) uploads_.back()->wait();
  return result_;
}

Array Chunk::push_down(const Array& array) {
  const Node* const key = array.node().get();
  if (const auto found = copies_.find(key); found != copies_.end()) return found->second;
  return copies_.emplace(key, copy_node(array)).first->second;
}

Array Chunk::copy_node(const Array& array) {
  if (!is_fusible(*array.node())) evaluate_in_core(array);  // a deferred product, which fits
  if (!array.is_pending()) return read_leaf(array, map_);
  const Array copy = duplicate_node(array);
  Node& node = *copy.node();
  if (const auto* const op = node.get_op<op::Iota>()) return push_down_map(copy, op->map);
  if (const auto* const op = node.get_op<op::Reindex>()) return push_down_map(copy, op->map);
  if (node.get_op<op::Gather>() != nullptr) {
    return gather_leaf(node.inputs[0], Chunk(node.inputs[1], map_, shape_).get());
  }
  // The factors of an inner product are small, and every chunk reads them in place.
  for (std::size_t k = has_indexed_source(node) ? 1 : 0; k < node.inputs.size(); ++k) {
    node.inputs[k] = push_down(node.inputs[k]);
  }
  node.shape = shape_;
  node.consumer_count = 0;
  return Array(copy.node());
}

Array Chunk::push_down_map(const Array& array, const IndexMap& inner) {
  const std::vector<Array>& inputs = array.node()->inputs;
  if (const std::optional<IndexMap> composed = compose(map_, shape_.length(), inner)) {
    return inputs.empty() ? iota(array.device(), *composed, shape_)
                          : read_leaf(inputs[0], *composed);
  }
  const Array indices = compute_nested_indices(array.device(), map_, shape_, inner);
  return inputs.empty() ? indices : gather_leaf(inputs[0], indices);
}

Array Chunk::read_leaf(const Array& leaf, const IndexMap& map) {
  const Size length = shape_.length();
  const auto upload = [&](const std::shared_ptr<HostArray>& source, const MatrixRef& buffer) {
    HostMatrixRef from{source->at(map.offset), leaf.type(), map.rows, map.row_stride,
                       map.col_stride};
    if (map.is_linear()) from = {from.data, from.type, length, map.col_stride, 0};
    // The host reads along its memory, and leaves the transpose to the device.
    const Size rows = from.rows, cols = length / rows;
    const bool is_transposed = from.row_stride != 1 && from.col_stride == 1 && length % rows == 0;
    if (is_transposed) from = {from.data, from.type, cols, 1, from.row_stride};
    sources_.push_back(source);
    uploads_.push_back(start_upload(from, buffer));
    return is_transposed ? transpose(to_array(buffer).reshape({cols, rows})) : to_array(buffer);
  };
  // Not reindex(), which may return the leaf itself: discard_chunk() must never free that.
  const op::Reindex op{simplify(map, length)};
  return copy_from_leaf(make_node(leaf.device(), leaf.type(), shape_, op, {leaf}), upload);
}

void discard_chunk(const Array& chunk, const Array& parent, const Region& region) {
  if (!chunk.is_on_device()) return;
  Node& node = *chunk.node();
  node.op = op::Reindex{region.get_index_map()};
  node.inputs = {parent};
  node.storage = storage::Pending{};
}

}  // namespace gpur
