#pragma once

#include "graph/array.h"

namespace gpur {

struct TruthValues {
  bool any_true = false, any_false = false;
};

// Which truth values occur in `test`. It waits for the device, but usually reads only a prefix of
// `test`, and leaves it lazy.
TruthValues find_truth_values(const Array& test, bool may_spill);

inline bool is_any_true(const Array& test) { return find_truth_values(test, false).any_true; }

}  // namespace gpur
