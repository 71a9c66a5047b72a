#include "primitives/copy.h"

#include <cstdlib>

#include "array/typed_kernel.h"

namespace gpur {
namespace {

constexpr Size bytes_per_item = 64;

bool is_dense_along_rows(const MatrixRef& matrix) {
  if (matrix.rows == 1 || matrix.cols == 1) return matrix.rows == 1;
  return std::abs(matrix.col_stride) < std::abs(matrix.row_stride);
}

// Launches a kernel of copy.cl over a matrix with the shape and type of `prototype`.
template <class... Values>
void launch_copy_kernel(const char* name, const MatrixRef& prototype, bool prefers_square,
                        const Values&... values) {
  if (prototype.length() == 0) return;
  Device& device = prototype.device();
  const Size local_size = get_default_local_size(device);
  // An element takes at least one register.
  const auto element_bytes = std::max(get_element_size(prototype.type), sizeof(int));
  const Size tile_size = local_size * bytes_per_item / static_cast<Size>(element_bytes);
  const int bits = ceil_log2(tile_size);
  const int square_bits = (bits + 1) / 2;
  const int preferred_row_bits =
      prefers_square ? std::max(square_bits, bits - ceil_log2(prototype.cols)) : bits;
  const int row_bits = std::min(preferred_row_bits, ceil_log2(prototype.rows));
  const Size tile_count = ceil_div(prototype.rows, Size{1} << row_bits) *
                          ceil_div(prototype.cols, tile_size >> row_bits);
  get_typed_kernel(device, prototype.type, {"copy"}, name,
                   {{"LOCAL_SIZE", local_size}, {"TILE", tile_size}, {"SQUARE_BITS", square_bits}})
      .launch(tile_count, local_size,
              pack_arguments(prototype.rows, prototype.cols, row_bits, values...));
}

}  // namespace

void copy(const MatrixRef& source, const MatrixRef& target) {
  const bool swaps_axes = is_dense_along_rows(source);
  const MatrixRef oriented_source = swaps_axes ? source.transposed() : source;
  const MatrixRef oriented_target = swaps_axes ? target.transposed() : target;
  const bool transposes = is_dense_along_rows(oriented_target);
  launch_copy_kernel(transposes ? "copy_transposed" : "copy", oriented_source, transposes,
                     oriented_source, static_cast<int>(source.conjugated != target.conjugated),
                     oriented_target);
}

MatrixRef clone(const MatrixRef& source) {
  MatrixRef target = MatrixRef::allocate(source.device(), source.type, source.rows, source.cols);
  copy(source, target);
  return target;
}

Array to_array(const MatrixRef& matrix) {
  const std::uint64_t max_capacity = 2 * get_byte_size(matrix.type, matrix.length()) + 1024;
  const bool is_whole_buffer = matrix.offset == 0 && matrix.is_contiguous() && !matrix.conjugated &&
                               matrix.buffer->capacity() <= max_capacity;
  return make_leaf(matrix.device(), matrix.type, {matrix.rows, matrix.cols},
                   storage::OnDevice{is_whole_buffer ? matrix.buffer : clone(matrix).buffer});
}

void fill(const MatrixRef& target, Scalar value, Scalar diagonal) {
  const MatrixRef oriented_target = is_dense_along_rows(target) ? target.transposed() : target;
  launch_copy_kernel("fill", oriented_target, false, make_scalar_argument(value, target.type),
                     make_scalar_argument(diagonal, target.type), oriented_target);
}

}  // namespace gpur
