// A large host operand of an operation on a gpu* object is borrowed: its Array reads R's own
// memory. C code may modify that memory after the call, so a lazy result must not keep reading it.
#pragma once

#include "graph/array.h"

namespace gpur {

void register_borrowed_operand(const Array& operand);

// Copies the registered operands that `result` still reads, to the device if they fit.
void copy_borrowed_operands(const Array& result);

}  // namespace gpur
