// Each list follows the order of its enumeration.
#include "exec/reason.h"

#include <array>

namespace gpur {

const char* get_name(Reason reason) {
  static constexpr std::array names{
      "requested",   "not_fusible",    "matmul_operand",        "indexed_source",
      "small_slice", "reused",         "transposed_read",       "node_limit",
      "array_limit", "argument_limit", "scalar_function_limit", "pinned_memory_limit"};
  return names.at(static_cast<std::size_t>(reason));
}

const char* get_name(Strategy strategy) {
  static constexpr std::array names{"in_core", "chunked", "chunked_to_host", "pushdown", "reload"};
  return names.at(static_cast<std::size_t>(strategy));
}

const char* get_name(Fusion fusion) {
  static constexpr std::array names{"none", "epilogue", "thin_product", "prologue", "gemv_pair"};
  return names.at(static_cast<std::size_t>(fusion));
}

const char* get_name(StrategyReason reason) {
  static constexpr std::array names{
      "fits",         "working_set_too_large", "result_too_large",  "source_too_large",
      "not_resident", "out_of_memory",         "unexpanded_operand"};
  return names.at(static_cast<std::size_t>(reason));
}

}  // namespace gpur
