// R's subscripts along one axis, resolved to the indices that they select.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "array/na.h"
#include "graph/array.h"

namespace gpur {

// The k-th 0-based index is first + k * step, or first + indices[k] if `indices` is set. `indices`
// keeps the type of the user's subscript, so that it is not copied, and may contain NA.
struct Subscript {
  Size count = 0, first = 0, step = 1;
  std::optional<Array> indices = std::nullopt;
  bool may_have_duplicates = false;
  bool has_na = false;
  Size max_index = 0;  // the largest 1-based subscript if that exceeds the extent; otherwise 0

  static Subscript all(Size extent) { return {extent}; }
  bool is_all(Size extent) const { return !indices && count == extent && first == 0 && step == 1; }
};

// The kinds of values in a vector of numeric subscripts, after truncation to integers.
struct IndexSummary {
  bool has_na = false, has_negative = false, has_zero = false, has_positive = false;
  Size max_index = 0;  // the largest subscript, if that exceeds the extent
  bool is_unsorted = false;
};

// The summary of subscripts in host memory. `for_each` calls its argument on each of them.
template <class ForEach>
IndexSummary summarize_host_indices(Size extent, const ForEach& for_each) {
  Size min_index = 1, max_index = 0, previous = na_index;
  IndexSummary summary;
  for_each([&](Size index) {
    summary.has_na |= index == na_index;
    summary.has_zero |= index == 0;
    summary.is_unsorted |= index <= previous;
    if (index != na_index) min_index = std::min(min_index, index);
    max_index = std::max(max_index, index);
    previous = index;
    return true;
  });
  summary.has_negative = min_index < 0;
  summary.has_positive = max_index > 0;
  summary.max_index = max_index > extent ? max_index : 0;
  return summary;
}

// Waits for the device.
IndexSummary summarize_indices(const Array& subscripts, Size extent);

// The 1-based subscripts first, first + step, ..., or nullopt if they need the general code path.
std::optional<Subscript> make_range_subscript(Device& device, Size first, Size step, Size count,
                                              Size extent);

// R's positive, negative and zero subscripts. Throws error_code::index for a mix that R rejects.
Subscript make_numeric_subscript(const Array& subscripts, const IndexSummary& summary, Size extent);

// A logical subscript, recycled. The caller sets `has_na` if it needs that.
Subscript make_mask_subscript(const Array& mask, Size extent);

// The elements of an array of `shape` that `tuples` selects, which has a column for each axis.
Subscript make_matrix_subscript(const Array& tuples, const Shape& shape);

// Replaces all but the last occurrence of each index by NA. It accepts at most 2^30 indices.
Subscript mask_duplicate_indices(const Subscript& subscript);

// For messages: "3 rows", for example, if the 0-based `axis` is the first.
std::string format_extent(Size extent, std::size_t axis);

// Throws error_code::index, for a subscript beyond the extent of an axis.
[[noreturn]] void fail_out_of_bounds(Size subscript, Size extent, std::size_t axis);

}  // namespace gpur
