#include "bridge/batch_elementwise.h"

#include "bridge/deferred_warnings.h"
#include "bridge/operands.h"
#include "graph/ops.h"

namespace gpur {
namespace {

bool has_scalar_members(const BatchOperand& x) { return x.rows() * x.cols() == 1; }

// The `values` of `x`, arranged so that recycling aligns them with the members of `target`.
Array align_with_members(const Array& values, const BatchOperand& x, const BatchOperand& target) {
  const Size member_length = target.rows() * target.cols();
  if (x.is_vector) {
    if (member_length == 0 || (x.rows() > 0 && member_length % x.rows() == 0)) return values;
    fail(error_code::shape, "a vector of length ", x.rows(), " cannot be recycled to a member of ",
         target.format_shape(), ". For one scalar per member, use gpuBatch(x, dim = c(1, 1, ",
         target.batch_size(), ")).");
  }
  if (x.rows() == target.rows() && x.cols() == target.cols()) return values;
  if (!has_scalar_members(x)) {
    fail(error_code::shape, "non-conformable arrays: members of ", target.format_shape(), " and ",
         x.format_shape());
  }
  if (x.batch_size() == 1) return values;
  const Shape shape{member_length, x.batch_size()};
  return broadcast(values.reshape({1, x.batch_size()}), shape).reshape(shape.length());
}

}  // namespace

SEXP apply_batch_operator(const char* operation, const BatchOperand& x, const BatchOperand& y) {
  const Size batch_size = broadcast_batch_size(x, y);
  const bool has_shape_of_y =
      x.is_vector || (!y.is_vector && has_scalar_members(x) && !has_scalar_members(y));
  const BatchOperand& target = has_shape_of_y ? y : x;
  const bool has_names =
      target.get_axis_names(0) != R_NilValue || target.get_axis_names(1) != R_NilValue;
  const bool y_conforms = y.rows() == target.rows() && y.cols() == target.cols();
  const BatchOperand* names_source = !has_names && y_conforms ? &y : &target;
  const std::vector<Array> arrays = convert_operands({x.values, y.values});
  const Array values =
      attach_warning_checks(elementwise(operation, {align_with_members(arrays[0], x, target),
                                                    align_with_members(arrays[1], y, target)}));
  return make_batch_object(values, {target.rows(), target.cols(), batch_size},
                           {{{names_source, 0}, {names_source, 1}, select_batch_dimnames(x, y)}});
}

Array broadcast_to_batch(const BatchOperand& x, const BatchOperand& target) {
  const Size batch_size = broadcast_batch_size(x, target);
  const Array values = convert_operands({x.values, target.values})[0];
  return recycle(align_with_members(values, x, target), target.rows() * target.cols() * batch_size);
}

}  // namespace gpur
