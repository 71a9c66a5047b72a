#include "algorithms/rank.h"

#include "algorithms/sort.h"
#include "array/typed_kernel.h"
#include "exec/scheduler.h"

namespace gpur {

Array rank_columns(const Array& x, Size rows, TiesMethod ties, NaPlacement na_placement) {
  Device& device = x.device();
  const bool is_integer = ties != TiesMethod::average && get_index_dtype(rows) == DType::integer;
  const DType type = is_integer ? DType::integer : get_default_real_dtype(device);
  if (x.length() == 0) return make_constant(device, type, 0.0, 0);

  const SortResult sorted =
      sort_columns({x, false, na_placement == NaPlacement::first}, rows, true);
  const MatrixRef ranks = MatrixRef::allocate(device, type, x.length());
  const Size local_size = device.is_cpu() ? 1 : get_default_local_size(device);
  const int elements_per_item = device.is_cpu() ? 16384 : 4;
  get_typed_kernel(device, x.type(), {"local_barrier", "rank"}, "rank_sorted",
                   {{"LOCAL_SIZE", local_size},
                    {"RANK_BYTES", get_element_size(type)},
                    {"RANK_IS_FLOATING", is_integer ? 0 : 1},
                    {"USE_64_BIT_INDEX", sorted.indices.type() == DType::index ? 1 : 0}})
      .launch(ceil_div(x.length(), local_size * elements_per_item), local_size,
              {ranks.buffer, evaluate(sorted.values).buffer, evaluate(sorted.indices).buffer, rows,
               x.length(), elements_per_item, static_cast<int>(ties),
               static_cast<int>(na_placement == NaPlacement::keep)});
  return to_array(ranks);
}

}  // namespace gpur
