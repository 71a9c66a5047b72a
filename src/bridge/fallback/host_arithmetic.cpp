#include "bridge/fallback/host_arithmetic.h"

#include "bridge/altrep/host_copy.h"
#include "bridge/dim.h"
#include "bridge/host_vector.h"
#include "exec/host_reduction.h"
#include "graph/operation.h"
#include "graph/ops.h"

namespace gpur {
namespace {

const char* get_r_type_name(DType type) { return Rf_type2char(to_sexptype(type)); }

// R recycles an operand itself.
Array remove_recycling(const Array& array) {
  const Node& node = *array.node();
  if (node.get_op<op::Constant>() != nullptr)
    return slice(array, 0, std::min<Size>(array.length(), 1));
  const auto* const op = node.get_op<op::Reindex>();
  if (op == nullptr) return array;
  const Size length = node.inputs[0].length();
  const bool is_recycled =
      op->map == (length == 1 ? IndexMap::linear(0, 0) : IndexMap{0, length, 1, 0});
  return is_recycled && array.length() % length == 0 ? node.inputs[0] : array;
}

SEXP call_node_function(const Node& node) {
  using Rcpp::List;
  const bool warns = node.warning_source != nullptr;
  const auto length = static_cast<double>(node.shape.length());
  const char* const type = get_r_type_name(node.type);
  if (const auto* const op = node.get_op<op::Elementwise>()) {
    return call_host_function(
        "apply_host_operation",
        List::create(op->operation->name, list_host_values(node.inputs, false), length, type,
                     warns));
  }
  if (node.get_op<op::Cast>() != nullptr) {
    return call_host_function(
        "apply_host_operation",
        List::create("identity", list_host_values(node.inputs, false), length, type, warns));
  }
  if (const auto* const op = node.get_op<op::Matmul>()) {
    std::vector<Array> operands;
    for (const Array& x : node.inputs) operands.push_back(x.reshape({x.rows(), x.cols()}));
    // R computes half of the product of a matrix with itself.
    if (operands[0].node() == operands[1].node() && operands[0].rows() == operands[1].rows() &&
        op->transpose_left != op->transpose_right)
      operands.pop_back();
    return call_host_function(
        "multiply_host_matrices",
        List::create(list_host_values(operands, true), op->transpose_left, op->transpose_right));
  }
  const auto* const op = node.get_op<op::Reduce>();
  // Only a binding's own implementation can return moments with the range of a double.
  if (op == nullptr || op->reduction == Reduction::scaled_moments) throw KernelRequiredError();
  return call_host_function("reduce_host_matrix", List::create(static_cast<int>(op->reduction) + 1,
                                                               list_host_values(node.inputs, true),
                                                               op->axis == 1, op->na_rm));
}

}  // namespace

HostElements compute_with_base_r(const Node& node) {
  const auto* const op = node.get_op<op::Reduce>();
  if (op != nullptr && is_comparison_reduction(op->reduction)) return reduce_by_comparison(node);
  return adopt_host_values(Rcpp::Shield<SEXP>(call_node_function(node)), node.type,
                           node.shape.length());
}

Rcpp::List list_host_values(const std::vector<Array>& arrays, bool with_dim) {
  Rcpp::List values(arrays.size());
  for (R_xlen_t k = 0; k < values.size(); ++k) {
    const Array array = with_dim ? arrays[k] : remove_recycling(arrays[k]);
    const HostElements elements =
        convert_host_elements(get_host_elements(array), to_host_dtype(array.type()));
    const Rcpp::Shield<SEXP> vector(wrap_off_heap(elements));
    // A long vector has no dim.
    if (with_dim && array.rows() <= INT_MAX) set_dim(vector, array.shape());
    MARK_NOT_MUTABLE(vector);
    values[k] = vector;
  }
  return values;
}

SEXP call_host_function(const char* function, SEXP arguments) {
  const Rcpp::Shield<SEXP> protected_arguments(arguments), name(Rf_mkString(function));
  return unwind_protect(
      [&] { return evaluate_in_package(Rf_lang3(Rf_install("do.call"), name, arguments)); });
}

HostElements adopt_host_values(SEXP values, DType type, Size length) {
  const DType r_type = get_host_vector_dtype(values);
  if (r_type != to_host_dtype(type) || Rf_xlength(values) != length) {
    fail(error_code::internal, "the host computed ", Rf_xlength(values), " values of type ",
         get_dtype_name(r_type), "; expected ", length, " of type ", get_dtype_name(type));
  }
  // Another ALTREP class may move its elements.
  const auto owner =
      std::make_shared<Rcpp::RObject>(ALTREP(values) ? copy_host_vector(values) : values);
  MARK_NOT_MUTABLE(*owner);
  return convert_host_elements(
      std::make_shared<HostArray>(r_type, length, get_readonly_data(*owner), owner), type);
}

}  // namespace gpur
