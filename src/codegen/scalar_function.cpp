#include "codegen/scalar_function.h"

#include <algorithm>

#include "array/transfer.h"
#include "graph/ops.h"
#include "runtime/error.h"

namespace gpur {
namespace {

constexpr ErrorCode iteration_limit{"gpuR_iteration_limit"};

std::shared_ptr<Buffer> make_loop_flag(Device& device) {
  return upload(device, DType::integer, std::vector<int>{0, 0}).buffer;
}

}  // namespace

std::shared_ptr<const CompiledScalarFunction> ScalarFunctionCache::get_or_compile(
    const std::vector<DType>& operand_types, DType real_type) {
  for (const Specialization& cached : specializations_) {
    if (cached.operand_types == operand_types && cached.real_type == real_type)
      return cached.compiled;
  }
  specializations_.push_back({operand_types, real_type,
                              std::make_shared<CompiledScalarFunction>(
                                  compile_scalar_function(body_, operand_types, real_type))});
  return specializations_.back().compiled;
}

Array ScalarFunctionCache::operator()(std::vector<Array> operands, int max_iterations) {
  Device& device = operands.at(0).device();
  const Shape shape = get_recycled_shape(operands);
  operands.push_back(make_constant(device, DType::integer, max_iterations));
  std::vector<DType> operand_types;
  DType promoted = DType::logical;
  for (Array& operand : operands) {
    operand_types.push_back(operand.type());
    promoted = promote_types(promoted, operand.type());
    operand = recycle(operand, shape);
  }
  const std::shared_ptr<const CompiledScalarFunction> function =
      get_or_compile(operand_types, is_floating(promoted) ? to_real_dtype(promoted)
                                                          : get_default_real_dtype(device));
  for (const auto& file : function->files) require_dtype_support(device, file.first);
  if (shape.length() == 0) return make_constant(device, function->result_dtype, 0.0, shape);

  const op::ScalarFunction op{
      function, function->has_loops && !device.is_host() ? make_loop_flag(device) : nullptr,
      max_iterations};
  return make_node(device, function->result_dtype, shape, op, std::move(operands));
}

void check_iteration_limit(const op::ScalarFunction& op) {
  if (download<int>(MatrixRef{op.loop_flag, DType::integer, 1, 1})[0] == 0) return;
  fail(iteration_limit, "the loops of a gpuFunction() did not end within ", op.max_iterations,
       " iterations for some element. Check their conditions, or raise 'max_iterations'.");
}

}  // namespace gpur
