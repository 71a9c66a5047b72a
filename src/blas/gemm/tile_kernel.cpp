#include "blas/gemm/tile_kernel.h"

#include <algorithm>

#include "blas/gemm/self_test.h"
#include "primitives/copy.h"
#include "runtime/error.h"

namespace gpur::blas {
namespace {

Size get_copy_width(DType type) { return static_cast<Size>(16 / get_element_size(type)); }

bool is_k_major(const MatrixRef& x) { return x.row_stride != 1 && x.rows > 1; }

bool is_aligned(const MatrixRef& x) {
  const Size copy_width = get_copy_width(x.type);
  const MatrixRef column_major = is_k_major(x) ? x.transposed() : x;
  return column_major.offset % copy_width == 0 && column_major.rows % copy_width == 0 &&
         column_major.col_stride % copy_width == 0;
}

}  // namespace

GemmVariant select_gemm_variant(const GemmProblem& problem, GemmKernelKind kernel_kind,
                                const TileShape& shape) {
  GemmVariant variant;
  variant.centered = problem.centers != nullptr;
  variant.weighted_operands = problem.weighted_operands;
  if (kernel_kind == GemmKernelKind::cpu_simd && problem.fused_operands == OperandSet::none)
    return variant;
  variant.a_k_major = is_k_major(problem.a);
  variant.b_k_major = is_k_major(problem.b);
  if (kernel_kind == GemmKernelKind::tensor_core) {
    variant.aligned = is_aligned(problem.a) && is_aligned(problem.b);
    if (shape.rows == shape.cols) variant.diagonal_fill_mode = problem.fill_mode;
  }
  return variant;
}

Kernel& get_tile_kernel(const GemmProblem& problem, const Tuning& tuning, const TileShape& shape,
                        GemmVariant variant, const Defines& epilogue_defines, TileEntry entry) {
  const Device& device = problem.device();
  const DType type = problem.type();
  const GemmKernelKind kernel_kind = tuning.kernel_kind;
  // Some drivers abort on inline PTX, so only NVIDIA's receives any.
  if (kernel_kind >= GemmKernelKind::async_copy &&
      device.info().compute_capability < tuning.min_compute_capability) {
    fail(error_code::build, "the kernel requires NVIDIA's sm_", tuning.min_compute_capability);
  }
  const int float_vector_width = std::clamp(device.info().float_vector_width, 4, 16);
  Defines defines = {
      {"TILE_ROWS", shape.rows},
      {"TILE_COLS", shape.cols},
      {"TILE_K", shape.k},
      {"LOCAL_SIZE_M", shape.local_size_m},
      {"LOCAL_SIZE_N", shape.local_size_n},
      {"STAGES", shape.stages},
      {"SWIZZLE_ROWS", 12},
      {"A_K_MAJOR", variant.a_k_major},
      {"B_K_MAJOR", variant.b_k_major},
      {"DIAGONAL_FILL_MODE", variant.diagonal_fill_mode},
      {"CENTERED", variant.centered},
      {"WEIGHTED", static_cast<int>(variant.weighted_operands)},
      {"FUSED_OPERANDS", static_cast<int>(problem.fused_operands)},
      {"COPY_WIDTH", variant.aligned ? get_copy_width(type) : 1},
      {"ASYNC_COPY", kernel_kind >= GemmKernelKind::async_copy},
      {"TENSOR_CORE_ARCH",
       kernel_kind == GemmKernelKind::tensor_core ? tuning.min_compute_capability : 0},
      {"VECTOR_WIDTH", float_vector_width / (is_double(type) ? 2 : 1)}};
  // Where the minimum is 8, the compiler's own choice spills no registers.
  if (device.info().kind == DeviceKind::gpu && device.info().min_sub_group_size == 16)
    defines.emplace_back("INTEL_SUB_GROUP_SIZE", 16);
  defines.insert(defines.end(), epilogue_defines.begin(), epilogue_defines.end());
  const auto build = [&](auto... main_loop) -> Kernel& {
    const auto build_with = [&](auto... epilogue) -> Kernel& {
      return get_gemm_kernel(problem,
                             {"blas_common", "gemm_tile", "gemm_prologue", main_loop...,
                              epilogue..., entry.header, entry.kernel},
                             entry.kernel, defines);
    };
    if (epilogue_defines.empty()) return build_with();
    return build_with("real", "compensated_sum", "reducers", "gemm_epilogue");
  };
  if (kernel_kind == GemmKernelKind::cpu_simd) return build("gemm_cpu");
  if (kernel_kind == GemmKernelKind::portable)
    return build("async_copy", "gemm_fma", "gemm_pipeline");
  if (kernel_kind == GemmKernelKind::async_copy)
    return build("async_copy", "gemm_ptx", "gemm_fma", "gemm_pipeline");
  return build("async_copy", "gemm_ptx", "gemm_pipeline");
}

void ensure_unit_strides(GemmProblem& problem, GemmKernelKind kernel_kind) {
  if (kernel_kind == GemmKernelKind::cpu_simd) return;
  for (MatrixRef* x : {&problem.a, &problem.b}) {
    if (x->row_stride != 1 && x->col_stride != 1 && x->rows > 1 && x->cols > 1) *x = clone(*x);
  }
}

Size count_tiles(const GemmProblem& problem, const TileShape& shape) {
  const MatrixRef& c = problem.c;
  if (problem.fill_mode == FillMode::full)
    return ceil_div(c.rows, shape.rows) * ceil_div(c.cols, shape.cols);
  const auto [short_side, long_side] = std::minmax(shape.rows, shape.cols);
  return count_folded_triangle_tiles(ceil_div(c.rows, long_side)) * (long_side / short_side);
}

void launch_tile_kernel(Kernel& kernel, const GemmProblem& problem, const TileShape& shape,
                        Size split_count, const Arguments& epilogue_arguments) {
  const GemmGrid grid{count_tiles(problem, shape), shape.local_size(), split_count, shape.k};
  GemmProblem widened = problem;
  if (problem.centers) ++widened.c.cols;
  Arguments arguments{problem.centers, problem.weights.buffer, problem.weights.offset};
  if (problem.fused_operands != OperandSet::none) {
    const MatrixRef& fused = problem.fused_operands == OperandSet::left ? problem.a : problem.b;
    arguments.emplace_back(std::max(fused.row_stride, fused.col_stride));
  }
  arguments.insert(arguments.end(), epilogue_arguments.begin(), epilogue_arguments.end());
  launch_gemm_kernel(kernel, widened, grid, arguments);
}

void verify_tile_kernel(const GemmProblem& problem, const Tuning& tuning, const TileShape& shape,
                        GemmVariant variant,
                        const std::function<void(const GemmProblem&)>& compute) {
  if (tuning.kernel_kind < GemmKernelKind::async_copy && problem.fused_input != nullptr) return;
  // A CPU's tile is a cache block, which the host would take long to check.
  const auto get_extent = [&](int tile_extent) {
    return (tuning.kernel_kind == GemmKernelKind::cpu_simd ? 32 : tile_extent) + 4;
  };
  const SelfTestCase test_case{
      get_extent(shape.rows), get_extent(shape.cols),   get_extent(shape.k * shape.stages),
      variant.a_k_major,      variant.b_k_major,        variant.diagonal_fill_mode,
      variant.centered,       variant.weighted_operands};
  if (!run_self_test(problem.device(), problem.type(), test_case, compute)) {
    fail(error_code::build, "the kernel failed its self-test");
  }
}

Kernel& get_verified_tile_kernel(const GemmProblem& problem, const Tuning& tuning,
                                 const TileShape& shape, GemmVariant variant) {
  Kernel& kernel = get_tile_kernel(problem, tuning, shape, variant);
  verify_tile_kernel(problem, tuning, shape, variant,
                     [&](const GemmProblem& test) { launch_tile_kernel(kernel, test, shape, 1); });
  return kernel;
}

}  // namespace gpur::blas
