#include "codegen/ast.h"

#include "graph/operation.h"

namespace gpur {
namespace {

bool is_library_call(const AstNode& node) {
  if (node.kind != AstNode::Kind::operation) return false;
  const AstNode& last = node.children.back();
  const bool is_square =
      node.name == "^" && last.kind == AstNode::Kind::literal && last.value == 2.0;
  return !is_square && !find_operation(node.name, node.children.size()).is_builtin();
}

template <class Predicate>
std::size_t count_nodes(const AstNode& node, const Predicate& predicate) {
  std::size_t count = predicate(node) ? 1 : 0;
  for (const AstNode& child : node.children) count += count_nodes(child, predicate);
  return count;
}

}  // namespace

bool AstNode::contains_loop() const {
  const auto is_loop = [](const AstNode& node) {
    return node.kind >= Kind::repeat && node.kind <= Kind::seq_len;
  };
  return count_nodes(*this, is_loop) > 0;
}

bool AstNode::ends_with_exit() const {
  const bool wraps = (kind == Kind::block || kind == Kind::assign) && !children.empty();
  return wraps ? children.back().ends_with_exit() : kind == Kind::exit_scope;
}

std::size_t AstNode::count_library_calls() const { return count_nodes(*this, is_library_call); }

bool AstNode::is_speculatable() const {
  const auto has_side_effect = [](const AstNode& node) { return node.kind > Kind::logical_or; };
  return count_nodes(*this, has_side_effect) == 0 && count_library_calls() == 0;
}

}  // namespace gpur
