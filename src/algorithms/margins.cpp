#include "algorithms/margins.h"

#include <algorithm>

#include "algorithms/axis_permutation.h"
#include "exec/scheduler.h"
#include "primitives/reduce.h"

namespace gpur {
namespace {

// Adjacent axes that are all kept or all reduced, as one.
struct AxisGroup {
  Size extent;
  bool is_kept;
};
using AxisGroups = std::vector<AxisGroup>;

void append_axis(AxisGroups& groups, AxisGroup axis) {
  if (axis.extent == 1) return;
  if (groups.empty() || groups.back().is_kept != axis.is_kept) return groups.push_back(axis);
  groups.back().extent *= axis.extent;
}

Shape get_group_shape(const AxisGroups& groups) {
  std::vector<Size> extents(groups.size());
  std::transform(groups.begin(), groups.end(), extents.begin(),
                 [](const AxisGroup& group) { return group.extent; });
  return Shape(extents);
}

// Reduces the rows or the columns of a lazy permutation that keeps adjacent elements together.
Array reduce_permuted(Reduction reduction, const Array& x, const AxisGroups& groups, bool na_rm) {
  constexpr Size min_run_length = 8;  // a memory sector or two
  std::vector<std::size_t> kept, reduced;
  Size output_count = 1, length = 1;
  for (std::size_t axis = 0; axis < groups.size(); ++axis) {
    (groups[axis].is_kept ? kept : reduced).push_back(axis);
    (groups[axis].is_kept ? output_count : length) *= groups[axis].extent;
  }
  const bool has_short_runs = groups.size() > 2 && groups[0].extent < min_run_length;
  const bool reduces_rows = !groups.empty() && groups[has_short_runs ? 1 : 0].is_kept;
  std::vector<std::size_t> axes = reduces_rows ? kept : reduced;
  const std::vector<std::size_t>& trailing_axes = reduces_rows ? reduced : kept;
  axes.insert(axes.end(), trailing_axes.begin(), trailing_axes.end());
  const Array permuted = permute_axes(x.reshape(get_group_shape(groups)), axes);
  return reduces_rows ? reduce(reduction, permuted.reshape({output_count, length}), 1, na_rm)
                      : reduce(reduction, permuted.reshape({length, output_count}), 0, na_rm);
}

// Reduces `x`, of rank 3, over its second axis. The kernel computes the indices itself, which is
// several times faster than reading a permutation, but only if `x` fits on the device.
Array reduce_middle_axis(Reduction reduction, const Array& x, bool na_rm) {
  const Array lazy = reduce(reduction, x, 1, na_rm);
  const Shape& shape = x.shape();
  if (x.device().is_host() || shape[0] == 1 || shape[2] == 1 ||
      compute_footprint({x}).requires_chunks(true))
    return lazy;
  const auto launch = [&] {
    const FusedInput input = fuse({cast(x, lazy.node()->inputs[0].type())});
    return to_array(launch_reduce({reduction, 1, na_rm}, shape, input));
  };
  return run_with_fallback(
      launch, [&] { return lazy; }, [] { return true; });
}

// Whether the reduction of partial results is that of all the elements.
bool is_composable(Reduction reduction, bool na_rm) {
  return reduction == Reduction::sum || (reduction == Reduction::mean && !na_rm) ||
         reduction == Reduction::min || reduction == Reduction::max ||
         reduction == Reduction::any || reduction == Reduction::all;
}

Array reduce_groups(Reduction reduction, const Array& x, const AxisGroups& groups, bool na_rm) {
  const auto is_reduced = [](const AxisGroup& group) { return !group.is_kept; };
  const bool is_last_stage = std::count_if(groups.begin(), groups.end(), is_reduced) == 1;
  if (groups.size() <= 2 || x.length() == 0 ||
      !(is_last_stage || is_composable(reduction, na_rm))) {
    return reduce_permuted(reduction, x, groups, na_rm);
  }
  // Reducing the longest group first leaves the fewest partial results.
  const auto longest = std::max_element(groups.begin(), groups.end(), [](auto a, auto b) {
    return (a.is_kept ? 0 : a.extent) < (b.is_kept ? 0 : b.extent);
  });
  const Size inner = get_group_shape({groups.begin(), longest}).length();
  const Shape shape{inner, longest->extent, x.length() / inner / longest->extent};
  Array partial = reduce_middle_axis(reduction, x.reshape(shape), na_rm);
  if (is_last_stage) return partial;
  AxisGroups remaining(groups.begin(), longest);
  std::for_each(longest + 1, groups.end(), [&](AxisGroup group) { append_axis(remaining, group); });
  // A partial sum is NaN only for infinities of both signs, which must not be removed.
  return reduce_groups(reduction, partial, remaining, na_rm && reduction != Reduction::sum);
}

}  // namespace

Array reduce_to_margins(Reduction reduction, const Array& x,
                        const std::vector<std::size_t>& margins, bool na_rm) {
  AxisGroups groups;
  std::vector<Size> result_extents;
  for (std::size_t axis = 0; axis < x.shape().rank(); ++axis) {
    const bool is_kept = std::find(margins.begin(), margins.end(), axis) != margins.end();
    append_axis(groups, {x.shape()[axis], is_kept});
    if (is_kept) result_extents.push_back(x.shape()[axis]);
  }
  if (count_results(reduction) > 1) result_extents.push_back(count_results(reduction));
  return reduce_groups(reduction, x, groups, na_rm).reshape(Shape(result_extents));
}

Array restore_margin_order(const Array& result, const std::vector<std::size_t>& margins) {
  if (std::is_sorted(margins.begin(), margins.end())) return result;
  std::vector<std::size_t> axes(result.shape().rank(), margins.size());
  std::transform(margins.begin(), margins.end(), axes.begin(), [&](std::size_t margin) {
    return std::count_if(margins.begin(), margins.end(),
                         [&](std::size_t other) { return other < margin; });
  });
  return permute_coalesced(result, axes);
}

}  // namespace gpur
