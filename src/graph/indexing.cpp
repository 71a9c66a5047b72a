#include "graph/indexing.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "array/na.h"
#include "graph/operation.h"

namespace gpur {
namespace {

std::vector<Size> get_strides(const Shape& shape) {
  std::vector<Size> strides(shape.rank());
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    strides[axis] = shape.multiply_extents(0, axis);
  }
  return strides;
}

// An operation on `operands` that need no recycling or conversion.
Array make_operation(std::string_view name, DType type, const std::vector<Array>& operands) {
  return make_node(operands[0].device(), type, operands[0].shape(),
                   op::Elementwise{&find_operation(name, operands.size())}, operands);
}

Array make_index_operation(std::string_view name, const Array& indices, Size number,
                           DType type = DType::index) {
  return make_operation(name, type,
                        {indices, make_constant(indices.device(), DType::index,
                                                static_cast<double>(number), indices.shape())});
}

// Rebuilds a lazy graph at other indices, by indexing its leaves, so that it need not be stored.
class IndexPushdown {
 public:
  // `indices` may be a lazy Iota, whose map is then composed with those of the graph.
  explicit IndexPushdown(Array indices) : indices_(std::move(indices)) {}

  Array apply(const Array& x) {
    const Node* const key = x.node().get();
    if (const auto found = copies_.find(key); found != copies_.end()) return found->second;
    return copies_.emplace(key, copy_node(x)).first->second;
  }

 private:
  static Array read_at(const Array& source, const Array& indices) {
    const auto* const op = indices.node()->get_op<op::Iota>();
    return op != nullptr ? reindex(source, op->map, indices.shape()) : gather(source, indices);
  }

  Array compose_with(const IndexMap& inner) const {
    const auto* const op = indices_.node()->get_op<op::Iota>();
    const auto composed = op != nullptr ? compose(op->map, indices_.length(), inner) : std::nullopt;
    return composed ? iota(indices_.device(), *composed, indices_.shape())
                    : apply_index_map(inner, indices_);
  }

  Array copy_node(const Array& x) {
    const Node& node = *x.node();
    if (const auto* const op = node.get_op<op::Iota>()) return compose_with(op->map);
    if (const auto* const op = node.get_op<op::Reindex>()) {
      return read_at(node.inputs[0], compose_with(op->map));
    }
    if (node.get_op<op::Gather>() != nullptr) return gather(node.inputs[0], apply(node.inputs[1]));
    if (node.get_op<op::Constant>() == nullptr && node.get_op<op::Cast>() == nullptr &&
        node.get_op<op::Elementwise>() == nullptr && node.get_op<op::ScalarFunction>() == nullptr) {
      return read_at(x, indices_);
    }
    std::vector<Array> inputs;
    inputs.reserve(node.inputs.size());
    for (const Array& input : node.inputs) inputs.push_back(apply(input));
    Array copy = make_node(node.device, node.type, indices_.shape(), node.op, std::move(inputs));
    copy.node()->warning_source = node.warning_source;
    return copy;
  }

  Array indices_;
  std::map<const Node*, Array> copies_;
};

// The graph may turn NA into a number, or map an index that is out of bounds to a valid one.
Array gather_unexpanded(const Array& x, const Array& indices) {
  const Array values = IndexPushdown(indices).apply(x);
  if (x.node()->get_op<op::Cast>() != nullptr && !x.node()->inputs[0].is_pending()) return values;
  const Array is_in_bounds =
      make_operation("&", DType::logical,
                     {make_index_operation(">=", indices, 0, DType::logical),
                      make_index_operation("<", indices, x.length(), DType::logical)});
  const Array na = make_constant(x.device(), x.type(), {na_double(), na_double()}, indices.shape());
  return make_operation("ifelse", x.type(), {is_in_bounds, values, na});
}

Array add_index_terms(Device& device, const std::vector<IndexMap>& terms, const Shape& shape) {
  Array sum = iota(device, terms[0], shape);
  for (std::size_t k = 1; k < terms.size(); ++k) {
    sum = make_operation("+", DType::index, {sum, iota(device, terms[k], shape)});
  }
  return sum;
}

}  // namespace

Array iota(Device& device, const IndexMap& map, Shape shape) {
  const op::Iota op{simplify(map, shape.length())};
  return make_node(device, DType::index, std::move(shape), op);
}

Array strided_iota(Device& device, const Shape& shape, Size offset,
                   const std::vector<Size>& strides) {
  return add_index_terms(device, decompose(shape, offset, strides), shape);
}

Array apply_index_map(const IndexMap& map, const Array& indices) {
  const auto get_term = [&](std::string_view name, Size stride) {
    const Array subscripts = make_index_operation(name, indices, map.rows);
    return stride == 1 ? subscripts : make_index_operation("*", subscripts, stride);
  };
  Array sum =
      map.col_stride == 0 ? get_term("%%", map.row_stride) : get_term("%/%", map.col_stride);
  if (map.col_stride != 0 && map.row_stride != 0) {
    sum = make_operation("+", DType::index, {sum, get_term("%%", map.row_stride)});
  }
  return map.offset == 0 ? sum : make_index_operation("+", sum, map.offset);
}

Array reindex(const Array& x, const IndexMap& map, Shape shape) {
  const Size length = shape.length();
  const auto* const constant = x.node()->get_op<op::Constant>();
  if (constant != nullptr || length == 0) {
    return make_constant(x.device(), x.type(), constant != nullptr ? constant->value : 0.0,
                         std::move(shape));
  }
  const IndexMap simplified = simplify(map, length);
  if (length == x.length() && (length == 1 || simplified == IndexMap::linear(0))) {
    return x.reshape(std::move(shape));
  }
  if (x.is_unexpanded()) return IndexPushdown(iota(x.device(), map, std::move(shape))).apply(x);
  return make_node(x.device(), x.type(), std::move(shape), op::Reindex{simplified}, {x});
}

Array as_strided(const Array& x, const Shape& shape, Size offset,
                 const std::vector<Size>& strides) {
  const std::vector<IndexMap> terms = decompose(shape, offset, strides);
  if (terms.size() == 1) return reindex(x, terms[0], shape);
  return gather(x, add_index_terms(x.device(), terms, shape));
}

Array gather(const Array& x, const Array& indices) {
  require_same_device(x.device(), indices.device());
  if (x.is_unexpanded() && x.type() != DType::int8 && indices.length() > 0) {
    return gather_unexpanded(x, cast(indices, DType::index));
  }
  // The kernel loads element 0 for an index that is out of bounds.
  const Array source =
      x.length() > 0 ? x : make_constant(x.device(), x.type(), {na_double(), na_double()});
  return make_node(x.device(), x.type(), indices.shape(), op::Gather{},
                   {source, cast(indices, DType::index)});
}

Array slice_block(const Array& x, const std::vector<Size>& start, const Shape& shape) {
  const std::vector<Size> strides = get_strides(x.shape());
  const Size offset = std::inner_product(start.begin(), start.end(), strides.begin(), Size{0});
  return as_strided(x, shape, offset, strides);
}

Array broadcast(const Array& x, const Shape& shape) {
  std::vector<Size> strides = get_strides(x.shape());
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (x.shape()[axis] == 1) strides[axis] = 0;
  }
  return as_strided(x, shape, 0, strides);
}

std::vector<Size> get_margin_strides(const Shape& shape, const std::vector<std::size_t>& margins) {
  std::vector<Size> strides(shape.rank());
  Size stride = 1;
  for (const std::size_t axis : margins)
    strides[axis] = std::exchange(stride, stride * shape[axis]);
  return strides;
}

Array broadcast_margins(const Array& x, const Shape& shape,
                        const std::vector<std::size_t>& margins) {
  std::vector<std::size_t> axes = margins;
  Size count = 1;
  for (const std::size_t axis : margins) count *= shape[axis];
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (x.length() == 0 || count % x.length() == 0) break;
    if (std::find(margins.begin(), margins.end(), axis) != margins.end()) continue;
    axes.push_back(axis);
    count *= shape[axis];
  }
  return as_strided(recycle(x, count), shape, 0, get_margin_strides(shape, axes));
}

Array recycle(const Array& x, Shape shape) {
  const Size length = x.length();
  if (length == shape.length()) return x.reshape(std::move(shape));
  return reindex(x, {0, std::max<Size>(length, 1), length > 1 ? 1 : 0, 0}, std::move(shape));
}

Array permute_axes(const Array& x, const std::vector<std::size_t>& axes) {
  const std::vector<Size> source_strides = get_strides(x.shape());
  std::vector<Size> extents(axes.size()), strides(axes.size());
  for (std::size_t k = 0; k < axes.size(); ++k) {
    extents[k] = x.shape()[axes[k]];
    strides[k] = source_strides[axes[k]];
  }
  return as_strided(x, Shape(extents), 0, strides);
}

Array transpose(const Array& x) {
  const Size rows = x.rows(), cols = x.cols();
  if (rows <= 1 || cols <= 1) return x.reshape({cols, rows});
  if (find_transposing_map(x) != nullptr && x.node()->inputs[0].length() == x.length()) {
    Array source = x.node()->inputs[0].reshape({cols, rows});
    if (is_transpose_of(source, x)) return source;
  }
  return reindex(x, {0, cols, rows, 1}, {cols, rows});
}

Array diagonal(const Array& x) {
  std::vector<Size> extents(x.shape().begin() + 1, x.shape().end());
  std::vector<Size> strides = get_strides(x.shape());
  extents[0] = std::min(x.shape()[0], x.shape()[1]);
  strides[1] += strides[0];
  strides.erase(strides.begin());
  return as_strided(x, Shape(extents), 0, strides);
}

const IndexMap* find_transposing_map(const Array& x) {
  const auto* const op = x.node()->get_op<op::Reindex>();
  return op != nullptr && is_transposing(op->map, x.length()) ? &op->map : nullptr;
}

bool is_transpose_of(const Array& a, const Array& b) {
  const IndexMap* const map = find_transposing_map(b);
  return map != nullptr && b.node()->inputs[0].node() == a.node() && b.length() == a.length() &&
         *map == IndexMap{0, a.cols(), a.rows(), 1};
}

}  // namespace gpur
