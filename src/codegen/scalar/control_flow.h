// Walks the syntax tree of a scalar function in evaluation order, and emits its branches, scopes
// and loops.
#pragma once

#include "codegen/scalar/variables.h"

namespace gpur {

// Returns the value of `body`.
TypedValue emit_function_body(ScalarEmitter& emitter, VariableTracker& variables,
                              const AstNode& body);

}  // namespace gpur
