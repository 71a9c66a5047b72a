#include "bridge/fallback/integer_sums.h"

#include "algorithms/exact_integers.h"
#include "algorithms/margins.h"
#include "bridge/fallback/placement.h"
#include "exec/download.h"
#include "exec/scheduler.h"
#include "graph/ops.h"

namespace gpur {
namespace {

Array mark_present(const Array& x) { return elementwise("!", {elementwise("is.na", {x})}); }

Array move_to_doubles(const Array& sums) {
  return cast(copy_to_device(sums, get_double_device()), DType::float64);
}

}  // namespace

double compute_integer_mean(const Array& x, bool na_rm, SpillPolicy policy) {
  const auto compute_sum = [&](const Array& terms) {
    const Array sum = reduce_all(Reduction::sum, terms, na_rm);
    materialize(sum, policy);
    return read_scalar(sum).real();
  };
  return compute_sum(x) / (na_rm ? compute_sum(mark_present(x)) : static_cast<double>(x.length()));
}

Array compute_integer_margin_means(const Array& x, const std::vector<std::size_t>& margins,
                                   bool na_rm, SpillPolicy policy) {
  const auto compute_sums = [&](const Array& terms) {
    const Array sums = reduce_to_margins(Reduction::sum, terms, margins, na_rm);
    materialize(sums, policy);
    return move_to_doubles(restore_margin_order(sums, margins));
  };
  const Array sums = compute_sums(x);
  const Size term_count = x.length() / std::max<Size>(sums.length(), 1);
  return elementwise("/", {sums, na_rm ? compute_sums(mark_present(x))
                                       : make_constant(sums.device(), DType::float64,
                                                       static_cast<double>(term_count))});
}

Array convert_exact_sums(const Array& sums, bool are_small) {
  if (sums.device().info().has_double) return cast(sums, DType::float64);
  if (!uses_float_by_default(sums)) return move_to_doubles(sums);
  if (are_small) return cast(sums, DType::float32);
  require_float_range(sums);
  const Array largest = reduce_all(Reduction::max, elementwise("abs", {sums}), true);
  return read_scalar(largest).real() >= 0x1p24 ? move_to_doubles(sums) : cast(sums, DType::float32);
}

}  // namespace gpur
