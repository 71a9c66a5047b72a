// Lets an assignment cost the size of its indices although arrays are immutable. The new array
// takes over the old one's buffer, and the old one keeps a log of the overwritten elements, from
// which it is restored if it is ever read again.
#pragma once

#include "graph/array.h"
#include "primitives/scatter.h"

namespace gpur {

// The cost in bytes of the logs that lead to `x`, and of one more with `count` entries.
std::uint64_t get_total_log_bytes(const Array& x, Size count);

// Whether logging `count` more elements of `x` is cheaper than copying it. It is not once the logs
// that lead to `x` would be larger than `x`.
bool is_logging_cheaper(const Array& x, Size count);

// Space for logging `count` more elements of `x`, for which is_logging_cheaper() must hold. In a
// run of assignments, consecutive logs share a buffer, since creating one costs more than a launch.
UndoLog allocate_undo_log(const Array& x, Size count);

// Records that the elements of `x` in `log` have been overwritten, and returns the array that its
// buffer now holds. `x` must be on the device.
Array supersede(const Array& x, const UndoLog& log);

// Gives a node that is in the undo log its elements again: on the device if they fit, and otherwise
// on the host.
void restore_from_undo_log(Node& node);

}  // namespace gpur
