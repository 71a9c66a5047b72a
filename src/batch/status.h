// How the batch kernels report the members that fail.
#pragma once

#include <vector>

#include "batch/batch.h"

namespace gpur::batch {

// The MatrixStatus of each member, on the device; see STATUS_PARAMETERS in batch/batch.cl.
struct StatusBuffer {
  StatusBuffer(Device& device, Size member_count);
  std::vector<Failure> read_failures() const;  // waits for the device

  Size batch_size, generation;
  MatrixRef words;
};

// The two parameters that STATUS_PARAMETERS declares.
void append_argument(Arguments& arguments, const StatusBuffer& buffer);

}  // namespace gpur::batch
