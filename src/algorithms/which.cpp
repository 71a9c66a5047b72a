#include "algorithms/which.h"

#include "algorithms/scan.h"
#include "array/na.h"
#include "exec/host_evaluation.h"
#include "graph/ops.h"
#include "primitives/copy.h"

namespace gpur {
namespace {

Array find_host_true_indices(const Array& mask, bool keep_na) {
  const HostElements elements = get_host_elements(cast(mask, DType::logical));
  const auto* const values = static_cast<const int*>(elements->at(0));
  const auto is_kept = [&](int value) { return value == na_integer ? keep_na : value != 0; };
  const auto result = std::make_shared<HostArray>(
      DType::index, std::count_if(values, values + mask.length(), is_kept));
  auto* index = static_cast<Size*>(result->at(0));
  for (Size k = 0; k < mask.length(); ++k) {
    if (is_kept(values[k])) *index++ = values[k] == na_integer ? na_index : k;
  }
  return make_host_leaf(mask.device(), result);
}

}  // namespace

Array find_true_indices(const Array& mask, bool keep_na) {
  if (mask.length() == 0) return make_constant(mask.device(), DType::index, 0.0, 0);
  if (mask.device().is_host()) return find_host_true_indices(mask, keep_na);
  Scan scan(cast(mask, DType::logical), DType::index, "which", {{"KEEP_NA", keep_na ? 1 : 0}});
  const MatrixRef indices =
      MatrixRef::allocate(mask.device(), DType::index, scan.read_final_state());
  if (indices.length() > 0) scan.write(indices);
  return to_array(indices);
}

}  // namespace gpur
