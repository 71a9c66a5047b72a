// Builds, self-tests and launches the tiled kernel for one tile shape.
#pragma once

#include <functional>

#include "blas/gemm/problem.h"
#include "blas/tuning/tuning_table.h"

namespace gpur::blas {

// The compile-time parameters of a GPU kernel, besides its tile shape.
struct GemmVariant {
  bool a_k_major = false, b_k_major = false;  // otherwise contiguous along m or n
  bool aligned = false;                       // both can be copied 16 bytes at a time
  // The part of a diagonal tile that is computed, if the kernel can skip the rest.
  FillMode diagonal_fill_mode = FillMode::full;
  bool centered = false;
  OperandSet weighted_operands = OperandSet::none;

  int index() const {
    return int{a_k_major} + 2 * int{b_k_major} + 4 * int{aligned} + 8 * int{centered} +
           16 * static_cast<int>(weighted_operands) + 64 * (diagonal_fill_mode + 1);
  }
};

// On a GPU, each operand must have a stride of 1.
GemmVariant select_gemm_variant(const GemmProblem& problem, GemmKernelKind kernel_kind,
                                const TileShape& shape);

// The files that follow the main loop. The second has the kernel, which has that file's name.
struct TileEntry {
  const char *header = "gemm_swizzle", *kernel = "gemm";
};

// Only the device, the type and the fused input of `problem` matter. A fused input is the epilogue,
// and needs `epilogue_defines`.
Kernel& get_tile_kernel(const GemmProblem& problem, const Tuning& tuning, const TileShape& shape,
                        GemmVariant variant, const Defines& epilogue_defines = {},
                        TileEntry entry = {});

// Copies the operands that the kernel cannot read in place.
void ensure_unit_strides(GemmProblem& problem, GemmKernelKind kernel_kind);

// The number of work-groups for one split.
Size count_tiles(const GemmProblem& problem, const TileShape& shape);

void launch_tile_kernel(Kernel& kernel, const GemmProblem& problem, const TileShape& shape,
                        Size split_count, const Arguments& epilogue_arguments = {});

// Runs the self-test through `compute`, unless the kernel is fused and has no inline PTX. Throws
// error_code::build.
void verify_tile_kernel(const GemmProblem& problem, const Tuning& tuning, const TileShape& shape,
                        GemmVariant variant,
                        const std::function<void(const GemmProblem&)>& compute);

// get_tile_kernel(), then verify_tile_kernel().
Kernel& get_verified_tile_kernel(const GemmProblem& problem, const Tuning& tuning,
                                 const TileShape& shape, GemmVariant variant);

}  // namespace gpur::blas
