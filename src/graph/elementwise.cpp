#include "graph/elementwise.h"

#include <cmath>

#include "graph/indexing.h"
#include "graph/operation.h"

namespace gpur {
namespace {

// Replaces a real power or quotient with a constant second operand by a cheaper operation whose
// result is bitwise identical.
const Operation& reduce_strength(const Operation& operation, std::vector<Array>& operands) {
  const Array& last = operands.back();
  const auto* const constant = last.node()->get_op<op::Constant>();
  if (constant == nullptr || is_complex(last.type())) return operation;
  const std::string_view name = operation.name;
  const double value = constant->value.real();
  if (name == "^" && (value == 2 || value == 3 || value == 0.5)) {
    operands.pop_back();
    return find_operation(value == 2 ? "square" : value == 3 ? "cube" : "root", 1);
  }
  int exponent = 0;
  constexpr int max_exponent = 126;  // below which the reciprocal is exact in float too
  if (name == "/" && std::abs(std::frexp(value, &exponent)) == 0.5 &&
      std::abs(exponent) < max_exponent) {
    operands.back() = make_constant(last.device(), last.type(), 1 / value, last.shape());
    return find_operation("*", 2);
  }
  return operation;
}

}  // namespace

Shape get_recycled_shape(const std::vector<Array>& operands) {
  const Array* chosen = &operands.at(0);
  for (const Array& operand : operands) {
    require_same_device(operands[0].device(), operand.device());
    const Size length = operand.length(), chosen_length = chosen->length();
    const bool is_preferred =
        length == chosen_length ? chosen->cols() == 1 : length == 0 || length > chosen_length;
    if (is_preferred && chosen_length > 0) chosen = &operand;
  }
  return chosen->shape();
}

Array elementwise(std::string_view name, std::vector<Array> operands) {
  const Operation& operation = find_operation(name, operands.size());
  Device& device = operands[0].device();
  Shape shape = get_recycled_shape(operands);
  const Size length = shape.length();

  DType operand_type = DType::logical;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (!operation.is_condition(k)) operand_type = promote_types(operand_type, operands[k].type());
  }
  operand_type = operation.get_operand_dtype(operand_type, get_default_real_dtype(device));
  const DType result_type = operation.get_result_dtype(operand_type);
  // R's binary operations do not check the types of empty operands.
  if (length > 0 || operands.size() != 2) operation.require_defined(operand_type);
  if (length == 0) return make_constant(device, result_type, 0.0, std::move(shape));

  for (std::size_t k = 0; k < operands.size(); ++k) {
    const DType type = operation.is_condition(k) ? DType::logical : operand_type;
    if (operands[k].length() != length) operands[k] = recycle(operands[k], shape);
    if (operands[k].type() != type) operands[k] = cast(operands[k], type);
  }
  const op::Elementwise op{&reduce_strength(operation, operands)};
  return make_node(device, result_type, std::move(shape), op, std::move(operands));
}

}  // namespace gpur
