#include "algorithms/repeat.h"

#include "algorithms/cumulative.h"
#include "algorithms/subscript.h"
#include "array/transfer.h"
#include "array/typed_kernel.h"
#include "exec/scheduler.h"
#include "runtime/error.h"

namespace gpur {
namespace {

// Integer sums overflow at R's largest integer; doubles are exact up to any vector length.
Array compute_run_ends(const Array& counts) {
  const CumulativeResult sums = compute_cumulative(CumulativeOp::sum, counts);
  if (!sums.overflowed) return sums.values;
  return cast(compute_cumulative(CumulativeOp::sum, cast(counts, DType::float64)).values,
              DType::index);
}

}  // namespace

Array repeat_each(const Array& x, const Array& times) {
  const Size run_count = times.length();
  if (run_count == 0) return x;
  const IndexSummary summary = summarize_indices(times, (Size{1} << 62) / run_count);
  if (summary.has_na || summary.has_negative || summary.max_index > 0) {
    fail(error_code::argument, "invalid 'times' argument: a count is ",
         summary.has_na ? "NA" : (summary.has_negative ? "negative" : "too large"));
  }
  const MatrixRef ends = evaluate(compute_run_ends(cast(times, DType::index)));
  const Size count = download<Size>(ends.row_range(run_count - 1, 1))[0];
  const MatrixRef source_indices = MatrixRef::allocate(x.device(), DType::index, count);
  const Size local_size = get_default_local_size(x.device());
  get_typed_kernel(x.device(), DType::index, {"lower_bound", "find_run"}, "find_run")
      .launch(ceil_div(count, local_size), local_size,
              {ends.buffer, run_count, source_indices.buffer, count});
  return gather(x, to_array(source_indices));
}

std::pair<Array, Array> make_kronecker_operands(const Array& x, const Array& y) {
  const Shape shape{y.rows(), x.rows(), y.cols(), x.cols()};
  return {broadcast(x.reshape({1, x.rows(), 1, x.cols()}), shape).reshape(shape.length()),
          broadcast(y.reshape({y.rows(), 1, y.cols(), 1}), shape).reshape(shape.length())};
}

}  // namespace gpur
