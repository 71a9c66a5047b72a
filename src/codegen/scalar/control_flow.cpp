#include "codegen/scalar/control_flow.h"

#include "codegen/scalar/expressions.h"
#include "graph/operation.h"

namespace gpur {
namespace {

class AstWalker {
 public:
  AstWalker(ScalarEmitter& emitter, VariableTracker& variables)
      : emitter_(emitter), variables_(variables) {}

  // Returns NA for a statement and for unreachable code.
  TypedValue emit_node(const AstNode& node) {
    if (!variables_.is_reachable()) return {};
    const std::size_t child_count = node.children.size();
    switch (node.kind) {
      case Kind::literal:
        return emit_literal(emitter_, node.value, node.type);
      case Kind::variable:
        return variables_.emit_load(node.id);
      case Kind::operation: {
        const std::vector<TypedValue> operands = emit_children(node, child_count);
        return emit_operation(emitter_, find_operation(node.name, child_count), operands);
      }
      case Kind::cast:
        return emit_checked_cast(emitter_, emit_child(node, 0), node.type);
      case Kind::is_logical:
        return {str_cat("(", emit_child(node, 0).get_tag(), " == ", format_type_tag(DType::logical),
                        ")"),
                DType::logical};
      case Kind::logical_and:
      case Kind::logical_or:
        return emit_short_circuit(node);
      case Kind::assign: {
        TypedValue value = emit_child(node, 0);
        variables_.emit_store(node.id, value);
        return value;
      }
      case Kind::block:
        return child_count == 0 ? TypedValue() : emit_children(node, child_count).back();
      case Kind::if_else:
        emit_if_else(node);
        break;
      case Kind::scope:
        emit_scope(node);
        break;
      case Kind::exit_scope:
        emit_scope_exit(node);
        break;
      case Kind::repeat:
        emit_repeat_loop(node);
        break;
      case Kind::range:
      case Kind::seq_len:
        emit_for_loop(node);
        break;
      case Kind::return_na:
        emitter_.emit_error_check("1", "a variable is read before it is set");
        variables_.mark_unreachable();
        break;
    }
    return {};
  }

 private:
  using Kind = AstNode::Kind;

  struct Scope {
    const AstNode* node = nullptr;
    std::string end_label;
  };

  TypedValue emit_child(const AstNode& node, std::size_t index) {
    return emit_node(node.children.at(index));
  }

  // The values of the first `count` children.
  std::vector<TypedValue> emit_children(const AstNode& node, std::size_t count) {
    std::vector<TypedValue> values(count);
    for (std::size_t k = 0; k < count; ++k) values[k] = emit_child(node, k);
    return values;
  }

  // Two arms that join at `node`. `emit_arm` receives the value of `condition` in its arm.
  void emit_branch(const AstNode& node, const std::string& condition,
                   const std::function<void(bool)>& emit_arm) {
    const TypeState entry_state = variables_.get_state();
    for (const bool is_taken : {true, false}) {
      emitter_.emit_block(is_taken ? str_cat("if (", condition, ")") : "else", [&] {
        variables_.set_state(entry_state);
        emit_arm(is_taken);
        variables_.merge_into_join(node);
      });
    }
    variables_.continue_from_join(node);
  }

  // `a && b`. By De Morgan's law, `a || b` is the same with the operands and the result negated.
  TypedValue emit_short_circuit(const AstNode& node) {
    const auto negate_if_or = [&](TypedValue condition) {
      if (node.kind == Kind::logical_or) std::swap(condition.is_true, condition.is_false);
      return condition;
    };
    const auto emit_operand = [&](std::size_t index) {
      return negate_if_or(emit_condition(emitter_, emit_child(node, index)));
    };
    const auto declare_flag = [&] {
      return emitter_.declare_variable("bool", emitter_.make_unique_name("t"));
    };
    const TypedValue left = emit_operand(0);
    TypedValue result{"", DType::logical, declare_flag(), declare_flag()};
    const auto emit_conjunction = [&] {
      const TypedValue right = emit_operand(1);
      emitter_.emit_line(result.is_true, " = ", left.is_true, " & ", right.is_true, ";");
      emitter_.emit_line(result.is_false, " = ", left.is_false, " | ", right.is_false, ";");
    };
    if (node.children.at(1).is_speculatable()) {
      // The right operand is computed for every element, but warns only where R evaluates it.
      emitter_.guard_warning_checks("!" + left.is_false, emit_conjunction);
    } else {
      emit_branch(node, left.is_false, [&](bool is_decided) {
        if (!is_decided) return emit_conjunction();
        emitter_.emit_line(result.is_true, " = false; ", result.is_false, " = true;");
      });
    }
    result = negate_if_or(result);
    const std::string code = str_cat(result.is_true, " ? 1 : ", result.is_false, " ? 0 : NA_int");
    result.code = emitter_.emit_temporary(code, DType::logical).code;
    return result;
  }

  // The first arm also tests for NA. An `else` that exits comes first, so that a loop which
  // continues executes only one test.
  void emit_if_else(const AstNode& node) {
    TypedValue condition = emit_condition(emitter_, emit_child(node, 0));
    const bool is_else_first = node.children.at(2).ends_with_exit();
    if (is_else_first) std::swap(condition.is_true, condition.is_false);
    emit_branch(node, "!" + condition.is_false, [&](bool is_first_arm) {
      if (is_first_arm) {
        emitter_.emit_error_check("!" + condition.is_true, "missing value where TRUE/FALSE needed");
      }
      emit_child(node, is_first_arm == is_else_first ? 2 : 1);
    });
  }

  void emit_scope(const AstNode& node) {
    const std::string end_label = emitter_.make_unique_name("end");
    scopes_[node.id] = {&node, end_label};
    emitter_.emit_block("", [&] {
      emit_child(node, 0);
      variables_.merge_into_join(node);
    });
    emitter_.emit_line(end_label, ":;");
    variables_.continue_from_join(node);
  }

  void emit_scope_exit(const AstNode& node) {
    const Scope& scope = scopes_.at(node.id);
    variables_.merge_into_join(*scope.node);
    emitter_.emit_line("goto ", scope.end_label, ";");
  }

  void enter_loop(const AstNode& loop) {
    emitter_.require_iteration_budget();
    variables_.merge_into_join(loop);
  }

  // `element` is the value of a `for` loop's variable.
  void emit_iteration(const AstNode& loop, const TypedValue* element = nullptr) {
    variables_.continue_from_join(loop);
    emitter_.emit_line("budget--;");
    if (element != nullptr) variables_.emit_store(loop.id, *element);
    emit_node(loop.children.back());
    variables_.merge_into_join(loop);
  }

  // A short body is unrolled, to amortize the test of the budget.
  void emit_repeat_loop(const AstNode& loop) {
    constexpr std::size_t max_unrolled_operations = 24;
    constexpr int unroll_factor = 4;
    enter_loop(loop);
    emitter_.emit_block("while (budget > 0)", [&] {
      const std::size_t previous_count = emitter_.get_operation_count();
      emit_iteration(loop);
      const bool is_short =
          emitter_.get_operation_count() - previous_count <= max_unrolled_operations &&
          !loop.children.back().contains_loop() && loop.count_library_calls() == 0;
      for (int copy = 1; is_short && copy < unroll_factor; ++copy) emit_iteration(loop);
    });
    emitter_.emit_line("goto exhausted;");
  }

  // An innermost loop folds the budget into its trip count, and so needs no further test.
  void emit_for_loop(const AstNode& loop) {
    const LoopRange range =
        emit_loop_range(emitter_, emit_children(loop, loop.children.size() - 1));
    enter_loop(loop);
    const std::string limit =
        loop.children.back().contains_loop()
            ? range.length + " && budget > 0"
            : emitter_.emit_temporary(str_cat("min(", range.length, ", budget)"), DType::integer)
                  .code;
    emitter_.emit_block(str_cat("for (; ", range.index, " <= ", limit, "; ", range.index, "++)"),
                        [&] { emit_iteration(loop, &range.element); });
    emitter_.emit_line("if (", range.index, " <= ", range.length, ") goto exhausted;");
    variables_.continue_from_join(loop);
  }

  ScalarEmitter& emitter_;
  VariableTracker& variables_;
  std::map<std::size_t, Scope> scopes_;  // by id
};

}  // namespace

TypedValue emit_function_body(ScalarEmitter& emitter, VariableTracker& variables,
                              const AstNode& body) {
  return AstWalker(emitter, variables).emit_node(body);
}

}  // namespace gpur
