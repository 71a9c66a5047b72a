// Runs steps whose inputs are all on the device at once. Code outside exec/ calls the scheduler,
// which also handles arrays that do not fit; chunks fit by construction, and come here directly.
#pragma once

#include <vector>

#include "exec/plan.h"
#include "primitives/fused_input.h"

namespace gpur {

// Materializes the output of `step`, whose prerequisites have run.
void launch_in_core(const Step& step);

// Brings what a kernel loads for `arrays` to the device, and binds it. The steps of plan_fusion()
// must have run.
FusedInput bind_fused_input(const std::vector<Array>& arrays, Access access,
                            KernelContext context = {});

// `array` as a matrix, once get_matrix_source(array) is on the device.
MatrixRef get_matrix_ref(const Array& array);

// evaluate(), evaluate_matrix() and fuse() of exec/scheduler.h, with no chunking and no retry.
MatrixRef evaluate_in_core(const Array& array);
MatrixRef evaluate_matrix_in_core(const Array& array);
FusedInput fuse_in_core(const std::vector<Array>& arrays, Access access);

// fuse_in_core() for the reduction kernel, whose `inputs` are matrices of one shape.
FusedInput fuse_for_reduction(const std::vector<Array>& inputs);

// The results of `op` for the matrix `input`, in the same way.
MatrixRef reduce_in_core(const op::Reduce& op, const Array& input);

}  // namespace gpur
