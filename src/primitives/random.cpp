#include "primitives/random.h"

#include "array/typed_kernel.h"

namespace gpur {

MatrixRef generate_random(Device& device, DType type, Size length, const Distribution& distribution,
                          const PhiloxState& seed) {
  MatrixRef result = MatrixRef::allocate(device, type, length);
  const Size local_size = device.is_cpu() ? 1 : get_default_local_size(device);
  const Size per_item = device.is_cpu() ? 2048 : 4;
  const Size per_block = is_single(type) ? 4 : 2;
  const std::uint64_t counter = std::uint64_t{seed.counter[1]} << 32 | seed.counter[0];
  const std::array<std::uint32_t, 2> stream{seed.counter[2], seed.counter[3]};
  get_typed_kernel(device, type, {"local_barrier", "random"}, "generate_random",
                   {{"LOCAL_SIZE", local_size},
                    {"PER_ITEM", per_item},
                    {"NORMAL", distribution.is_normal ? 1 : 0}})
      .launch(ceil_div(length, local_size * per_item * per_block), local_size,
              {result.buffer, length, seed.key, counter, stream,
               make_scalar_argument(distribution.location, type),
               make_scalar_argument(distribution.scale, type)});
  return result;
}

}  // namespace gpur
