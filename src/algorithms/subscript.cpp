#include "algorithms/subscript.h"

#include <algorithm>
#include <cstdlib>

#include "algorithms/assign.h"
#include "algorithms/match.h"
#include "algorithms/which.h"
#include "array/na.h"
#include "array/transfer.h"
#include "exec/host_evaluation.h"
#include "exec/scheduler.h"
#include "primitives/copy.h"
#include "primitives/fused_input.h"
#include "runtime/error.h"

namespace gpur {
namespace {

Array make_index_constant(Device& device, Size value) {
  return make_constant(device, DType::index, static_cast<double>(value));
}

// `x operation value`, in 64-bit integers.
Array apply_index_operator(const Array& x, const char* operation, Size value) {
  return elementwise(operation, {cast(x, DType::index), make_index_constant(x.device(), value)});
}

Subscript make_indexed_subscript(const Array& indices, Size first) {
  return {indices.length(), first, 0, indices};
}

// All indices except those from `first` to before `end`.
Subscript exclude_range(Device& device, Size first, Size end, Size extent) {
  end = std::min(end, extent);
  if (first >= end) return Subscript::all(extent);
  const Size count = extent - (end - first);
  if (first == 0 || end == extent) return {count, first == 0 ? end : 0};
  const Array k = arange(device, count);
  return make_indexed_subscript(
      elementwise(
          "+", {k, apply_index_operator(apply_index_operator(k, ">=", first), "*", end - first)}),
      0);
}

Subscript exclude_indices(const Array& negative, Size extent) {
  Device& device = negative.device();
  const Array excluded =
      elementwise("-", {make_index_constant(device, -1), cast(negative, DType::index)});
  const Array kept =
      assign(make_constant(device, DType::logical, 1.0, extent), excluded,
             make_constant(device, DType::logical, 0.0), false, DuplicateIndices::possible);
  return make_indexed_subscript(find_true_indices(kept, false), 0);
}

}  // namespace

IndexSummary summarize_indices(const Array& subscripts, Size extent) {
  const Size count = subscripts.length();
  if (count == 0) return {};
  Device& device = subscripts.device();
  if (device.is_host()) {
    const HostElements elements = get_host_elements(cast(subscripts, DType::index));
    const auto* const first = static_cast<const Size*>(elements->at(0));
    return summarize_host_indices(
        extent, [&](const auto& visit) { std::for_each(first, first + count, visit); });
  }
  evaluate(subscripts);
  const MatrixRef flags = MatrixRef::allocate(device, DType::integer, 6);
  fill(flags, 0.0);
  const Size local_size = device.is_cpu() ? 1 : get_default_local_size(device);
  const Size per_item = device.is_cpu() ? 8192 : 16;
  fuse({cast(subscripts, DType::index)})
      .launch(DType::index, {"index_summary"}, "summarize_indices",
              {{"LOCAL_SIZE", local_size}, {"PER_ITEM", per_item}},
              ceil_div(count, local_size * per_item), local_size, {flags.buffer, extent, count});
  const std::vector<int> is_set = download<int>(flags);
  Size max_index = 0;
  if (is_set[4] != 0) {
    const Array largest = reduce_all(Reduction::max, cast(subscripts, DType::index), true);
    max_index = download<Size>(evaluate(largest))[0];
  }
  return {is_set[0] != 0, is_set[1] != 0, is_set[2] != 0,
          is_set[3] != 0, max_index,      is_set[5] != 0};
}

std::optional<Subscript> make_range_subscript(Device& device, Size first, Size step, Size count,
                                              Size extent) {
  if (count == 0) return Subscript{};
  const Size last = first + (count - 1) * step;
  const Size lowest = std::min(first, last);
  const Size highest = std::max(first, last);
  if (lowest > 0 && step != 0) {
    return Subscript{
        count, first - 1, step, std::nullopt, false, false, highest > extent ? highest : 0};
  }
  if (lowest == 0 && highest == 0) return Subscript{};
  if (highest < 0 && std::abs(step) <= 1)
    return exclude_range(device, -highest - 1, -lowest, extent);
  return std::nullopt;
}

Subscript make_numeric_subscript(const Array& subscripts, const IndexSummary& summary,
                                 Size extent) {
  if (summary.has_negative) {
    if (!summary.has_positive && !summary.has_na) return exclude_indices(subscripts, extent);
    fail(error_code::index, "only 0's may be mixed with negative subscripts, but these include ",
         summary.has_positive ? "positive values" : "NA");
  }
  Array indices = subscripts;
  if (summary.has_zero) {
    const Array zero = apply_index_operator(indices, "==", 0);
    const Array kept = elementwise("|", {elementwise("is.na", {zero}), elementwise("!", {zero})});
    indices = gather(indices, find_true_indices(kept, false));
  }
  return {indices.length(), -1, 0, indices, summary.is_unsorted, summary.has_na, summary.max_index};
}

Subscript make_mask_subscript(const Array& mask, Size extent) {
  if (mask.length() == 0) return {};
  Subscript subscript = make_indexed_subscript(
      find_true_indices(recycle(mask, std::max(extent, mask.length())), true), 0);
  if (mask.length() > extent) subscript.max_index = mask.length();
  return subscript;
}

// As in R, the rest of a tuple is ignored after a subscript that is 0 or NA.
Subscript make_matrix_subscript(const Array& tuples, const Shape& shape) {
  const Size count = tuples.length() / static_cast<Size>(shape.rank());
  const auto get_column = [&](std::size_t axis) {
    return cast(slice(tuples, static_cast<Size>(axis) * count, count), DType::integer);
  };
  Array column = get_column(0), linear = column;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (axis > 0) column = elementwise("ifelse", {column, get_column(axis), column});
    const IndexSummary summary = summarize_indices(column, shape[axis]);
    if (summary.has_negative)
      fail(error_code::index, "negative values are not allowed in a matrix subscript");
    if (summary.max_index > 0) fail_out_of_bounds(summary.max_index, shape[axis], axis);
    if (axis == 0) continue;
    const Array term = apply_index_operator(apply_index_operator(column, "-", 1), "*",
                                            shape.multiply_extents(0, axis));
    linear = elementwise("+", {linear, term});
  }
  const Array subscripts = elementwise("ifelse", {column, linear, column});
  return make_numeric_subscript(subscripts, summarize_indices(subscripts, shape.length()),
                                shape.length());
}

Subscript mask_duplicate_indices(const Subscript& subscript) {
  if (!subscript.may_have_duplicates || !subscript.indices) return subscript;
  if (subscript.indices->device().is_host()) return subscript;  // the host assigns in order
  const Array indices = cast(*subscript.indices, DType::index).reshape(subscript.count);
  const Array na = make_constant(indices.device(), DType::index, na_double());
  const Array kept =
      elementwise("ifelse", {find_duplicate_rows(indices, Occurrence::last), na, indices});
  return make_indexed_subscript(to_array(evaluate(kept)), subscript.first);
}

std::string format_extent(Size extent, std::size_t axis) {
  if (axis > 1) return str_cat(extent, " slices along axis ", axis + 1);
  return str_cat(extent, axis == 0 ? " rows" : " columns");
}

void fail_out_of_bounds(Size subscript, Size extent, std::size_t axis) {
  fail(error_code::index, "subscript out of bounds: ", subscript, " is beyond the ",
       format_extent(extent, axis));
}

}  // namespace gpur
