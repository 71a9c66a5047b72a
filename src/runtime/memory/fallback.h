// The retry after the device runs out of memory.
#pragma once

#include "runtime/error.h"

namespace gpur {

// Returns attempt(). If that runs out of memory and can_fall_back() then holds, returns fallback().
template <class Attempt, class Fallback, class Predicate>
auto run_with_fallback(const Attempt& attempt, const Fallback& fallback,
                       const Predicate& can_fall_back) {
  try {
    return attempt();
  } catch (const Error& error) {
    if (!error.is(error_code::out_of_memory) || !can_fall_back()) throw;
  }
  return fallback();
}

template <class Attempt, class Fallback>
auto run_with_fallback(const Attempt& attempt, const Fallback& fallback) {
  return run_with_fallback(attempt, fallback, [] { return true; });
}

}  // namespace gpur
