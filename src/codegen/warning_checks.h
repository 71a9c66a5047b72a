// The element values for which base R's operations and coercions warn.
#pragma once

#include <string>
#include <vector>

#include "graph/array.h"

namespace gpur {

// A message that starts with this is signalled as an error; see R/array-deferred-warnings.R.
inline constexpr const char* deferred_error_prefix = "Error: ";

struct Operation;

struct WarningCheck {
  std::string message;    // base R's, untranslated
  std::string condition;  // in OpenCL C; 1 if the element warns, otherwise 0
};

// `operands` and `result` name OpenCL C variables. The operands are of `type`.
std::vector<WarningCheck> get_operation_checks(const Operation& operation, DType type,
                                               const std::vector<std::string>& operands,
                                               const std::string& result);
std::vector<WarningCheck> get_cast_checks(DType from, DType to, const std::string& operand,
                                          const std::string& result);

// The warnings that the last operation of the lazy `value` can raise.
std::vector<std::string> get_warning_messages(const Array& value);

// Makes every kernel that computes the last operation of `value` check it. `messages` must come
// from get_warning_messages(value). No operation is checked by default, so internal ones are
// silent.
void enable_warnings(const Array& value, std::vector<std::string> messages);

}  // namespace gpur
