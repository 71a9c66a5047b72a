// Base R's warnings about element values, for operations that run after their call has returned.
#pragma once

#include "graph/array.h"

namespace gpur {

// Returns `result`, the new lazy result of a user's call, with its last operation checked for
// warnings, unless the R call stack suppresses them.
Array attach_warning_checks(Array result);

// cast() for a conversion that the user requested.
Array cast_with_warnings(const Array& array, DType type);

// Signals the warnings that device synchronizations have collected. R may jump out of this call, so
// no C++ object with a destructor may be alive.
void signal_pending_warnings();

}  // namespace gpur
