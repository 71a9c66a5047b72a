#pragma once

#include "runtime/memory/memory_pool.h"

namespace gpur {

// OpenCL's handles for a buffer and its device, for code outside gpuR. They are not retained.
struct NativeHandles {
  void *buffer, *queue, *context, *device;
};

NativeHandles get_native_handles(const Buffer& buffer);

}  // namespace gpur
