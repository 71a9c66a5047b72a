#include "algorithms/exact_integers.h"

#include <algorithm>

#include "exec/float_range.h"
#include "exec/scheduler.h"

namespace gpur {

std::vector<Array> preserve_integers(std::vector<Array> operands, std::string_view operation) {
  DType promoted = DType::logical;
  for (const Array& operand : operands) promoted = promote_types(promoted, operand.type());
  if (!is_single(promoted)) return operands;
  const bool is_scaling = operation == "*" || operation == "/";
  const auto is_rounded = [&](const Array& operand) {
    const bool is_exempt = is_scaling && operand.node()->get_op<op::Constant>() != nullptr;
    return !is_exempt && exceeds_float_range(operand, evaluate_matrix);
  };
  if (std::none_of(operands.begin(), operands.end(), is_rounded)) return operands;
  if (!operands[0].device().info().has_double) fail_integer_rounding(operands[0].device());
  for (Array& operand : operands) {
    if (is_single(operand.type())) operand = cast(operand, to_host_dtype(operand.type()));
  }
  return operands;
}

void require_float_range(const Array& x) {
  if (!x.device().info().has_double && exceeds_float_range(x, evaluate_matrix))
    fail_integer_rounding(x.device());
}

}  // namespace gpur
