#include "algorithms/truth_values.h"

#include <algorithm>

#include "array/transfer.h"
#include "exec/chunk.h"
#include "exec/scheduler.h"

namespace gpur {
namespace {

TruthValues find_in_prefix(Size count, const FusedInput& test, Device& device) {
  const Size local_size = device.is_cpu() ? 1 : get_default_local_size(device);
  const Size per_item = device.is_cpu() ? 8192 : 16;
  const MatrixRef flags = upload(device, DType::integer, std::vector<int>{0});
  test.launch(DType::logical, {"truth_values"}, "find_truth_values",
              {{"LOCAL_SIZE", local_size}, {"PER_ITEM", per_item}},
              ceil_div(count, local_size * per_item), local_size, {flags.buffer, count});
  const int bits = download<int>(flags)[0];
  return {(bits & 2) != 0, (bits & 1) != 0};
}

TruthValues find_in_core(const Array& test) {
  constexpr Size prefix_length = Size{1} << 16;
  if (test.length() == 0) return {};
  const FusedInput input = fuse({cast(test, DType::logical)}, Access::peek);
  const TruthValues in_prefix =
      find_in_prefix(std::min(prefix_length, test.length()), input, test.device());
  const bool is_complete =
      test.length() <= prefix_length || (in_prefix.any_true && in_prefix.any_false);
  return is_complete ? in_prefix : find_in_prefix(test.length(), input, test.device());
}

TruthValues find_in_chunks(const Array& test) {
  TruthValues result;
  for (const Region& region : split_into_chunks(test)) {
    const TruthValues in_chunk = find_in_core(Chunk(test, region).get());
    result = {result.any_true || in_chunk.any_true, result.any_false || in_chunk.any_false};
    if (result.any_true && result.any_false) break;
  }
  return result;
}

}  // namespace

TruthValues find_truth_values(const Array& test, bool may_spill) {
  return run_in_core_or_chunked(
      test, may_spill, [&] { return find_in_core(test); }, [&] { return find_in_chunks(test); });
}

}  // namespace gpur
