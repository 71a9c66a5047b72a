#include "sparse/matrix.h"

#include <algorithm>

#include "array/ptx_kernel.h"
#include "array/typed_kernel.h"
#include "blas/work_group.h"
#include "exec/scheduler.h"
#include "primitives/copy.h"

namespace gpur::sparse {
namespace {

// The number of columns of x for which a tile is loaded once.
constexpr Size column_block_width = 8;

// This many adjacent columns of x fill a GPU's memory transaction.
constexpr Size min_coalesced_columns = 4;

// The kernels of sparse_matmul.cl.
enum class ProductKernel : std::uint8_t { per_work_item, per_work_group, long_rows };

struct ProductConfig {
  ProductKernel kernel;
  Size local_size, tile_length, max_unsplit_length, block_width;
};

constexpr Size entries_per_item = 8;  // as in the kernel

bool has_contiguous_rows(const MatrixRef& x) {
  return x.col_stride == 1 && x.cols >= min_coalesced_columns;
}

// Whether a GPU's cache holds the columns of x that are in use together.
bool fits_cache(const MatrixRef& x) {
  return get_byte_size(x.type, x.rows, std::min(x.cols, column_block_width)) <= std::uint64_t{16}
                                                                                    << 20;
}

bool has_mean_row_length(const Pattern& pattern, Size length) {
  return pattern.nonzero_count() >= length * pattern.outer_size();
}

// Whether a GPU should use multiply_long_rows, which needs the rows of x to be contiguous.
bool has_long_rows(const Pattern& pattern) {
  return get_work_group_size(pattern.device()) > 1 && has_mean_row_length(pattern, 64);
}

// The number of adjacent columns of x, up to 16 bytes, that an aligned load reads.
Size get_vector_width(const MatrixRef& x) {
  auto width = static_cast<Size>(16 / get_element_size(x.type));
  while (x.cols % width != 0 || x.row_stride % width != 0 || x.offset % width != 0) width /= 2;
  return width;
}

ProductConfig choose_product_config(const Pattern& pattern, const MatrixRef& x, Size matrix_index) {
  const Device& device = pattern.device();
  const Size local_size =
      std::min<Size>(get_work_group_size(device), pattern.is_scattered() ? 256 : 128);
  constexpr Size max_tile_length = 8192;
  if (local_size == 1)
    return {ProductKernel::per_work_item, 1, max_tile_length, max_tile_length / 8,
            column_block_width};
  if (!has_contiguous_rows(x)) {
    const Size capacity = local_size * entries_per_item;
    const Size max_unsplit_length =
        pattern.max_row_length() > max_short_row_length ? capacity / 16 : max_short_row_length;
    const bool blocks_columns = !pattern.is_scattered() || fits_cache(x);
    return {ProductKernel::per_work_group, local_size, capacity - max_unsplit_length,
            max_unsplit_length, blocks_columns ? column_block_width : 1};
  }
  // The values of a later matrix in a batch may not be aligned.
  if (has_long_rows(pattern) && matrix_index == 0) {
    constexpr Size tile_length = 512;
    return {ProductKernel::long_rows, get_work_group_size(device), tile_length, tile_length / 2,
            get_vector_width(x)};
  }
  const Size target_work_item_count = 16384 * Size{device.info().compute_units};
  const Size path_length = pattern.outer_size() + pattern.nonzero_count();
  Size tile_length = 2 * max_short_row_length;
  while (tile_length < max_tile_length &&
         path_length / tile_length * x.cols > target_work_item_count)
    tile_length *= 2;
  return {ProductKernel::per_work_item, local_size, tile_length, tile_length / 2, 1};
}

// Scattered entries cost a memory transaction for each element of x, unless its rows are
// contiguous.
bool should_transpose_operand(const Pattern& pattern, const MatrixRef& x) {
  if (has_long_rows(pattern)) return x.col_stride != 1 && x.cols >= min_coalesced_columns;
  return pattern.is_scattered() && !pattern.device().is_cpu() && x.col_stride != 1 &&
         x.cols >= (fits_cache(x) ? min_coalesced_columns : column_block_width) &&
         pattern.nonzero_count() >= pattern.outer_size() + pattern.inner_size();
}

// On NVIDIA GPUs the loads bypass the L1 cache, if the driver supports the instruction.
Kernel& get_product_kernel(const Pattern& pattern, const MatrixRef& y, const ProductConfig& config,
                           const char* name) {
  Device& device = pattern.device();
  const auto build = [&](bool bypasses_l1) -> Kernel& {
    return get_typed_kernel(
        device, y.type, {"real", "blas_common", "work_group", "sparse_matmul"}, name,
        {{"LOCAL_SIZE", config.local_size},
         {"USE_64_BIT_INDEX", pattern.has_integer_starts() ? 0 : 1},
         {"BYPASSES_L1", bypasses_l1 ? 1 : 0},
         {"MAX_SHORT_ROW_LENGTH", max_short_row_length},
         {"VECTOR_WIDTH", config.kernel == ProductKernel::long_rows ? config.block_width : 0},
         {"ONE_COLUMN", config.kernel == ProductKernel::per_work_group && y.cols == 1 ? 1 : 0}});
  };
  if (!pattern.is_scattered() || config.kernel == ProductKernel::long_rows) return build(false);
  Kernel* const streaming =
      try_build_ptx_kernel(device, "sparse products", [&]() -> Kernel& { return build(true); });
  return streaming != nullptr ? *streaming : build(false);
}

}  // namespace

CsrMatrix make_csr_matrix(const CsrArrays& arrays) {
  return {std::make_shared<Pattern>(arrays.offsets, arrays.indices, arrays.cols), arrays.values};
}

CsrMatrix transpose(const CsrMatrix& a) {
  const Pattern::TransposedPattern& transposed = a.pattern->get_transposed();
  const Array row_starts = gather(a.pattern->offsets(), transposed.pattern->indices());
  const Array entries = elementwise("+", {row_starts, transposed.row_entries});
  return {transposed.pattern, retain(gather(a.values, entries))};
}

Array gather_batched(const Array& x, Size matrix_count, const Array& indices) {
  Device& device = x.device();
  const MatrixRef result = MatrixRef::allocate(device, x.type(), indices.length(), matrix_count);
  const Size local_size = get_default_local_size(device),
             groups_per_column = ceil_div(result.rows, local_size);
  if (result.length() == 0) return to_array(result);
  get_typed_kernel(device, x.type(), {"sparse_gather"}, "gather_columns")
      .launch(groups_per_column * matrix_count, local_size,
              {result.buffer, evaluate(x).buffer, evaluate(cast(indices, DType::index)).buffer,
               result.rows, x.length() / matrix_count, groups_per_column});
  return to_array(result);
}

Array get_diagonals(const CsrMatrix& a, Size matrix_count) {
  return gather_batched(a.values, matrix_count, a.pattern->get_diagonal_indices());
}

void multiply(const CsrMatrix& a, Size matrix_index, const MatrixRef& x, const MatrixRef& y) {
  Pattern& pattern = *a.pattern;
  if (y.length() == 0) return;
  if (pattern.nonzero_count() == 0) return fill(y, 0.0);
  Device& device = pattern.device();
  const ProductConfig config = choose_product_config(pattern, x, matrix_index);
  const Size local_size = config.local_size, column_count = x.cols;
  Tiling& tiling = pattern.get_tiling(config.tile_length, config.max_unsplit_length);
  const auto get_kernel = [&](const char* name) -> Kernel& {
    return get_product_kernel(pattern, y, config, name);
  };

  const Size split_count = tiling.split_rows.length() / 3;
  const MatrixRef carries =
      split_count > 0 ? MatrixRef::allocate(device, y.type, column_count, tiling.tile_count)
                      : MatrixRef{};
  Arguments arguments = pack_arguments(
      evaluate(tiling.tile_starts).buffer,
      evaluate(pattern.has_integer_starts() ? pattern.starts() : pattern.offsets()).buffer,
      evaluate(pattern.indices()).buffer, evaluate(a.values).buffer,
      matrix_index * pattern.nonzero_count(), x, y, carries.buffer,
      static_cast<int>(tiling.tile_count), static_cast<int>(column_count),
      static_cast<int>(config.block_width));
  const Size task_count = tiling.tile_count * ceil_div(column_count, config.block_width);
  if (config.kernel == ProductKernel::per_work_group) {
    arguments.emplace_back(static_cast<int>(pattern.max_row_length()));
    get_kernel("multiply_per_work_group").launch(task_count, local_size, arguments);
  } else if (config.kernel == ProductKernel::long_rows) {
    arguments.emplace_back(evaluate(get_column_order(tiling)).buffer);
    get_kernel("multiply_long_rows")
        .launch(ceil_div(task_count, local_size), local_size, arguments);
  } else {
    get_kernel("multiply_per_work_item")
        .launch(ceil_div(task_count, local_size), local_size, arguments);
  }
  if (split_count == 0) return;

  Size lane_count = 1;
  while (lane_count < local_size && lane_count * 16 < tiling.max_tiles_per_row) lane_count *= 2;
  get_kernel("add_carries")
      .launch(ceil_div(split_count * column_count * lane_count, local_size), local_size,
              pack_arguments(evaluate(tiling.split_rows).buffer, static_cast<int>(split_count),
                             carries.buffer, y, static_cast<int>(column_count),
                             static_cast<int>(lane_count)));
}

Array matmul(const CsrMatrix& a, const MatrixRef& x, bool transposes) {
  const MatrixRef source =
      should_transpose_operand(*a.pattern, x) ? clone(x.transposed()).transposed() : x;
  const bool writes_rows = x.device().is_cpu() ? transposes : has_contiguous_rows(source);
  const MatrixRef y = MatrixRef::allocate(x.device(), x.type, writes_rows ? x.cols : a.rows(),
                                          writes_rows ? a.rows() : x.cols);
  multiply(a, 0, source, writes_rows ? y.transposed() : y);
  return writes_rows == transposes ? to_array(y) : transpose(to_array(y).reshape({y.rows, y.cols}));
}

}  // namespace gpur::sparse
