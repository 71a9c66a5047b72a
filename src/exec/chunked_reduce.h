#pragma once

#include "exec/chunk_writer.h"

namespace gpur {

// Computes a Reduce node one chunk of its input at a time. Where a chunk cannot hold whole rows or
// columns, the reducer's own merge step combines their states.
void compute_chunked_reduce(op::Reduce op, const Array& input, ChunkWriter& writer);

}  // namespace gpur
