#include "sparse/entry_kernels.h"

#include "exec/scheduler.h"

namespace gpur::sparse {

EntryKernel::EntryKernel(Device& device, DType type, const char* file, const char* name)
    : local_size_(device.is_cpu() ? 1 : get_default_local_size(device)),
      entries_per_item_(device.is_cpu() ? 8192 : 64),
      kernel_(get_typed_kernel(
          device, type,
          {"real", "local_barrier", "compensated_sum", "lower_bound", "sparse_entries", file}, name,
          {{"LOCAL_SIZE", local_size_}, {"ENTRIES_PER_ITEM", entries_per_item_}})) {}

void EntryKernel::launch_elements(Size count, const Arguments& arguments) const {
  kernel_.launch(ceil_div(count, local_size_), local_size_, arguments);
}

void EntryKernel::launch_entries(const Array& offsets, Size entry_count,
                                 Arguments arguments) const {
  arguments.insert(arguments.end(), {evaluate(offsets).buffer, offsets.length() - 1, entry_count});
  kernel_.launch(ceil_div(entry_count, local_size_ * entries_per_item_), local_size_, arguments);
}

}  // namespace gpur::sparse
