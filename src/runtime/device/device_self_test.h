// A test of a driver's compiler: one small kernel with known results. The product's kernels have
// self-tests of their own, in blas/.
#pragma once

#include <functional>
#include <string>

#include "runtime/device/discovery.h"

namespace gpur {

class Queue;

struct SelfTestVerdict {
  std::string defect;  // why the device must not be used; empty if it passed
  bool supports_offsets = true;
};

// The verdict on this device and driver version, from the disk cache or else from a run on the
// queue that `open_queue` returns. Throws if a driver call fails, which is no verdict.
SelfTestVerdict get_self_test_verdict(const Device& device,
                                      const std::function<const Queue&()>& open_queue);

}  // namespace gpur
