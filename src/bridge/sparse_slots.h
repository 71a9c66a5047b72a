// Reads and validates the slots of a gpuSparse object, which a user or a saved file may have
// changed. It needs no device.
#pragma once

#include <cstdint>

#include "gpuR_types.h"

namespace gpur {

enum class SparseSlot : std::uint8_t { dim, dimnames, by_rows, starts, indices, values, derived };

// The slot, unvalidated.
SEXP get_sparse_slot(SEXP x, SparseSlot slot);

// The validated `values` slot, which represents the object in convert_operands().
SEXP get_sparse_values(SEXP x);

// The outer axis is the compressed one: the rows if `by_rows`, and otherwise the columns.
struct SparseLayout {
  bool by_rows;
  Size outer_size, inner_size;

  Size rows() const { return by_rows ? outer_size : inner_size; }
};

// Throws error_code::argument unless the types and the lengths of the slots are consistent.
SparseLayout read_sparse_layout(SEXP x);

}  // namespace gpur
