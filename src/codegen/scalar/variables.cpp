#include "codegen/scalar/variables.h"

#include <algorithm>

namespace gpur {

std::string VariableTracker::declare_value(std::size_t id, DType type) {
  const char* const type_name = emitter_.require_type(type);
  return emitter_.declare_variable(type_name, str_cat("x", id, "_", type_name));
}

std::string VariableTracker::declare_tag(std::size_t id) {
  return emitter_.declare_variable("int", str_cat("tag", id));
}

TypedValue VariableTracker::emit_load(std::size_t id) {
  if (!state_) return {};
  // A variable that is assigned later in a loop body has no type until the next pass.
  const auto entry = state_->find(id);
  if (entry == state_->end()) return {};
  const auto [narrowest, widest] = entry->second;
  return emitter_.emit_type_tag(emitter_.emit_temporary(declare_value(id, widest), widest),
                                narrowest, declare_tag(id));
}

void VariableTracker::emit_store(std::size_t id, const TypedValue& value) {
  if (!state_) return;
  emitter_.emit_line(declare_value(id, value.type), " = ", value.code, ";");
  emitter_.emit_line(declare_tag(id), " = ", value.get_tag(), ";");
  (*state_)[id] = {value.get_narrowest(), value.type};
}

void VariableTracker::merge_into_join(const AstNode& node) {
  if (!state_) return;
  TypeState& join = joins_[&node];
  if (!join) join.emplace();
  for (const auto& [id, incoming] : *state_) {
    const auto [entry, is_new] = join->emplace(id, incoming);
    const TypeRange previous = entry->second;
    const DType widest = promote_types(previous.widest, incoming.widest);
    entry->second = {std::min(previous.narrowest, incoming.narrowest), widest};
    if (is_new || widest != previous.widest || incoming.narrowest < previous.narrowest) {
      has_widened_join_ = true;
    }
    if (widest == incoming.widest) continue;
    const TypedValue converted =
        emitter_.emit_conversion({declare_value(id, incoming.widest), incoming.widest}, widest);
    emitter_.emit_line(declare_value(id, widest), " = ", converted.code, ";");
  }
  mark_unreachable();
}

}  // namespace gpur
