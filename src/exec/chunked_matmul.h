// The product of matrices that cannot all be on the device at once. See docs/streaming.md.
#pragma once

#include "exec/chunk_writer.h"
#include "exec/in_core_matmul.h"

namespace gpur {

// Computes the product in `type`. `evaluate` materializes an operand that stays on the device.
void compute_chunked_matmul(const GemmOperands& operands, DType type, MatrixEvaluator evaluate,
                            ChunkWriter& writer);

}  // namespace gpur
