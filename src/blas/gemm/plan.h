#pragma once

#include "blas/gemm/problem.h"
#include "blas/tuning/tuning_table.h"

namespace gpur::blas {

struct GemmPlan {
  std::size_t shape_index;  // into Tuning::shapes
  Size split_count;
  double cycles;  // the estimated time
};

// The fastest tile shape and split count according to a cost model. The plan depends only on the
// problem's dimensions, so the same call always sums in the same order.
GemmPlan plan_gemm(const GemmProblem& problem, const Tuning& tuning);

// Whether k must be divided among several launches.
bool risks_watchdog(const GemmPlan& plan, const GemmProblem& problem, const Tuning& tuning);

// The first tuning for `problem` that has not failed. The next product may invalidate it.
const Tuning& get_current_tuning(const GemmProblem& problem);

// The same for small products, which never start a first-use tuning.
const Tuning& get_current_tuning(Device& device, DType type);

}  // namespace gpur::blas
