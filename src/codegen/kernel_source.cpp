#include "codegen/kernel_source.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "array/typed_kernel.h"
#include "codegen/scalar_function.h"
#include "codegen/warning_checks.h"
#include "graph/operation.h"
#include "runtime/error.h"
#include "runtime/host_callbacks.h"
#include "runtime/program/embedded.h"

namespace gpur {
namespace {

std::string emit_real_cast(const std::string& x, DType from, DType to) {
  if (from == to) return x;
  return str_cat("(IS_NA_", get_opencl_type_name(from), "(", x, ") ? NA_", get_opencl_type_name(to),
                 " : (", get_opencl_type_name(to), ")", x, ")");
}

// Builds the parameters, the loads and the computation of a fused input, one instruction at a time.
class KernelSourceBuilder {
 public:
  KernelSourceBuilder(const std::vector<Instruction>& instructions, bool accumulates_warnings)
      : instructions_(instructions), accumulates_warnings_(accumulates_warnings) {
    for (const Instruction& instruction : instructions_) {
      emit_instruction(instruction);
      ++slot_;
    }
    if (mask_count_ > 0) define_warning_parameters();
  }

  std::string build_source(const std::vector<std::uint8_t>& results, DType kernel_type) {
    include_file(kernel_type, "element");
    std::string code = str_cat(
        definitions_, "\n#define INPUT_PARAMETERS ", parameters_, "\n#define INPUT_ARGUMENTS ",
        arguments_, "\n#define FETCH(i) fetch(i, 0, 0, INPUT_ARGUMENTS)",
        "\n#define FETCH_AT(row, col, rows) fetch((row) + (col) * (rows), ",
        "row, col, INPUT_ARGUMENTS)\n", "typedef struct {\n",
        fields_.empty() ? "  int unused;\n" : fields_,
        "} Operands;\nINLINE Operands fetch(long i, long row, long col, ", "INPUT_PARAMETERS) {\n",
        "  Operands loaded = {0};\n", loads_, "  return loaded;\n}\n",
        "#define SET_OPERANDS(target, source) do { const Operands source_operands = source;",
        copies_, " } while (0)\n");
    const bool has_masks = accumulates_warnings_ && mask_count_ > 0;
    const char* const arguments =
        has_masks ? ", INPUT_ARGUMENTS, warning_masks)\n" : ", INPUT_ARGUMENTS)\n";
    const char* const parameters =
        has_masks ? ", INPUT_PARAMETERS, uint* warning_masks) {\n" : ", INPUT_PARAMETERS) {\n";
    for (std::size_t k = 0; k < results.size(); ++k) {
      const std::string suffix = k == 0 ? "" : str_cat("_", k);
      code += str_cat("#define INPUT", suffix, " ",
                      get_opencl_type_name(instructions_[results[k]].type), "\n#define COMPUTE",
                      suffix, "(operands) compute", suffix, "(&(operands)", arguments,
                      "#define READ", suffix, "(i) read_input", suffix, "(i", arguments);
      code += str_cat("INLINE INPUT", suffix, " compute", suffix, "(const Operands* loaded",
                      parameters, body_, "  return ", get_variable_name(results[k]), ";\n}\n");
      code += str_cat("INLINE INPUT", suffix, " read_input", suffix, "(long i", parameters,
                      "  const Operands loaded = FETCH(i);\n  return COMPUTE", suffix,
                      "(loaded);\n}\n");
    }
    return code + make_type_macros(kernel_type);
  }

 private:
  static std::string get_variable_name(std::size_t slot) { return str_cat("v", slot); }

  // Defines a file's functions for `type`, once.
  void include_file(DType type, std::string_view file) {
    if (is_complex(type)) include_file(to_real_dtype(type), file);
    if (!included_.insert(str_cat(get_opencl_type_name(type), " ", file)).second) return;
    definitions_ += str_cat(make_type_macros(type), get_kernel_source(file));
  }

  std::string add_parameter(const std::string& type, const char* role) {
    std::string name = str_cat(role, slot_);
    const char* const separator = parameters_.empty() ? "" : ", ";
    parameters_ += str_cat(separator, type, " ", name);
    arguments_ += str_cat(separator, name);
    return name;
  }

  std::string add_buffer_parameter(const Instruction& instruction) {
    return add_parameter(
        str_cat("__global const ", get_opencl_type_name(instruction.type), "* restrict"), "data");
  }

  std::string emit_index(const Instruction& instruction) {
    const bool is_linear = instruction.kind == Instruction::Kind::linear_index ||
                           instruction.kind == Instruction::Kind::linear_array;
    const std::string offset = add_parameter("long", "offset");
    if (is_linear) return str_cat(offset, " + i * ", add_parameter("long", "stride"));
    std::string call = str_cat(offset, " + compute_matrix_index_",
                               instruction.uses_32_bit_index ? "int" : "long", "(i");
    for (const char* role : {"rows", "reciprocal", "row_stride", "col_stride"}) {
      call += ", " + add_parameter("long", role);
    }
    return call + ")";
  }

  std::string emit_grid_index(const Instruction& instruction) {
    std::string index = add_parameter("long", "offset");
    const auto add_term = [&](const char* axis, const char* role, Instruction::Stride stride) {
      if (stride != Instruction::Stride::zero) index += str_cat(" + ", axis);
      if (stride == Instruction::Stride::general) index += " * " + add_parameter("long", role);
    };
    add_term("row", "row_stride", instruction.row_stride);
    add_term("col", "col_stride", instruction.col_stride);
    return index;
  }

  // The load is unconditional, so that the compiler can overlap it with those of other elements.
  std::string emit_gather(const Instruction& instruction) {
    const std::string data = add_buffer_parameter(instruction),
                      index = get_variable_name(instruction.inputs[0]),
                      is_in_bounds =
                          str_cat("(ulong)", index, " < ", add_parameter("ulong", "length"));
    const char* const type = get_opencl_type_name(instruction.type);
    body_ += str_cat("  const ", type, " element", slot_, " = ", data, "[", is_in_bounds, " ? ",
                     index, " : 0];\n");
    return str_cat(is_in_bounds, " ? element", slot_, " : NA_", type);
  }

  // Declares the sum in the body. Its terms are added in order, so every kernel gets the same bits.
  std::string emit_inner_product(const Instruction& instruction) {
    const std::string data = add_buffer_parameter(instruction),
                      stride = add_parameter("long", "stride"), sum = str_cat("sum", slot_);
    const auto emit_factor = [&](std::uint8_t row) {
      return str_cat("(", data, " + term * ", stride, ")[(uint)", get_variable_name(row), "]");
    };
    body_ += str_cat("  ", get_opencl_type_name(instruction.type), " ", sum,
                     " = 0;\n  _Pragma(\"unroll 16\") for (int term = 0; term < ",
                     int{instruction.term_count}, "; term++) ", sum, " = fma(",
                     emit_factor(instruction.inputs[0]), ", ", emit_factor(instruction.inputs[1]),
                     ", ", sum, ");\n");
    return sum;
  }

  // A kernel's parameter list cannot end with an empty macro, so this adds an unused parameter.
  std::string emit_supplied_value(const Instruction& instruction) {
    add_parameter("int", "unused");
    fields_ += str_cat("  ", get_opencl_type_name(instruction.type), " supplied;\n");
    return "loaded->supplied";
  }

  std::string emit_load(const Instruction& instruction, const std::string& value) {
    fields_ +=
        str_cat("  ", get_opencl_type_name(instruction.type), " ", get_variable_name(slot_), ";\n");
    copies_ += str_cat(" (target).", get_variable_name(slot_), " = source_operands.",
                       get_variable_name(slot_), ";");
    loads_ += str_cat("  loaded.", get_variable_name(slot_), " = ", value, ";\n");
    return "loaded->" + get_variable_name(slot_);
  }

  // Defines an operation's function for `type`, once.
  void define_operation(const Operation& operation, DType type) {
    const std::string name = get_function_name(operation, type);
    if (!included_.insert(name).second) return;
    for (std::string_view files = operation.libraries; !files.empty();) {
      const std::size_t end = std::min(files.find(' '), files.size());
      include_file(type, files.substr(0, end));
      files.remove_prefix(std::min(end + 1, files.size()));
    }
    std::string parameters;
    for (std::size_t k = 0; k < operation.arity; ++k) {
      parameters += str_cat(k == 0 ? "" : ", ", operation.is_condition(k) ? "int " : "T ",
                            std::string_view("abcde").substr(k, 1));
    }
    const auto define_function = [&](const char* result, const char* suffix,
                                     const std::string& value) {
      definitions_ += str_cat("INLINE ", result, " ", name, suffix, "(", parameters, ") { return ",
                              value, "; }\n");
    };
    definitions_ += make_type_macros(type);
    define_function(get_opencl_type_name(operation.get_result_dtype(type)), "",
                    operation.get_source(type));
    if (!is_predicate(operation, type)) return;
    define_function("bool", "_is_true", str_cat("COMPARISON_EQUALS(", name, ", 1)"));
    define_function("bool", "_is_false", str_cat("COMPARISON_EQUALS(", name, ", 0)"));
  }

  static std::string format_variable_list(const std::uint8_t* slots, std::size_t count) {
    std::string code;
    for (std::size_t k = 0; k < count; ++k)
      code += str_cat(k == 0 ? "" : ", ", get_variable_name(slots[k]));
    return code;
  }

  std::string emit_call(const Instruction& instruction) {
    const Operation& operation = *instruction.operation;
    const DType type = instructions_[instruction.inputs[operation.arity - 1]].type;
    define_operation(operation, type);
    return str_cat(get_function_name(operation, type), "(",
                   format_variable_list(instruction.inputs.data(), operation.arity), ")");
  }

  std::string emit_scalar_function_call(const Instruction& instruction) {
    const CompiledScalarFunction& function = *instruction.scalar_function;
    for (const auto& [type, file] : function.files) {
      include_file(type, "element");
      include_file(type, file);
    }
    for (const auto& [operation, type] : function.operations) define_operation(*operation, type);
    definitions_ +=
        str_cat(function.exceeds_inline_limit() ? "static __attribute__((noinline)) " : "INLINE ",
                get_opencl_type_name(instruction.type), " scalar_function", slot_, function.source);
    const bool can_warn = !function.warning_messages.empty();
    if (can_warn) body_ += str_cat("  uint ", get_mask_name(), " = 0;\n");
    return str_cat("scalar_function", slot_, "(",
                   format_variable_list(instruction.operands.data(), instruction.operands.size()),
                   function.has_loops ? ", " + add_parameter("__global int*", "loop_flag") : "",
                   can_warn ? ", &" + get_mask_name() : "", ")");
  }

  std::string emit_value(const Instruction& instruction) {
    const std::string first = get_variable_name(instruction.inputs[0]);
    switch (instruction.kind) {
      case Instruction::Kind::constant:
        return add_parameter(get_opencl_type_name(instruction.type), "scalar");
      case Instruction::Kind::array:
        return emit_load(instruction, add_buffer_parameter(instruction) + "[i]");
      case Instruction::Kind::linear_index:
      case Instruction::Kind::matrix_index:
        return emit_load(instruction, emit_index(instruction));
      case Instruction::Kind::linear_array:
      case Instruction::Kind::matrix_array: {
        const std::string data = add_buffer_parameter(instruction);
        return emit_load(instruction, str_cat(data, "[", emit_index(instruction), "]"));
      }
      case Instruction::Kind::grid_index:
        return emit_load(instruction, emit_grid_index(instruction));
      case Instruction::Kind::grid_array: {
        const std::string data = add_buffer_parameter(instruction);
        return emit_load(instruction, str_cat(data, "[", emit_grid_index(instruction), "]"));
      }
      case Instruction::Kind::supplied:
        return emit_supplied_value(instruction);
      case Instruction::Kind::inner_product:
        return emit_inner_product(instruction);
      case Instruction::Kind::gather:
        return emit_gather(instruction);
      case Instruction::Kind::cast:
        return emit_cast(first, instructions_[instruction.inputs[0]].type, instruction.type);
      case Instruction::Kind::scalar_function:
        return emit_scalar_function_call(instruction);
      case Instruction::Kind::operation:
        break;
    }
    return emit_call(instruction);
  }

  void emit_instruction(const Instruction& instruction) {
    include_file(instruction.type, "element");
    const std::string value = emit_value(instruction);
    body_ += str_cat("  const ", get_opencl_type_name(instruction.type), " ",
                     get_variable_name(slot_), " = ", value, ";\n");
    if (instruction.is_checked) emit_warning_checks(instruction);
  }

  std::string get_mask_name() const { return str_cat("mask", slot_); }

  // Defines the instruction's mask, with bit k for its message k. Returns the count of messages.
  std::size_t define_mask(const Instruction& instruction) {
    if (instruction.scalar_function) return instruction.scalar_function->warning_messages.size();
    std::vector<std::string> operands(
        instruction.operation != nullptr ? instruction.operation->arity : 1);
    for (std::size_t k = 0; k < operands.size(); ++k)
      operands[k] = get_variable_name(instruction.inputs[k]);
    const DType type = instructions_[instruction.inputs[0]].type;
    const std::vector<WarningCheck> checks =
        instruction.operation != nullptr
            ? get_operation_checks(*instruction.operation, type, operands, get_variable_name(slot_))
            : get_cast_checks(type, instruction.type, operands[0], get_variable_name(slot_));
    body_ += str_cat("  const uint ", get_mask_name(), " = 0");
    for (std::size_t k = 0; k < checks.size(); ++k) {
      body_ += str_cat(" | (uint)(", checks[k].condition, ") << ", k);
    }
    body_ += ";\n";
    return checks.size();
  }

  void emit_warning_checks(const Instruction& instruction) {
    const std::size_t message_count = define_mask(instruction);
    const std::string mask =
        accumulates_warnings_ ? str_cat("warning_masks[", mask_count_, "]") : get_mask_name();
    if (accumulates_warnings_) body_ += str_cat("  ", mask, " |= ", get_mask_name(), ";\n");
    (accumulates_warnings_ ? mask_stores_ : body_) +=
        str_cat("  set_warning_flags(warning_flags + first_flag + ", flag_count_, ", ",
                message_count, ", ", mask, ", warning_epoch);");
    flag_count_ += message_count;
    ++mask_count_;
  }

  void define_warning_parameters() {
    parameters_ += ", __global uint* restrict warning_flags, int first_flag, uint warning_epoch";
    arguments_ += ", warning_flags, first_flag, warning_epoch";
    definitions_ += get_kernel_source("warning_flags");
    if (!accumulates_warnings_) return;
    definitions_ += str_cat("#define DECLARE_WARNING_MASKS uint warning_masks[", mask_count_,
                            "] = {0};\n#define STORE_WARNING_MASKS", mask_stores_, "\n");
  }

  const std::vector<Instruction>& instructions_;
  bool accumulates_warnings_;
  std::size_t mask_count_ = 0, flag_count_ = 0;
  std::string mask_stores_;
  std::size_t slot_ = 0;
  std::set<std::string> included_;
  std::string definitions_{get_kernel_source("index_map")};
  std::string parameters_, arguments_, fields_, loads_, copies_, body_;
};

}  // namespace

std::string emit_cast(const std::string& x, DType from, DType to) {
  const std::string real = is_complex(from) ? x + ".x" : x;
  const std::string missing = str_cat("is_missing_", get_opencl_type_name(from), "(", x, ")");
  if (to == DType::logical) {
    return str_cat(missing, " ? NA_int : ", real, " != 0",
                   is_complex(from) ? " || " + x + ".y != 0" : "");
  }
  if (!is_floating(to)) {
    const char* const limit = to == DType::integer ? "2147483648L" : "LONG_MAX";
    return str_cat(missing, " || ", real, " >= ", limit, " || ", real, " <= -", limit, " ? NA_",
                   get_opencl_type_name(to), " : (", get_opencl_type_name(to), ")", real);
  }
  const auto cast_part = [&](const std::string& component) {
    return emit_real_cast(component, to_real_dtype(from), to_real_dtype(to));
  };
  if (!is_complex(to)) return cast_part(real);
  if (!is_floating(from) && get_host_callbacks().na_has_missing_imaginary) {
    return str_cat(missing, " ? NA_", get_opencl_type_name(to), " : (", get_opencl_type_name(to),
                   ")(", cast_part(real), ", 0)");
  }
  return str_cat("(", get_opencl_type_name(to), ")(", cast_part(real), ", ",
                 is_complex(from) ? cast_part(x + ".y") : "0", ")");
}

std::string get_function_name(const Operation& operation, DType type) {
  return str_cat("operation", operation.table_index(), "_", get_opencl_type_name(type));
}

bool is_predicate(const Operation& operation, DType type) {
  return !is_complex(type) &&
         std::string_view(operation.get_source(type)).rfind("LOGICAL_OR_NA(", 0) == 0;
}

void FusionProgram::append_key(std::string& key) const {
  key += '\n';
  for (const std::uint8_t result : outputs) key += static_cast<char>(result);
  key += '\xff';
  for (const Instruction& instruction : instructions) {
    key += static_cast<char>(instruction.kind);
    key += static_cast<char>(instruction.type);
    key += static_cast<char>(instruction.uses_32_bit_index);
    key += static_cast<char>(instruction.row_stride);
    key += static_cast<char>(instruction.col_stride);
    if (instruction.kind < Instruction::Kind::gather) continue;
    key += static_cast<char>(instruction.term_count);
    key += static_cast<char>(instruction.is_checked);
    for (const std::uint8_t input : instruction.inputs) key += static_cast<char>(input);
    if (instruction.scalar_function) {
      key += static_cast<char>(instruction.operands.size());
      key.append(instruction.operands.begin(), instruction.operands.end())
          .append(instruction.scalar_function->source) += '\0';
    }
    if (instruction.operation == nullptr) continue;
    key += static_cast<char>(instruction.operation->arity);
    key.append(instruction.operation->name) += ' ';
  }
}

std::string FusionProgram::generate_source(DType kernel_type, bool accumulates_warnings) const {
  return KernelSourceBuilder(instructions, accumulates_warnings).build_source(outputs, kernel_type);
}

}  // namespace gpur
