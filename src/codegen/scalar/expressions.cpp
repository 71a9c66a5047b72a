#include "codegen/scalar/expressions.h"

#include <string_view>

#include "array/na.h"
#include "codegen/kernel_source.h"
#include "graph/operation.h"

namespace gpur {
namespace {

std::string format_literal(Scalar value, DType type) {
  const double real = value.real();
  if (is_complex(type)) {
    const DType part_type = to_real_dtype(type);
    return str_cat("(", get_opencl_type_name(type), ")(", format_literal(real, part_type), ", ",
                   format_literal(value.imag(), part_type), ")");
  }
  if (!is_floating(type)) return std::isnan(real) ? "NA_int" : str_cat(static_cast<int>(real));
  return is_single(type)
             ? str_cat("as_float(", bit_cast<std::uint32_t>(narrow_to_float(real)), "U)")
             : str_cat("as_double(", bit_cast<std::uint64_t>(real), "UL)");
}

TypedValue emit_operation_in_type(ScalarEmitter& emitter, const Operation& operation,
                                  const std::vector<TypedValue>& operands, DType type) {
  operation.require_defined(type);
  emitter.require_operation(operation, type);
  std::vector<std::string> converted;
  std::string arguments;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const DType operand_type = operation.is_condition(k) ? DType::logical : type;
    converted.push_back(emitter.emit_conversion(operands[k], operand_type).code);
    arguments += str_cat(k == 0 ? "" : ", ", converted.back());
  }
  const std::string name = get_function_name(operation, type);
  TypedValue result =
      emitter.emit_temporary(str_cat(name, "(", arguments, ")"), operation.get_result_dtype(type));
  emitter.emit_warning_checks(get_operation_checks(operation, type, converted, result.code));
  if (is_predicate(operation, type)) {
    result.is_true = str_cat(name, "_is_true(", arguments, ")");
    result.is_false = str_cat(name, "_is_false(", arguments, ")");
  } else if (std::string_view(operation.name) == "!") {
    result.is_true = operands[0].is_false;
    result.is_false = operands[0].is_true;
  }
  return result;
}

}  // namespace

TypedValue emit_literal(ScalarEmitter& emitter, Scalar value, DType type) {
  const DType literal_type = emitter.to_call_precision(type);
  return emitter.emit_temporary(format_literal(value, literal_type), literal_type);
}

TypedValue emit_checked_cast(ScalarEmitter& emitter, const TypedValue& operand, DType type) {
  TypedValue result = emitter.emit_conversion(operand, emitter.to_call_precision(type));
  emitter.emit_warning_checks(
      get_cast_checks(operand.type, result.type, operand.code, result.code));
  return result;
}

TypedValue emit_operation(ScalarEmitter& emitter, const Operation& operation,
                          const std::vector<TypedValue>& operands) {
  const DType real_type = emitter.to_call_precision(DType::float64);
  const DType complex_type = emitter.to_call_precision(DType::complex128);
  DType narrowest = DType::logical, widest = DType::logical;
  std::string tag = format_type_tag(narrowest);
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (operation.is_condition(k)) continue;
    narrowest = promote_types(narrowest, operands[k].get_narrowest());
    widest = promote_types(widest, operands[k].type);
    tag = str_cat("max(", tag, ", ", operands[k].get_tag(), ")");
  }
  narrowest = operation.get_operand_dtype(narrowest, real_type);
  widest = operation.get_operand_dtype(widest, real_type);
  // A comparison or a predicate has the same value in every type.
  if (narrowest == widest || operation.result_rule == Operation::ResultRule::logical) {
    return emit_operation_in_type(emitter, operation, operands, widest);
  }
  TypedValue result =
      emitter.emit_type_tag(emitter.emit_temporary("0", operation.get_result_dtype(widest)),
                            operation.get_result_dtype(narrowest), "0");
  for (const DType type : {DType::logical, DType::integer, real_type, complex_type}) {
    if (type < narrowest || type > widest) continue;
    const std::string test =
        type == widest ? "" : str_cat("if (", tag, " <= ", format_type_tag(type), ")");
    emitter.emit_block(str_cat(type == narrowest ? "" : "else ", test), [&] {
      const TypedValue value = emit_operation_in_type(emitter, operation, operands, type);
      emitter.emit_line(result.code, " = ", emitter.emit_conversion(value, result.type).code, ";");
      if (result.narrowest) emitter.emit_line(result.tag, " = ", value.get_tag(), ";");
    });
  }
  return result;
}

TypedValue emit_condition(ScalarEmitter& emitter, const TypedValue& value) {
  TypedValue condition = emitter.emit_conversion(value, DType::logical);
  if (condition.is_true.empty()) {
    condition.is_true = str_cat("(", condition.code, " == 1)");
    condition.is_false = str_cat("(", condition.code, " == 0)");
  }
  return condition;
}

LoopRange emit_loop_range(ScalarEmitter& emitter, const std::vector<TypedValue>& bounds) {
  const DType element_type = promote_types(bounds.front().type, DType::integer);
  const DType type = promote_types(element_type, bounds.back().type);
  if (is_complex(type)) fail(error_code::type, "the range of a 'for' loop cannot be complex");
  emitter.require_file(type, "range");
  const char* const type_name = emitter.require_type(type);
  const std::string first = emitter.emit_conversion(bounds.front(), type).code;
  const std::string index = emitter.emit_temporary("1", DType::integer).code;
  std::string length = str_cat("seq_length_", type_name, "(", first, ")");
  TypedValue element{index, DType::integer};
  if (bounds.size() == 2) {
    const std::string last = emitter.emit_conversion(bounds.back(), type).code;
    const std::string start = emitter.emit_conversion(bounds.front(), element_type).code;
    const std::string step =
        emitter.emit_temporary(str_cat(first, " <= ", last, " ? 1 : -1"), DType::integer).code;
    length = str_cat("range_length_", type_name, "(", first, ", ", last, ", ",
                     !is_floating(element_type), ")");
    // R's sequence has integer type if it starts at an integer value and stays in range.
    const std::string tag = str_cat(
        first, " == floor(", first, ") && fabs(", first, ") < 0x1p31f && fabs(", last,
        ") < 0x1p31f ? ", format_type_tag(DType::integer), " : ", format_type_tag(element_type));
    element = emitter.emit_type_tag({str_cat(start, " + (", index, " - 1) * ", step), element_type},
                                    DType::integer, tag);
  }
  length = emitter.emit_temporary(length, DType::integer).code;
  emitter.emit_error_check(length + " < 0", "the range of a 'for' loop is not valid");
  return {index, length, element};
}

}  // namespace gpur
