#include "algorithms/assign.h"

#include "exec/download.h"
#include "exec/host_evaluation.h"
#include "exec/scheduler.h"
#include "exec/undo_log.h"

namespace gpur {
namespace {

// What may fail is computed first, so that a failure leaves the target unchanged.
FusedInput fuse_scatter_input(DType type, const Array& indices, const Array& values) {
  const std::vector<Array> arrays{cast(indices, DType::index),
                                  cast(recycle(values, indices.length()), type)};
  FusedInput input = fuse(arrays);
  if (!input.may_fail()) return input;
  for (const Array& array : arrays) evaluate(array);
  return fuse(arrays);
}

// An input that does not read the buffer of `target`, as that of x[i] <- rev(x) would.
FusedInput fuse_without_aliasing(const Array& target, const Array& indices, const Array& values) {
  FusedInput input = fuse_scatter_input(target.type(), indices, values);
  if (!target.is_on_device() || !input.reads(*target.node()->get_column().buffer)) return input;
  return fuse_scatter_input(target.type(), to_array(copy_matrix(indices)),
                            to_array(copy_matrix(values)));
}

Array assign_on_device(const Array& x, const Array& indices, const Array& values,
                       DuplicateIndices duplicates) {
  if (x.is_on_device() && is_logging_cheaper(x, indices.length())) {
    const UndoLog log = allocate_undo_log(x, indices.length());
    const FusedInput input = fuse_without_aliasing(x, indices, values);
    if (x.node()->owns_buffer()) {
      const MatrixRef target = x.node()->get_column();
      // A duplicate index would otherwise log the value that its first occurrence has written.
      const bool logs_first = duplicates == DuplicateIndices::possible;
      if (logs_first) launch_logging(input, target, log);
      launch_scatter(input, target, logs_first ? nullptr : &log);
      return supersede(x, log);
    }
  }
  const MatrixRef result = copy_matrix(x);
  scatter(result, indices, values);
  return to_array(result);
}

Array assign_on_host(const Array& x, const Array& indices, const Array& values) {
  const std::shared_ptr<HostArray> result = copy_to_host(x);
  scatter_on_host(*result, *copy_to_host(cast(indices, DType::index)),
                  *copy_to_host(cast(values, x.type())));
  return make_host_leaf(x.device(), result);
}

}  // namespace

void scatter(const MatrixRef& target, const Array& indices, const Array& values) {
  if (indices.length() == 0) return;
  require_same_device(target.device(), indices.device());
  launch_scatter(fuse_scatter_input(target.type, indices, values), target);
}

Array assign(const Array& x, const Array& indices, const Array& values, bool may_spill,
             DuplicateIndices duplicates) {
  if (indices.length() == 0) return x;
  require_same_device(x.device(), indices.device());
  if (x.device().is_host()) return assign_host_elements(x, indices, values);
  return run_with_fallback([&] { return assign_on_device(x, indices, values, duplicates); },
                           [&] { return assign_on_host(x, indices, values); },
                           [&] { return may_spill; });
}

}  // namespace gpur
