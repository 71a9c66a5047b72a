// Plans a graph for a device that exists only as a description, so that tests need no driver.
#pragma once

#include <cstdint>
#include <string>

#include "gpuR_types.h"

namespace gpur {

// `nodes` lists a graph, inputs first and the root last. Each is list(op, inputs, shape), where
// `inputs` holds 1-based indices of earlier nodes. `request` is "evaluate" or "retain". The last
// step of the plan is taken to run out of memory `failure_count` times.
//
// Returns the columns node, reason, strategy and strategy_reason, with a row for each step in the
// order of execution.
Rcpp::List describe_plan(const Rcpp::List& nodes, const std::string& request,
                         std::uint64_t device_bytes, bool may_spill, int failure_count);

}  // namespace gpur
