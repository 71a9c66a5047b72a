#include "exec/cost_model.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

#include "graph/matmul.h"
#include "graph/operation.h"
#include "graph/traversal.h"
#include "runtime/device/device_traits.h"

namespace gpur {
namespace {

// The multiply-adds that take as long as one byte of traffic, outside tensor cores.
double get_operations_per_byte(const Device& device, DType type) {
  if (device.is_cpu()) return 2;
  if (!is_double(type)) return 10;
  return get_device_traits(device.info()).has_fp64_tensor_cores ? 5 : 0.5;
}

double to_bytes(DType type) { return static_cast<double>(get_element_size(type)); }

double estimate_product_cost(const Node& node) {
  const auto [left, right] = get_gemm_operands(node);
  const auto k = static_cast<double>(left.k());
  const double operand_elements =
      k / static_cast<double>(left.outer_size()) + k / static_cast<double>(right.outer_size());
  return std::max(operand_elements * to_bytes(node.type),
                  k / (2 * get_operations_per_byte(node.device, node.type)));
}

bool is_simple_operation(const Operation& operation) {
  static constexpr std::array<std::string_view, 8> names = {"+",   "-",      "*",    "square",
                                                            "abs", "ifelse", "pmin", "pmax"};
  return operation.result_rule == Operation::ResultRule::logical ||
         std::find(names.begin(), names.end(), operation.name) != names.end();
}

// In multiply-adds. A function may cost any amount, and a gather may miss the cache.
double count_operations(const Node& node) {
  constexpr double index = 6, simple = 2, division = 16, elementary = 40, gather = 60,
                   unknown = 200;
  if (const auto* const op = node.get_op<op::Elementwise>()) {
    if (is_simple_operation(*op->operation)) return simple;
    if (std::string_view(op->operation->name) == "/") return division;
    return op->operation->arity == 1 ? elementary : unknown;
  }
  if (node.get_op<op::InnerProduct>() != nullptr) {
    return 5 * static_cast<double>(node.inputs[0].cols());  // bound by its loads from the cache
  }
  if (node.get_op<op::Reindex>() != nullptr || node.get_op<op::Iota>() != nullptr) return index;
  if (node.get_op<op::Cast>() != nullptr) return simple;
  if (node.get_op<op::Gather>() != nullptr) return gather;
  return node.get_op<op::ScalarFunction>() != nullptr ? unknown : 0;
}

// What the kernel that computes `array` does for each element.
struct FusedWork {
  explicit FusedWork(const Array& array) {
    for (const FusedNode& fused : list_fused_nodes(array)) {
      const Node& node = *fused.array->node();
      operations += count_operations(node);
      if (node.get_op<op::Matmul>() != nullptr) {
        // An epilogue does not overlap with its product as well as the loads of a map do.
        product_bytes += std::max(estimate_product_cost(node), 2 * to_bytes(node.type));
      } else if (fused.source != nullptr && fused.source->length() >= array.length()) {
        loaded_bytes += to_bytes(node.type);
      }
    }
  }

  // The tiled kernel has too few work-items on a compute unit to hide long chains of arithmetic.
  bool suits_tiled_kernel() const { return operations <= 24; }

  double operations = 0, loaded_bytes = 0, product_bytes = 0;
};

double estimate_fused_cost(const Array& array) {
  const FusedWork work(array);
  return std::max(work.loaded_bytes + work.product_bytes,
                  work.operations / get_operations_per_byte(array.device(), array.type()));
}

}  // namespace

FusionMode get_fusion_mode() {
  const char* const request = std::getenv("GPUR_FUSION");
  const std::string_view name = request != nullptr ? request : "";
  return name == "always"  ? FusionMode::always
         : name == "never" ? FusionMode::never
                           : FusionMode::by_cost;
}

bool justifies_fusion(Size length, Size min_length) {
  const FusionMode mode = get_fusion_mode();
  return mode == FusionMode::by_cost ? length >= min_length
                                     : mode == FusionMode::always && length > 0;
}

// An epilogue saves two passes, and most products have one consumer.
bool is_cheap_product(const Node& node) {
  constexpr double max_passes = 3.5;
  return get_fusion_mode() == FusionMode::always ||
         estimate_product_cost(node) <= max_passes * to_bytes(node.type);
}

// Its arithmetic competes with the product's, and is repeated for each tile along the other
// operand. A gather's second load would stall the main loop.
bool is_cheap_prologue(const Array& operand, Size other_size) {
  constexpr Size min_length = Size{1} << 22, max_other_size = 128;
  return get_fusion_mode() == FusionMode::always ||
         (operand.length() >= min_length && other_size <= max_other_size &&
          FusedWork(operand).suits_tiled_kernel());
}

// Heavier arithmetic gains only where the product and the epilogue are both short of work.
bool is_cheap_epilogue(const Array& consumer, const Node& product) {
  constexpr double max_passes = 1.1;
  const FusedWork work(consumer);
  return get_fusion_mode() == FusionMode::always || work.suits_tiled_kernel() ||
         (work.loaded_bytes == 0 &&
          estimate_product_cost(product) <= max_passes * to_bytes(product.type));
}

// The number of reads to come is unknown. So an array is stored once recomputing it has cost as
// much as writing and reading it, which is within twice the best choice.
bool is_cheaper_to_store(const Array& array) {
  constexpr Size min_length = Size{1} << 20;  // below which a kernel's time is that of its launch
  if (!justifies_fusion(array.length(), min_length)) return true;
  const double bytes = to_bytes(array.type()), excess = estimate_fused_cost(array) - bytes;
  return static_cast<double>(array.node()->consumer_count) * excess >= 2 * bytes;
}

}  // namespace gpur
