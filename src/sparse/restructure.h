// Operations that make a new sparsity pattern. Those whose result has an unknown number of entries
// wait for the device, to read it.
#pragma once

#include <optional>
#include <vector>

#include "graph/ops.h"

namespace gpur::sparse {

// The arrays of a CSR matrix, with nothing derived from them. `offsets` is of DType::index.
struct CsrArrays {
  Array offsets, indices, values;
  Size cols;

  Device& device() const { return offsets.device(); }
  Size rows() const { return offsets.length() - 1; }
  Size entry_count() const { return indices.length(); }
};

// The offsets that select_rows() would return.
Array get_selection_offsets(const CsrArrays& a, const Array& rows);

// The integer `rows` of `a`, which count from 0, must be in bounds, and may repeat.
CsrArrays select_rows(const CsrArrays& a, const Array& rows);

// The entries where the logical `keep` is not FALSE. `index_map` has the new index of each column,
// and must increase over those that keep an entry.
CsrArrays filter_entries(const CsrArrays& a, const Array& keep,
                         const std::optional<Array>& index_map = std::nullopt);

// A mask of the elements of `indices` that are not negative.
Array mark_valid_indices(const Array& indices);

// rbind() and cbind() of one or more matrices of one type.
CsrArrays stack_rows(const std::vector<CsrArrays>& parts);
CsrArrays stack_columns(const std::vector<CsrArrays>& parts);

// The entries of both matrices, which have one shape and type, and no entry in common.
CsrArrays merge_disjoint(const CsrArrays& a, const CsrArrays& b);

}  // namespace gpur::sparse
