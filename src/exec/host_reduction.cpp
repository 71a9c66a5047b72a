#include "exec/host_reduction.h"

#include <cmath>
#include <tuple>

#include "array/na.h"

namespace gpur {
namespace {

struct HostExtrema {
  double min = INFINITY, max = -INFINITY;
  double first_min = na_double(), first_max = na_double(), last_max = na_double();
  double missing = 0;  // NaN if an element is, and NA if an element is that
};

HostExtrema find_host_extrema(const double* first, Size length, Size stride, bool na_rm) {
  HostExtrema extrema;
  for (Size k = 0; k < length; ++k) {
    const double x = first[k * stride];
    if (std::isnan(x)) {
      const bool has_na = (bit_cast<std::uint64_t>(extrema.missing) & 0xffffffffU) == na_payload;
      if (!na_rm && !has_na) extrema.missing = x;
      continue;
    }
    const bool is_first = std::isnan(extrema.first_min);
    const auto index = static_cast<double>(k);
    if (is_first || x < extrema.min) std::tie(extrema.min, extrema.first_min) = std::pair(x, index);
    if (is_first || x > extrema.max) std::tie(extrema.max, extrema.first_max) = std::pair(x, index);
    if (x == extrema.max) extrema.last_max = index;
  }
  return extrema;
}

// A logical vector has a TRUE if its maximum is 1, and a FALSE if its minimum is 0.
double finalize_host_extrema(const HostExtrema& extrema, Reduction reduction) {
  if (reduction == Reduction::any && extrema.max == 1) return 1;
  if (reduction == Reduction::all && extrema.min == 0) return 0;
  if (std::isnan(extrema.missing)) return extrema.missing;
  switch (reduction) {
    case Reduction::any:
      return 0;
    case Reduction::all:
      return 1;
    case Reduction::max:
      return extrema.max;
    case Reduction::first_min:
      return extrema.first_min;
    case Reduction::first_max:
      return extrema.first_max;
    case Reduction::last_max:
      return extrema.last_max;
    default:
      return extrema.min;
  }
}

}  // namespace

bool is_comparison_reduction(Reduction reduction) {
  return reduction >= Reduction::min && reduction <= Reduction::range;
}

HostElements reduce_by_comparison(const Node& node) {
  const auto& op = std::get<op::Reduce>(node.op);
  const Array& input = node.inputs[0];
  const HostElements values = convert_host_elements(get_host_elements(input), DType::float64);
  const auto results = std::make_shared<HostArray>(DType::float64, node.shape.length());
  auto* const result = static_cast<double*>(results->at(0));
  const Size rows = input.rows(), count = op.axis == 0 ? input.cols() : rows;
  for (Size k = 0; k < count; ++k) {
    const auto* const first = static_cast<const double*>(values->at(op.axis == 0 ? k * rows : k));
    const HostExtrema extrema = op.axis == 0
                                    ? find_host_extrema(first, rows, 1, op.na_rm)
                                    : find_host_extrema(first, input.cols(), rows, op.na_rm);
    result[k] = finalize_host_extrema(extrema, op.reduction);
    if (op.reduction == Reduction::range) {
      result[count + k] = finalize_host_extrema(extrema, Reduction::max);
    }
  }
  return convert_host_elements(results, node.type);
}

}  // namespace gpur
