// Compiles a scalar function to OpenCL C. The types at a join are known only after all of its paths
// have been emitted, so passes repeat until the types reach a fixed point.
#include "codegen/scalar/control_flow.h"
#include "codegen/scalar_function.h"

namespace gpur {

CompiledScalarFunction compile_scalar_function(const AstNode& body,
                                               const std::vector<DType>& operand_types,
                                               DType real_type) {
  JoinStates joins;
  for (;;) {
    ScalarEmitter emitter(real_type);
    VariableTracker variables(emitter, joins);
    // The last operand is the iteration limit, which is not a variable.
    for (std::size_t k = 0; k + 1 < operand_types.size(); ++k) {
      variables.emit_store(k, {str_cat("operand", k), operand_types[k]});
    }
    const TypedValue result = emit_function_body(emitter, variables, body);
    if (variables.has_widened_join()) continue;

    CompiledScalarFunction function = emitter.finalize(operand_types, result);
    function.is_compute_bound =
        function.has_loops || function.exceeds_inline_limit() || body.count_library_calls() > 3;
    return function;
  }
}

}  // namespace gpur
