#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "array/dtype.h"

namespace gpur {

// The untyped syntax tree of a user's scalar function, with calls inlined. Variables and scopes are
// identified by `id`.
struct AstNode {
  enum class Kind : std::uint8_t {
    literal,      // `value`, of `type`
    variable,     // the variable `id`; the first variables hold the operands
    operation,    // the Operation `name`, applied to the children
    cast,         // the child, converted to `type`
    is_logical,   // whether the child's type in R is logical
    logical_and,  // R's &&
    logical_or,   // R's ||
    // The kinds above have no side effects of their own.
    assign,   // stores the child in the variable `id`
    block,    // the children in order; its value is that of the last
    if_else,  // condition, then, else
    scope,    // the child, which an exit_scope with the same `id` ends early
    exit_scope,
    repeat,     // body
    range,      // from, to, body, with `id` as the loop variable
    seq_len,    // length, body, with `id` as the loop variable
    return_na,  // a read of an unassigned variable: an error, and the result is NA
  };

  bool contains_loop() const;
  bool ends_with_exit() const;
  std::size_t count_library_calls() const;

  // Whether it has no side effects, and costs less to evaluate unconditionally than a branch.
  bool is_speculatable() const;

  Kind kind = Kind::block;
  std::vector<AstNode> children;
  std::size_t id = 0;
  std::string name;
  DType type = DType::logical;  // double precision means the precision of the call
  Scalar value;
};

}  // namespace gpur
