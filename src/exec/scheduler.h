// The scheduler: the only code that runs a graph. It executes the plans of exec/plan.h, and plans
// again when a step runs out of memory. An in-core step does not wait for the device.
#pragma once

#include <vector>

#include "exec/memory_budget.h"
#include "exec/plan.h"
#include "graph/ops.h"
#include "primitives/copy.h"
#include "primitives/fused_input.h"
#include "runtime/memory/fallback.h"

namespace gpur {

// Computes and keeps the elements of `array`, on the device or where `policy` allows.
void materialize(const Array& array, SpillPolicy policy = device_or_host);

// Launches the new Matmul node `product` as materialize() would, unless it should stay lazy.
void submit_product(const Array& product, SpillPolicy policy);

// Launches a new Reduce node in the same way. A large sum is deferred until the next evaluation, so
// that it can share its pass if that is of a sibling. At most one is deferred.
void submit_reduction(const Array& reduction, SpillPolicy policy);

// Ends that delay, during which the reduction keeps its input alive.
void launch_deferred_reduction();

// Materializes `array` on the device. The result is one column at offset 0, for reading only.
MatrixRef evaluate(const Array& array);

// The same as a matrix in the shape of `array`. A lazy transpose is read in place, so the strides
// may be those of a transposed matrix.
MatrixRef evaluate_matrix(const Array& array);

// A new column-major matrix with the shape and the elements of `array`, which may be overwritten.
MatrixRef copy_matrix(const Array& array);

// Launches the part of a graph that should not stay lazy, and returns `array`. Call it on an array
// that is kept: as an R object, or by a loop that extends its graph.
Array retain(Array array);

// `arrays`, which have one length, as the input of a kernel that computes them as it reads them.
FusedInput fuse(const std::vector<Array>& arrays, Access access = Access::read);

// Materializes what `array` reads at other indices, after which it can be split into chunks.
void prepare_chunks(const Array& array);

// Makes the scheduler's choice for a kernel outside the graph that reads `array`: returns
// in_core(), or chunked() if the inputs of `array` cannot all be on the device.
template <class InCore, class Chunked>
auto run_in_core_or_chunked(const Array& array, bool may_spill_inputs, const InCore& in_core,
                            const Chunked& chunked) {
  const auto run_chunked = [&] {
    prepare_chunks(array);
    return chunked();
  };
  if (compute_footprint({array}).requires_chunks(may_spill_inputs)) return run_chunked();
  return run_with_fallback(in_core, run_chunked,
                           [&] { return compute_footprint({array}).has_spilled_input; });
}

}  // namespace gpur
