#include "bridge/exact_operands.h"

#include <algorithm>

#include "bridge/altrep/coherence.h"
#include "bridge/fallback/placement.h"
#include "bridge/objects.h"
#include "bridge/operands.h"
#include "bridge/session.h"
#include "graph/cast.h"

namespace gpur {
namespace {

bool is_explicit_device_object(SEXP x) {
  return is_device_object(x) && !is_ordinary_device_vector(x);
}

}  // namespace

Device& select_operand_device(const std::vector<SEXP>& values) {
  const auto object = std::find_if(values.begin(), values.end(), is_explicit_device_object);
  return object == values.end() ? get_default_device() : Rcpp::as<Array>(*object).device();
}

Array convert_exact_operand(SEXP x, Device& device) {
  const Array array = is_explicit_device_object(x)
                          ? convert_operand(x, device)
                          : move_to_device(x, get_dtype(x), &device, false);
  return array.reshape(array.length());
}

std::pair<Array, Array> convert_comparable_operands(SEXP x, SEXP y) {
  Device& device = select_operand_device({x, y});
  const Array left = convert_exact_operand(x, device), right = convert_exact_operand(y, device);
  DType type = promote_types(left.type(), right.type());
  if (is_floating(type) && left.type() != right.type()) type = DType::float64;
  return {cast(left, type), cast(right, type)};
}

}  // namespace gpur
