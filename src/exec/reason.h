// The names of the scheduler's decisions.
#pragma once

#include <cstdint>

namespace gpur {

// Why an array is materialized, and not fused into its consumer.
enum class Reason : std::uint8_t {
  requested,        // the caller needs its elements
  not_fusible,      // a reduction or a matrix product has a kernel of its own
  matmul_operand,   // the GEMM kernels read their operands from memory
  indexed_source,   // a Reindex or a Gather reads it at other indices
  small_slice,      // lazy, it would keep a source of over twice its length alive
  reused,           // kernels have computed it for other consumers so often that storing is cheaper
  transposed_read,  // the tiled copy kernel coalesces its reads, and a fused kernel cannot

  // Its consumer's kernel would exceed a limit of exec/fusion_limits.cpp.
  node_limit,
  array_limit,
  argument_limit,
  scalar_function_limit,
  pinned_memory_limit,
};

// How an array is materialized.
enum class Strategy : std::uint8_t {
  in_core,          // with all its inputs on the device at once
  chunked,          // from chunks of its inputs, into a buffer on the device
  chunked_to_host,  // likewise, into host memory
  pushdown,         // a slice of a lazy array: only those elements of the source are computed
  reload,           // from the host or from the undo log
};

// What shares one kernel with a product.
enum class Fusion : std::uint8_t {
  none,
  epilogue,      // the map or the reduction that consumes it
  thin_product,  // the lazy operand that it multiplies by a few vectors
  prologue,      // a cheap lazy operand, which each tile computes
  gemv_pair,     // x' f(x b): another product of the same matrix, and the map between them
};

// Why that strategy was chosen.
enum class StrategyReason : std::uint8_t {
  fits,
  working_set_too_large,  // the inputs and the result together exceed the working budget
  result_too_large,
  source_too_large,
  not_resident,
  out_of_memory,       // an earlier strategy failed
  unexpanded_operand,  // see Array::is_unexpanded()
};

const char* get_name(Reason reason);
const char* get_name(Strategy strategy);
const char* get_name(Fusion fusion);
const char* get_name(StrategyReason reason);

}  // namespace gpur
