#include "exec/host_evaluation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "array/na.h"
#include "array/transfer.h"
#include "exec/undo_log.h"
#include "graph/operation.h"
#include "graph/ops.h"
#include "primitives/scatter.h"
#include "runtime/host_callbacks.h"

namespace gpur {
namespace {

template <class Element>
Element* get_typed_data(const HostElements& elements) {
  return static_cast<Element*>(elements->at(0));
}

// Calls `body` with a value of a type that has the size of the elements of `type`.
template <class Body>
void dispatch_on_element_size(DType type, const Body& body) {
  const std::size_t size = get_element_size(type);
  if (size == 4) return body(std::array<std::byte, 4>{});
  if (size == 8) return body(std::array<std::byte, 8>{});
  body(std::array<std::byte, 16>{});
}

template <class Element>
Element encode_host_scalar(Scalar value, DType type) {
  Element element{};
  if (is_floating(type)) {
    convert_on_host(&value, to_host_dtype(type), &element, type, 1);
    return element;
  }
  const Size index = std::isnan(value.real()) ? na_index : static_cast<Size>(value.real());
  const int integer = index == na_index ? na_integer : static_cast<int>(index);
  std::memcpy(&element, type == DType::index ? static_cast<const void*>(&index) : &integer,
              get_element_size(type));
  return element;
}

// Calls `visit` with each index of the result and its image under `map`.
template <class Visit>
void for_each_mapped_index(const IndexMap& map, Size length, const Visit& visit) {
  const Size rows = map.is_linear() ? length : map.rows;
  const Size row_stride = map.is_linear() ? map.col_stride : map.row_stride;
  for (Size start = 0, offset = map.offset; start < length;
       start += rows, offset += map.col_stride) {
    const Size count = std::min(rows, length - start);
    for (Size row = 0; row < count; ++row) visit(start + row, offset + row * row_stride);
  }
}

bool is_operation(const Node& node, std::string_view name) {
  const auto* const op = node.get_op<op::Elementwise>();
  return op != nullptr && name == op->operation->name;
}

// The elements of an operand, of which a constant has only one.
template <class Element>
class HostOperand {
 public:
  explicit HostOperand(const Array& array)
      : step_(array.node()->get_op<op::Constant>() != nullptr ? 0 : 1),
        elements_(get_host_elements(step_ == 0 ? slice(array, 0, 1) : array)),
        data_(get_typed_data<Element>(elements_)) {}
  Element operator[](Size index) const { return data_[index * step_]; }

 private:
  Size step_;
  HostElements elements_;
  const Element* data_;
};

// For the operations that only copy elements.
template <class Element>
void select_host_elements(const Node& node, Element* result) {
  const Size length = node.shape.length();
  if (const auto* const constant = node.get_op<op::Constant>()) {
    std::fill_n(result, length, encode_host_scalar<Element>(constant->value, node.type));
  } else if (const auto* const reindex = node.get_op<op::Reindex>()) {
    const HostOperand<Element> source(node.inputs[0]);
    for_each_mapped_index(reindex->map, length,
                          [&](Size k, Size index) { result[k] = source[index]; });
  } else if (node.get_op<op::Gather>() != nullptr) {
    const auto na = encode_host_scalar<Element>({na_double(), na_double()}, node.type);
    const HostOperand<Element> source(node.inputs[0]);
    const HostOperand<Size> indices(node.inputs[1]);
    const Size source_length = node.inputs[0].length();
    for (Size k = 0; k < length; ++k) {
      result[k] = indices[k] >= 0 && indices[k] < source_length ? source[indices[k]] : na;
    }
  } else {
    const double imaginary = get_host_callbacks().na_has_missing_imaginary ? na_double() : 0;
    const auto na = encode_host_scalar<Element>({na_double(), imaginary}, node.type);
    const HostOperand<int> test(node.inputs[0]);
    const HostOperand<Element> yes(node.inputs[1]), no(node.inputs[2]);
    for (Size k = 0; k < length; ++k) {
      result[k] = test[k] == na_integer ? na : test[k] != 0 ? yes[k] : no[k];
    }
  }
}

// Every subscript takes these two operations, for which a conversion to double would dominate.
void combine_host_indices(const Node& node, Size* result) {
  const HostOperand<Size> left(node.inputs[0]), right(node.inputs[1]);
  const bool is_sum = is_operation(node, "+");
  for (Size k = 0; k < node.shape.length(); ++k) {
    const Size a = left[k], b = right[k];
    result[k] = a == na_index || b == na_index ? na_index : is_sum ? a + b : a * b;
  }
}

HostElements compute_host_node(const Node& node) {
  const bool is_index = node.type == DType::index;
  if (is_index && node.get_op<op::Cast>() != nullptr && !is_complex(node.inputs[0].type())) {
    return convert_host_elements(get_host_elements(node.inputs[0]), DType::index);
  }
  const bool is_selection = node.get_op<op::Constant>() != nullptr ||
                            node.get_op<op::Reindex>() != nullptr ||
                            node.get_op<op::Gather>() != nullptr || is_operation(node, "ifelse");
  const bool is_index_arithmetic =
      is_index && node.inputs.size() == 2 && (is_operation(node, "+") || is_operation(node, "*"));
  const auto* const iota = node.get_op<op::Iota>();
  const bool is_empty = node.shape.length() == 0;
  if (!is_selection && !is_index_arithmetic && iota == nullptr && !is_empty) {
    return compute_host_arithmetic(node);
  }
  auto result = std::make_shared<HostArray>(node.type, node.shape.length());
  if (is_empty) return result;
  if (is_selection) {
    dispatch_on_element_size(node.type, [&](auto element) {
      select_host_elements(node, get_typed_data<decltype(element)>(result));
    });
  } else if (iota != nullptr) {
    auto* const indices = get_typed_data<Size>(result);
    for_each_mapped_index(iota->map, result->length(),
                          [&](Size k, Size index) { indices[k] = index; });
  } else {
    combine_host_indices(node, get_typed_data<Size>(result));
  }
  return result;
}

// A superseded node has no buffer for its log. Its inputs are the indices and its own values there.
HostElements restore_host_elements(const Node& node) {
  // Allocating may run finalizers that restore a node, so the chain is read afterwards.
  auto result = std::make_shared<HostArray>(node.type, node.shape.length());
  std::vector<const Node*> superseded;
  const Node* newest = &node;
  while (const auto* const log = newest->get_storage<storage::InUndoLog>()) {
    superseded.push_back(std::exchange(newest, log->successor.get()));
  }
  convert_on_host(newest->get_storage<storage::OnHost>()->elements->at(0), node.type, result->at(0),
                  node.type, result->length());
  std::for_each(superseded.rbegin(), superseded.rend(), [&](const Node* version) {
    scatter_on_host(*result, *version->inputs[0].get_host_array(),
                    *version->inputs[1].get_host_array());
  });
  return result;
}

HostElements copy_host_elements(const HostArray& elements) {
  auto copy = std::make_shared<HostArray>(elements.type(), elements.length());
  convert_on_host(elements.at(0), elements.type(), copy->at(0), copy->type(), copy->length());
  return copy;
}

template <class From, class To, class Convert>
HostElements transform_host_elements(const HostElements& elements, DType type,
                                     const Convert& convert) {
  auto result = std::make_shared<HostArray>(type, elements->length());
  const From* const first = get_typed_data<From>(elements);
  std::transform(first, first + elements->length(), get_typed_data<To>(result), convert);
  return result;
}

// Real elements of any other type as doubles.
HostElements widen_host_elements(const HostElements& elements) {
  if (elements->type() == DType::float32) return convert_host_elements(elements, DType::float64);
  const auto widen = [](auto x) {
    return x == std::numeric_limits<decltype(x)>::min() ? na_double() : static_cast<double>(x);
  };
  return elements->type() == DType::index
             ? transform_host_elements<Size, double>(elements, DType::float64, widen)
             : transform_host_elements<int, double>(elements, DType::float64, widen);
}

}  // namespace

void evaluate_on_host(const Array& array) {
  if (array.is_on_host()) return;
  Node& node = *array.node();
  // A duplicate keeps the inputs alive if a finalizer evaluates the node meanwhile.
  HostElements elements =
      array.is_pending() ? compute_host_node(Node(node)) : restore_host_elements(node);
  if (array.is_on_host()) return;
  node.set_storage(storage::OnHost{std::move(elements)});
  node.undo_log_bytes = 0;
}

HostElements get_host_elements(const Array& array) {
  evaluate_on_host(array);
  return array.get_host_array();
}

Array retain_on_host(Array array) {
  if (array.node()->get_op<op::Constant>() == nullptr) evaluate_on_host(array);
  return array;
}

HostElements convert_host_elements(HostElements elements, DType type) {
  const DType source_type = elements->type();
  if (source_type == type) return elements;
  if (is_floating(source_type) && is_floating(type)) {
    auto result = std::make_shared<HostArray>(type, elements->length());
    convert_on_host(elements->at(0), source_type, result->at(0), type, result->length());
    return result;
  }
  if (source_type <= DType::integer && type == DType::index) {
    const auto widen = [](int x) { return x == na_integer ? na_index : Size{x}; };
    return transform_host_elements<int, Size>(elements, type, widen);
  }
  if (source_type != DType::float64)
    return convert_host_elements(widen_host_elements(elements), type);
  if (type == DType::index) {
    // The limit keeps sums of indices from overflowing.
    return transform_host_elements<double, Size>(elements, type, [](double x) {
      return std::isfinite(x) ? static_cast<Size>(std::clamp(x, -0x1p61, 0x1p61)) : na_index;
    });
  }
  return transform_host_elements<double, int>(
      elements, type, [](double x) { return std::isfinite(x) ? static_cast<int>(x) : na_integer; });
}

Array assign_host_elements(const Array& x, const Array& indices, const Array& values) {
  const Array targets = cast(indices, DType::index);
  const HostElements target_indices = get_host_elements(targets);
  const HostElements new_values = get_host_elements(cast(values, x.type()));
  const bool may_log = is_logging_cheaper(x, targets.length());
  const Array old_values = gather(x, targets);
  if (may_log) evaluate_on_host(old_values);
  HostElements elements = get_host_elements(x);
  // The references are this one and the node's.
  const bool is_in_place = may_log && elements.use_count() == 2 && !elements->is_borrowed();
  if (!is_in_place) elements = copy_host_elements(*elements);
  Array result = make_host_leaf(x.device(), elements).reshape(x.shape());
  scatter_on_host(*elements, *target_indices, *new_values);
  if (is_in_place) {
    Node& node = *x.node();
    result.node()->undo_log_bytes = get_total_log_bytes(x, targets.length());
    node.set_storage(storage::InUndoLog{result.node(), nullptr, targets.length(), 0});
    node.inputs = {make_host_leaf(x.device(), target_indices), old_values};
  }
  return result;
}

}  // namespace gpur
