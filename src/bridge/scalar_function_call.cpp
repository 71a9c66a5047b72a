#include "bridge/scalar_function_call.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "algorithms/exact_integers.h"
#include "bridge/deferred_warnings.h"
#include "bridge/fallback/host_arithmetic.h"
#include "bridge/host_vector.h"
#include "bridge/objects.h"
#include "bridge/operands.h"
#include "bridge/operators.h"
#include "codegen/scalar_function.h"
#include "graph/ops.h"
#include "runtime/error.h"

namespace gpur {
namespace {

AstNode::Kind parse_ast_kind(std::string_view name) {
  // In the order of AstNode::Kind.
  constexpr std::array<std::string_view, 16> names{
      "literal", "get",    "operation", "cast",  "is_logical", "both",  "either",  "set",
      "block",   "branch", "scope",     "leave", "repeat",     "range", "seq_len", "give_up"};
  const auto* const match = std::find(names.begin(), names.end(), name);
  if (match == names.end()) fail(error_code::internal, "unknown syntax tree node '", name, "'");
  return static_cast<AstNode::Kind>(match - names.begin());
}

// `tree` is a result of new_ast_node() in R.
AstNode parse_ast(const Rcpp::List& tree) {
  AstNode node;
  node.kind = parse_ast_kind(Rcpp::as<std::string>(tree["kind"]));
  SEXP detail = tree["detail"];
  if (node.kind == AstNode::Kind::literal || node.kind == AstNode::Kind::cast) {
    node.type = get_host_vector_dtype(detail);
    const Rcomplex value = Rf_asComplex(detail);
    node.value = {is_complex(node.type) ? value.r : Rf_asReal(detail), value.i};
  } else if (node.kind == AstNode::Kind::operation) {
    node.name = Rcpp::as<std::string>(detail);
  } else if (detail != R_NilValue) {
    node.id = Rcpp::as<int>(detail);
  }
  for (SEXP child : Rcpp::List(tree["parts"])) node.children.push_back(parse_ast(child));
  return node;
}

// The pointer is created at the first call, and again after serialization has cleared it.
ScalarFunctionCache& get_scalar_function(const Rcpp::Environment& program) {
  SEXP cached = program.get("pointer");
  if (TYPEOF(cached) == EXTPTRSXP && R_ExternalPtrAddr(cached) != nullptr) {
    return *Rcpp::XPtr<ScalarFunctionCache>(cached);
  }
  const Rcpp::XPtr<ScalarFunctionCache> pointer(
      new ScalarFunctionCache(parse_ast(program.get("tree"))));
  program.assign("pointer", pointer);
  return *pointer;
}

// An object with the length and attributes of x, which allocates and launches nothing. It has the
// type of `result`, so that the memory pool expects no other size.
SEXP make_attribute_proxy(SEXP x, const Array& result) {
  return make_gpu_object(make_constant(result.device(), result.type(), 0.0, Rf_xlength(x)), x,
                         get_class_family(x));
}

// The last input of `node` is its iteration limit.
void run_on_host(const Rcpp::Environment& program, Node& node) {
  const Size length = node.shape.length();
  const Rcpp::Shield<SEXP> values(call_host_function(
      "run_program_on_host",
      Rcpp::List::create(program, list_host_values(node.inputs, false), static_cast<double>(length),
                         Rf_type2char(to_sexptype(node.type)))));
  node.set_storage(storage::OnHost{adopt_host_values(values, node.type, length)});
}

}  // namespace

SEXP call_scalar_function(const Rcpp::Environment& program, const Rcpp::List& operands,
                          int argument_count, int max_iterations) {
  const Array result = attach_warning_checks(get_scalar_function(program)(
      preserve_integers(convert_operand_list(operands)), max_iterations));
  if (result.device().is_host() && result.length() > 0) run_on_host(program, *result.node());
  Rcpp::RObject prototype = argument_count > 0 ? SEXP(operands[0]) : R_NilValue;
  for (int k = 1; k < argument_count; ++k) {
    SEXP x = operands[k];
    const bool is_recycled_scalar =
        Rf_xlength(x) == 1 && Rf_xlength(prototype) > 1 && !Rf_isArray(x);
    if (is_recycled_scalar) continue;
    const Rcpp::Shield<SEXP> sum(make_attribute_proxy(prototype, result)),
        next(make_attribute_proxy(x, result));
    prototype = apply_operator("+", sum, next);
  }
  return make_gpu_object(result, prototype, get_class_family(operands));
}

}  // namespace gpur
