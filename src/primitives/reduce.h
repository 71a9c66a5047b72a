// Launches the reduction kernel, which computes a fused input as it reads it.
#pragma once

#include <array>
#include <memory>

#include "primitives/fused_input.h"

namespace gpur {

// The results of `op` for `input`, a matrix of the given shape, as one column. If `op.axis` is 1,
// the shape may have a third axis. An input with a grid must have the rows of `shape`, and at least
// two rows and columns.
MatrixRef launch_reduce(const op::Reduce& op, const Shape& shape, const FusedInput& input);

// Whether launch_sum_pair() takes `op` for a matrix of `shape` and `type`.
bool allows_sum_pair(const op::Reduce& op, const Shape& shape, DType type);

// launch_reduce() for each of the two arrays of `input`, in one pass. The operations are sums or
// means, with the same `axis` and `na_rm`.
std::array<MatrixRef, 2> launch_sum_pair(const std::array<op::Reduce, 2>& ops, const Shape& shape,
                                         const FusedInput& input);

// The states of a reduction that another kernel accumulates with primitives/reducers.cl:
// `state_count` consecutive ones for each output, all of which it must write.
class ReductionStates {
 public:
  ReductionStates(const op::Reduce& op, Device& device, DType input_type, Size output_count,
                  Size state_count);

  const std::shared_ptr<Buffer>& buffer() const { return buffer_; }

  // Merges the states, and returns the results as launch_reduce() does.
  MatrixRef finalize() const;

 private:
  op::Reduce op_;
  DType input_type_;
  Size output_count_, state_count_;
  std::shared_ptr<Buffer> buffer_;
};

// What selects a reduction in primitives/reducers.cl: the macro REDUCER, and the argument
// `variant`.
struct ReducerSelector {
  int reducer, variant;
};
ReducerSelector select_reducer(Reduction reduction);

// A reduction whose input arrives in chunks along the reduced axis. It keeps the reducer's state
// for each output, so the result is as accurate as that of a single launch.
class PartialReduction {
 public:
  PartialReduction(const op::Reduce& op, Device& device, DType input_type, Size output_count);

  // `first_index` is where the chunk starts on the reduced axis. The first chunk starts at 0.
  void accumulate(const Shape& shape, const FusedInput& chunk, Size first_index);

  // The results, after at least two chunks.
  MatrixRef finalize();

 private:
  op::Reduce op_;
  Device& device_;
  DType input_type_;
  Size output_count_;
  // Each holds two states for each output: the running one and that of the last chunk. A merge
  // reads the first buffer and writes the second, and they are then swapped.
  std::array<std::shared_ptr<Buffer>, 2> states_;
  int state_count_ = 0;  // of each output in the first buffer
};

}  // namespace gpur
