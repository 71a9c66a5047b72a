// Broadcasting rules of elementwise operations on batches.
#pragma once

#include "bridge/batch_operand.h"

namespace gpur {

// A gpuBatch with the result of the binary operator `operation`.
SEXP apply_batch_operator(const char* operation, const BatchOperand& x, const BatchOperand& y);

// The elements of `x`, broadcast to the shape of `target`.
Array broadcast_to_batch(const BatchOperand& x, const BatchOperand& target);

}  // namespace gpur
