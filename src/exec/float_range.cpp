#include "exec/float_range.h"

#include <cmath>

#include "array/transfer.h"
#include "codegen/scalar_function.h"
#include "exec/host_evaluation.h"
#include "graph/ops.h"
#include "runtime/error.h"
#include "runtime/host_callbacks.h"

namespace gpur {
namespace {

// From here on, one float stands for several integers.
constexpr double float_integer_limit = 0x1p24;

bool converts_to_float(const Node& node) {
  if (const auto* const op = node.get_op<op::ScalarFunction>()) {
    return op->function->files.count({DType::float32, "element"}) > 0;
  }
  return is_single(node.type) &&
         (node.get_op<op::Cast>() != nullptr || node.get_op<op::Matmul>() != nullptr);
}

}  // namespace

bool exceeds_float_range(const Array& x, MatrixEvaluator evaluate) {
  if (x.type() != DType::integer && x.type() != DType::index) return false;
  if (const auto* const constant = x.node()->get_op<op::Constant>()) {
    return std::abs(constant->value.real()) >= float_integer_limit &&
           get_host_callbacks().prefers_float();
  }
  const bool is_widened_byte =
      x.node()->get_op<op::Cast>() != nullptr && x.node()->inputs[0].type() == DType::int8;
  if (is_widened_byte || !get_host_callbacks().prefers_float()) return false;
  const Array limit = make_constant(x.device(), x.type(), float_integer_limit);
  const Array is_large = elementwise(">=", {elementwise("abs", {x}), limit});
  const Array is_any_large = reduce_all(Reduction::any, is_large, true);
  if (x.device().is_host()) return *static_cast<int*>(get_host_elements(is_any_large)->at(0)) != 0;
  return download<int>(evaluate(is_any_large))[0] != 0;
}

void fail_integer_rounding(const Device& device) {
  throw MissingDoubleError(
      device, error_code::precision,
      str_cat(
          "integers of magnitude 2^24 or more would be rounded to float, and ", device.info().name,
          " has no double precision. Compute on the host with x[], or accept ",
          "the rounding with vclVector(x, type = \"float\") or vclMatrix(x, type = \"float\")."));
}

void check_integer_conversions(const Array& array, MatrixEvaluator evaluate) {
  Node& node = *array.node();
  if (node.device.info().has_double || node.has_checked_conversions) return;
  std::vector<Array> inputs = node.inputs;
  // The last input of a scalar function is its iteration limit.
  if (node.get_op<op::ScalarFunction>() != nullptr) inputs.pop_back();
  const bool converts = converts_to_float(node);
  for (const Array& input : inputs) {
    check_integer_conversions(input, evaluate);
    if (converts && input.type() == DType::integer && exceeds_float_range(input, evaluate)) {
      fail_integer_rounding(node.device);
    }
  }
  node.has_checked_conversions = true;
}

}  // namespace gpur
