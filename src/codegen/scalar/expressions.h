// Emits the expressions of a scalar function from operands that are already evaluated.
#pragma once

#include <string>
#include <vector>

#include "codegen/scalar/emitter.h"

namespace gpur {

TypedValue emit_literal(ScalarEmitter& emitter, Scalar value, DType type);

// A coercion that the user wrote, with R's warnings.
TypedValue emit_checked_cast(ScalarEmitter& emitter, const TypedValue& operand, DType type);

// Computes in the type that the operands have in R, branching on their tags if that varies.
TypedValue emit_operation(ScalarEmitter& emitter, const Operation& operation,
                          const std::vector<TypedValue>& operands);

// `value` as a logical with `is_true` and `is_false` set.
TypedValue emit_condition(ScalarEmitter& emitter, const TypedValue& value);

// The sequence of a `for` loop.
struct LoopRange {
  std::string index;   // int variable, initially 1
  std::string length;  // int variable
  TypedValue element;  // at `index`
};

// seq_len(bounds[0]) for one bound, and bounds[0]:bounds[1] for two.
LoopRange emit_loop_range(ScalarEmitter& emitter, const std::vector<TypedValue>& bounds);

}  // namespace gpur
