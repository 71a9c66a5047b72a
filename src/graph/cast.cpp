#include "graph/cast.h"

#include <cmath>

#include "array/na.h"

namespace gpur {

Array make_constant(Device& device, DType type, Scalar value, Shape shape) {
  const auto round_to_float = [](double x) { return widen_to_double(narrow_to_float(x)); };
  if (is_single(type)) value = {round_to_float(value.real()), round_to_float(value.imag())};
  return make_node(device, type, std::move(shape), op::Constant{value});
}

Array cast(const Array& x, DType type) {
  if (x.type() == type) return x;
  const auto* const constant = x.node()->get_op<op::Constant>();
  const bool preserves_value =
      (type > x.type() || is_floating(type)) && is_complex(type) >= is_complex(x.type());
  // The imaginary part of an integer NA made complex depends on R's version; the kernel knows it.
  const bool makes_na_complex = constant != nullptr && is_complex(type) && !is_floating(x.type()) &&
                                std::isnan(constant->value.real());
  if (constant != nullptr && preserves_value && !makes_na_complex) {
    return make_constant(x.device(), type, constant->value, x.shape());
  }
  return make_node(x.device(), type, x.shape(), op::Cast{}, {x});
}

}  // namespace gpur
