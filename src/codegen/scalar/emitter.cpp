#include "codegen/scalar/emitter.h"

#include <algorithm>

#include "codegen/kernel_source.h"

namespace gpur {

DType ScalarEmitter::to_call_precision(DType type) const {
  return is_floating(type) ? make_floating_dtype(is_complex(type), is_single(real_type_)) : type;
}

const char* ScalarEmitter::require_type(DType type) {
  require_file(type, "element");
  return get_opencl_type_name(type);
}

void ScalarEmitter::require_iteration_budget() {
  function_.has_loops = true;
  require_file(DType::integer, "loop");
}

std::string ScalarEmitter::declare_variable(const char* type, const std::string& name) {
  declarations_.insert(str_cat(type, " ", name, " = 0;\n"));
  return name;
}

void ScalarEmitter::emit_block(const std::string& header, const std::function<void()>& emit_body) {
  emit_line(header, " {");
  emit_body();
  emit_line("}");
}

TypedValue ScalarEmitter::emit_temporary(const std::string& code, DType type) {
  TypedValue temporary{declare_variable(require_type(type), make_unique_name("t")), type};
  emit_line(temporary.code, " = ", code, ";");
  return temporary;
}

TypedValue ScalarEmitter::emit_conversion(const TypedValue& value, DType type) {
  if (value.type == type) return {value.code, type, value.is_true, value.is_false};
  if (value.type == DType::logical && type == DType::integer) return {value.code, type};
  require_type(value.type);
  return emit_temporary(emit_cast(value.code, value.type, type), type);
}

TypedValue ScalarEmitter::emit_type_tag(TypedValue value, DType narrowest, const std::string& tag) {
  if (narrowest == value.type) return value;
  value.narrowest = narrowest;
  value.tag = emit_temporary(tag, DType::integer).code;
  return value;
}

void ScalarEmitter::emit_warning_checks(const std::vector<WarningCheck>& checks) {
  std::vector<std::string>& messages = function_.warning_messages;
  for (const WarningCheck& check : checks) {
    const auto bit = std::find(messages.begin(), messages.end(), check.message) - messages.begin();
    if (static_cast<std::size_t>(bit) == messages.size()) messages.push_back(check.message);
    emit_line("*warning_mask |= (uint)(", check_guard_, "(", check.condition, ")) << ", bit, ";");
  }
}

void ScalarEmitter::guard_warning_checks(const std::string& guard,
                                         const std::function<void()>& emit_body) {
  const std::string outer_guard = check_guard_;
  check_guard_ += guard + " & ";
  emit_body();
  check_guard_ = outer_guard;
}

void ScalarEmitter::emit_error_check(const std::string& condition, const char* message) {
  emit_block(str_cat("if (", condition, ")"), [&] {
    emit_warning_checks({{str_cat(deferred_error_prefix, message), "1"}});
    emit_line("goto missing;");
  });
}

CompiledScalarFunction ScalarEmitter::finalize(const std::vector<DType>& operand_types,
                                               const TypedValue& result) {
  std::string parameters;
  for (std::size_t k = 0; k < operand_types.size(); ++k) {
    parameters += str_cat(k == 0 ? "" : ", ", require_type(operand_types[k]), " operand", k);
  }
  emit_line("return ", result.code, ";");
  if (function_.has_loops) {
    parameters += ", __global int* loop_flag";
    declarations_.insert(str_cat("int budget = get_iteration_budget(operand",
                                 operand_types.size() - 1, ", loop_flag);\n"));
    emit_line("exhausted: set_loop_flag(loop_flag);");
  }
  emit_line("missing: return NA_", require_type(result.type), ";");
  if (!function_.warning_messages.empty()) parameters += ", uint* warning_mask";

  function_.result_dtype = result.type;
  function_.source = str_cat("(", parameters, ") {\n");
  for (const std::string& declaration : declarations_) function_.source += declaration;
  function_.source += statements_ + "}\n";
  return function_;
}

}  // namespace gpur
