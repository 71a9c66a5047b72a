// Launches the kernels that are based on sparse/sparse_entries.cl.
#pragma once

#include "array/typed_kernel.h"
#include "graph/array.h"

namespace gpur::sparse {

// A kernel of <file>.cl, with `type` as T.
class EntryKernel {
 public:
  EntryKernel(Device& device, DType type, const char* file, const char* name);

  // One work-item for each of `count` elements.
  void launch_elements(Size count, const Arguments& arguments) const;

  // For FOR_EACH_ENTRY. The kernel's last parameters are ROW_PARAMETERS.
  void launch_entries(const Array& offsets, Size entry_count, Arguments arguments) const;

  Size local_size() const { return local_size_; }

 private:
  Size local_size_, entries_per_item_;
  Kernel& kernel_;
};

}  // namespace gpur::sparse
