// Accumulates the OpenCL C of one scalar function: its declarations, its statements, and the
// definitions that they depend on.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "codegen/scalar_function.h"
#include "codegen/warning_checks.h"
#include "runtime/error.h"

namespace gpur {

// The OpenCL C literal that stands for `type` in a run-time type tag.
inline std::string format_type_tag(DType type) { return str_cat(static_cast<int>(type)); }

// An OpenCL C expression whose value no later statement changes.
struct TypedValue {
  std::string code = "NA_int";
  DType type = DType::logical;

  // Boolean expressions for "is TRUE" and "is FALSE", or empty. Compilers generate faster branches
  // from these than from the three-valued `code`.
  std::string is_true{}, is_false{};

  // After a join, the type in R may be any from `narrowest` to `type`; `tag` holds it at run time.
  std::optional<DType> narrowest{};
  std::string tag{};

  DType get_narrowest() const { return narrowest.value_or(type); }
  std::string get_tag() const { return narrowest ? tag : format_type_tag(type); }
};

class ScalarEmitter {
 public:
  // `real_type` is the floating-point precision of the call.
  explicit ScalarEmitter(DType real_type) : real_type_(real_type) {}

  // `type` in the precision of the call, if it is a floating-point type.
  DType to_call_precision(DType type) const;

  // Returns the OpenCL C name of `type`, and adds its definitions to the dependencies.
  const char* require_type(DType type);
  void require_file(DType type, const char* file) { function_.files.emplace(type, file); }
  void require_operation(const Operation& operation, DType type) {
    function_.operations.emplace_back(&operation, type);
  }
  void require_iteration_budget();
  std::size_t get_operation_count() const { return function_.operations.size(); }

  std::string make_unique_name(const char* prefix) { return str_cat(prefix, name_count_++); }

  // Returns `name`. Declarations are hoisted to the top of the function, since a goto out of a
  // variable's scope compiles to a cleanup dispatch.
  std::string declare_variable(const char* type, const std::string& name);

  template <class... Parts>
  void emit_line(const Parts&... parts) {
    statements_ += str_cat(parts..., "\n");
  }
  void emit_block(const std::string& header, const std::function<void()>& emit_body);
  TypedValue emit_temporary(const std::string& code, DType type);
  TypedValue emit_conversion(const TypedValue& value, DType type);

  // Attaches the run-time type `tag` to `value`, unless `narrowest` leaves only one possible type.
  TypedValue emit_type_tag(TypedValue value, DType narrowest, const std::string& tag);

  void emit_warning_checks(const std::vector<WarningCheck>& checks);

  // The checks that `emit_body` emits apply only where `guard` is true.
  void guard_warning_checks(const std::string& guard, const std::function<void()>& emit_body);

  // Where `condition` is true, the result is NA and `message` becomes a deferred error.
  void emit_error_check(const std::string& condition, const char* message);

  // Completes the function. The last of `operand_types` is that of the iteration limit.
  CompiledScalarFunction finalize(const std::vector<DType>& operand_types,
                                  const TypedValue& result);

 private:
  DType real_type_;
  std::size_t name_count_ = 0;
  std::set<std::string> declarations_;
  std::string statements_;
  std::string check_guard_;  // prefix of each warning condition
  CompiledScalarFunction function_;
};

}  // namespace gpur
