// Flow-sensitive types of a scalar function's variables.
//
// An R variable has one static type at each program point, and one C variable for each type that it
// takes. Where paths join, it is converted to the promotion of the incoming types, and a run-time
// tag records its type in R.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "codegen/scalar/emitter.h"

namespace gpur {

struct TypeRange {
  DType narrowest, widest;
};

// The types at one program point, by variable id; std::nullopt if the point is unreachable.
using TypeState = std::optional<std::map<std::size_t, TypeRange>>;

// The state at the join point of each branch, scope and loop. It persists across passes.
using JoinStates = std::map<const AstNode*, TypeState>;

class VariableTracker {
 public:
  VariableTracker(ScalarEmitter& emitter, JoinStates& joins) : emitter_(emitter), joins_(joins) {}

  TypedValue emit_load(std::size_t id);
  void emit_store(std::size_t id, const TypedValue& value);

  // Ends the current path at the join point of `node`, converting variables to their types there.
  void merge_into_join(const AstNode& node);
  void continue_from_join(const AstNode& node) { state_ = joins_[&node]; }

  // Whether this pass changed a join's types, so that the code emitted before it is stale.
  bool has_widened_join() const { return has_widened_join_; }

  bool is_reachable() const { return state_.has_value(); }
  void mark_unreachable() { state_.reset(); }
  const TypeState& get_state() const { return state_; }
  void set_state(TypeState state) { state_ = std::move(state); }

 private:
  std::string declare_value(std::size_t id, DType type);
  std::string declare_tag(std::size_t id);

  ScalarEmitter& emitter_;
  JoinStates& joins_;
  TypeState state_{std::in_place};
  bool has_widened_join_ = false;
};

}  // namespace gpur
