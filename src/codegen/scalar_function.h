// A user's scalar function, as one node of the graph.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "codegen/ast.h"
#include "graph/array.h"

namespace gpur {

struct Operation;

// The function in OpenCL C, specialized for its operand types.
struct CompiledScalarFunction {
  // The parameter list and the body. The last operand is the iteration limit. With `has_loops`, the
  // flag of codegen/scalar/loop.cl follows. With `warning_messages`, the last parameter points to a
  // mask, in which it sets bit k for message k.
  std::string source;
  std::vector<std::string> warning_messages;
  DType result_dtype = DType::logical;
  bool has_loops = false;
  bool is_compute_bound = false;

  // The definitions that `source` depends on.
  std::set<std::pair<DType, std::string>> files;
  std::vector<std::pair<const Operation*, DType>> operations;

  // A kernel may read its input at several call sites, and would build too slowly if a large
  // function were inlined at each.
  bool exceeds_inline_limit() const { return operations.size() > 150; }
};

// Throws error_code::type if an operation is not defined for the type of its operands.
CompiledScalarFunction compile_scalar_function(const AstNode& body,
                                               const std::vector<DType>& operand_types,
                                               DType real_type);

class ScalarFunctionCache {
 public:
  explicit ScalarFunctionCache(AstNode body) : body_(std::move(body)) {}

  // The lazy result for the recycled `operands`. Evaluating it throws gpuR_iteration_limit if the
  // loops of one element exceed `max_iterations` in total.
  Array operator()(std::vector<Array> operands, int max_iterations);

 private:
  std::shared_ptr<const CompiledScalarFunction> get_or_compile(
      const std::vector<DType>& operand_types, DType real_type);

  struct Specialization {
    std::vector<DType> operand_types;
    DType real_type;
    std::shared_ptr<const CompiledScalarFunction> compiled;
  };

  AstNode body_;
  std::vector<Specialization> specializations_;
};

// Waits for the kernel of `op`, and throws if it set the loop flag.
void check_iteration_limit(const op::ScalarFunction& op);

}  // namespace gpur
