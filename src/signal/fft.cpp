#include "signal/fft.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "exec/scheduler.h"
#include "graph/operation.h"
#include "runtime/error.h"
#include "signal/fft_plan.h"

namespace gpur {
namespace {

struct Axis {
  Size stride, extent;
  std::vector<FftTile> passes;  // none for Bluestein's algorithm
};

// The transform of real values is conjugate symmetric, so about half of the first pass's outputs
// determine the rest: of every `period` consecutive elements, later passes need the first `kept`.
struct Symmetry {
  Size period = 1, kept = 1;
  std::array<std::int32_t, 4> inner_extents{1, 1, 1, 1};  // of the axes before the last

  bool drops_rows() const { return kept < period; }
  Size shrink(Size length) const { return length / period * kept; }
  Size expand(Size length) const { return length / kept * period; }
};

struct FftPass {
  FftTile tile;
  const Axis& axis;
  Size span;  // the product of the lengths of the axis's earlier passes
  bool is_last;
};

bool needs_64_bit_index(Size length) { return length > std::numeric_limits<int>::max(); }

// pi / (2 n), as compute_root() in signal/roots_of_unity.cl takes it.
Argument make_unit_angle(Size n, DType type) {
  constexpr double half_pi = 1.5707963267948966;
  return make_scalar_argument(half_pi / static_cast<double>(n), to_real_dtype(type));
}

// A pass has a copy of its input's code for each value of a work-item, which must compile quickly.
bool is_cheap_to_inline(const Array& x) {
  constexpr std::size_t max_node_count = 12;
  const auto is_cheap = [](const FusedNode& fused) {
    const Node& node = *fused.array->node();
    const auto* const elementwise = node.get_op<op::Elementwise>();
    return elementwise != nullptr ? elementwise->operation->is_builtin()
                                  : node.get_op<op::ScalarFunction>() == nullptr;
  };
  const std::vector<FusedNode> nodes = list_fused_nodes(x);
  return nodes.size() <= max_node_count && std::all_of(nodes.begin(), nodes.end(), is_cheap);
}

// `length` is that of the whole transform, with no rows dropped.
Array run_pass(const Array& x, Size length, const FftPass& pass, Symmetry symmetry,
               bool is_inverse) {
  const FftTile& tile = pass.tile;
  const Size input_stride = pass.axis.stride * pass.axis.extent / tile.length;
  const Size output_stride = pass.axis.stride * pass.span;
  const bool is_first = output_stride == 1;
  if (is_first && !symmetry.drops_rows()) symmetry.period = symmetry.kept = tile.length;
  const auto get_stored = [&](Size count) { return is_first ? count : symmetry.shrink(count); };
  const Size column_count = get_stored(length / tile.length);

  const FusedInput input = fuse({x});
  const MatrixRef result =
      MatrixRef::allocate(x.device(), x.type(), pass.is_last ? length : symmetry.shrink(length));
  input.launch(x.type(), {"local_barrier", "roots_of_unity", "butterflies", "fft_pass"},
               "transform_columns",
               {{"RADIX_0", tile.radices[0]},
                {"RADIX_1", tile.radices[1]},
                {"RADIX_2", tile.radices[2]},
                {"RADIX_3", tile.radices[3]},
                {"WIDTH", tile.width},
                {"LOCAL_SIZE", tile.local_size},
                {"VALUE_COUNT", tile.value_count},
                {"PITCH", tile.pitch},
                {"IS_INPUT_CONTIGUOUS", input_stride == 1},
                {"IS_OUTPUT_CONTIGUOUS", is_first},
                {"WRITES_CONJUGATES", pass.is_last && symmetry.drops_rows()},
                {"USE_64_BIT_INDEX", needs_64_bit_index(length)}},
               ceil_div(column_count, tile.width), tile.local_size,
               {result.buffer, column_count, get_stored(input_stride), get_stored(output_stride),
                pass.axis.stride, pass.span, symmetry.period, symmetry.kept, symmetry.inner_extents,
                static_cast<int>(is_inverse), make_unit_angle(pass.span * tile.length, x.type())});
  return to_array(result);
}

Axis plan_axis(const Array& x, Size stride, Size extent) {
  return {stride, extent, plan_fft_passes(x.device(), x.type(), extent, stride == 1)};
}

// Transforms the complex `x` along `axis`.
Array run_passes(Array x, const Axis& axis, bool is_inverse, const Symmetry& symmetry = {},
                 bool is_last_axis = true) {
  const Size length = axis.stride == 1 ? x.length() : symmetry.expand(x.length());
  Size span = 1;
  for (const FftTile& tile : axis.passes) {
    const bool is_last = is_last_axis && &tile == &axis.passes.back();
    x = run_pass(x, length, {tile, axis, span, is_last}, symmetry, is_inverse);
    span *= tile.length;
  }
  return x;
}

// See signal/chirp.cl. `axis` has the length of the transform, and `x` has `input_extent` there.
Array multiply_by_chirp(const Array& x, const Axis& axis, Size input_extent, Size extent,
                        bool is_symmetric, bool is_conjugated) {
  const FusedInput input = fuse({x});
  const Size length = x.length() / input_extent * extent;
  const MatrixRef result = MatrixRef::allocate(x.device(), x.type(), length);
  const Size local_size = get_default_local_size(x.device());
  input.launch(x.type(), {"local_barrier", "roots_of_unity", "chirp"}, "multiply_by_chirp",
               {{"LOCAL_SIZE", local_size},
                {"USE_64_BIT_INDEX", needs_64_bit_index(std::max(length, x.length()))}},
               ceil_div(length, local_size), local_size,
               {result.buffer, length, axis.stride, extent, input_extent, axis.extent,
                static_cast<int>(is_symmetric), static_cast<int>(is_conjugated),
                make_unit_angle(2 * axis.extent, x.type())});
  return to_array(result);
}

// With the chirp c[k] = exp(-pi i k^2 / n), the transform is c * convolution(c * x, conj(c)), and
// the convolution can be padded to a fast length.
Array run_bluestein(const Array& x, const Axis& axis, bool is_inverse) {
  const Size n = axis.extent, padded = get_padded_fft_length(2 * n - 1);
  const Axis padded_axis = plan_axis(x, axis.stride, padded);
  if (padded_axis.passes.empty() || n > std::numeric_limits<std::uint32_t>::max()) {
    fail(error_code::shape, "the device cannot compute a Fourier transform of length ", n);
  }
  const Array scale = make_constant(x.device(), x.type(), 1 / static_cast<double>(padded), n);
  const Array response =
      run_passes(multiply_by_chirp(scale, {1, n, {}}, n, padded, true, !is_inverse),
                 plan_axis(x, 1, padded), false);
  Array y =
      run_passes(multiply_by_chirp(x, axis, n, padded, false, is_inverse), padded_axis, false);
  const Shape shape{axis.stride, padded, y.length() / (axis.stride * padded)};
  y = elementwise("*", {y.reshape(shape), broadcast(response.reshape({1, padded, 1}), shape)});
  y = run_passes(std::move(y), padded_axis, true);
  return multiply_by_chirp(y, axis, padded, n, false, is_inverse);
}

// The symmetry that the passes over `axes` can use, if the input is real.
Symmetry find_symmetry(const std::vector<Axis>& axes) {
  constexpr std::size_t max_rank = 4;
  constexpr Size alignment = 8;  // of the rows that later passes read, in elements
  const auto uses_bluestein = [](const Axis& axis) { return axis.passes.empty(); };
  if (axes.empty() || axes.size() > max_rank || (axes.size() == 1 && axes[0].passes.size() == 1) ||
      std::any_of(axes.begin(), axes.end(), uses_bluestein)) {
    return {};
  }
  const Size period = axes[0].passes[0].length;
  Symmetry symmetry{period, round_up(period / 2 + 1, alignment)};
  for (std::size_t k = 0; k + 1 < axes.size(); ++k) {
    symmetry.inner_extents.at(k) = static_cast<std::int32_t>(axes[k].extent);
  }
  return symmetry.drops_rows() ? symmetry : Symmetry{};
}

}  // namespace

Array compute_fft(const Array& x, std::size_t axis_count, bool is_inverse) {
  x.device().require_opencl();
  const DType type = is_floating(x.type()) ? x.type() : get_default_real_dtype(x.device());
  if (!is_cheap_to_inline(x)) evaluate(x);
  Array y = cast(x, make_floating_dtype(true, is_single(type)));
  if (x.length() == 0) return y;

  std::vector<Axis> axes;
  for (std::size_t k = 0; k < axis_count; ++k) {
    if (x.shape()[k] > 1)
      axes.push_back(plan_axis(y, x.shape().multiply_extents(0, k), x.shape()[k]));
  }
  const Symmetry symmetry = is_complex(type) ? Symmetry{} : find_symmetry(axes);
  for (const Axis& axis : axes) {
    y = axis.passes.empty()
            ? run_bluestein(y, axis, is_inverse)
            : run_passes(std::move(y), axis, is_inverse, symmetry, &axis == &axes.back());
  }
  return y.reshape(x.shape());
}

}  // namespace gpur
