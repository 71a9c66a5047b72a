#include "bridge/sparse_slots.h"

#include <algorithm>
#include <array>

#include "bridge/operands.h"

namespace gpur {
namespace {

SEXP get_sparse_slot_symbol(SparseSlot slot) {
  static const std::array<SEXP, 7> symbols{
      Rf_install("Dim"),     Rf_install("Dimnames"), Rf_install("by_rows"), Rf_install("starts"),
      Rf_install("indices"), Rf_install("values"),   Rf_install("derived")};
  return symbols.at(static_cast<std::size_t>(slot));
}

void require_valid_sparse_slot(bool is_valid, SparseSlot slot) {
  if (is_valid) return;
  fail(error_code::argument, "the sparse matrix is damaged: slot '",
       CHAR(PRINTNAME(get_sparse_slot_symbol(slot))),
       "' has an invalid type, length or value. Recreate the matrix, and do not modify its slots.");
}

SEXP get_sparse_array_slot(SEXP x, SparseSlot slot) {
  SEXP array = get_sparse_slot(x, slot);
  require_valid_sparse_slot(is_supported_operand(array) && TYPEOF(array) != CPLXSXP, slot);
  return array;
}

}  // namespace

SEXP get_sparse_slot(SEXP x, SparseSlot slot) {
  return Rf_getAttrib(x, get_sparse_slot_symbol(slot));
}

SEXP get_sparse_values(SEXP x) { return get_sparse_array_slot(x, SparseSlot::values); }

SparseLayout read_sparse_layout(SEXP x) {
  SEXP dim = get_sparse_slot(x, SparseSlot::dim);
  require_valid_sparse_slot(TYPEOF(x) == S4SXP && TYPEOF(dim) == INTSXP && Rf_xlength(dim) == 2 &&
                                std::min(INTEGER(dim)[0], INTEGER(dim)[1]) >= 0,
                            SparseSlot::dim);
  SEXP dimnames = get_sparse_slot(x, SparseSlot::dimnames);
  require_valid_sparse_slot(TYPEOF(dimnames) == VECSXP && Rf_xlength(dimnames) == 2,
                            SparseSlot::dimnames);
  for (int axis = 0; axis < 2; ++axis) {
    SEXP names = VECTOR_ELT(dimnames, axis);
    require_valid_sparse_slot(names == R_NilValue || Rf_xlength(names) == INTEGER(dim)[axis],
                              SparseSlot::dimnames);
  }
  SEXP by_rows = get_sparse_slot(x, SparseSlot::by_rows);
  require_valid_sparse_slot(
      TYPEOF(by_rows) == LGLSXP && Rf_xlength(by_rows) == 1 && LOGICAL(by_rows)[0] != NA_LOGICAL,
      SparseSlot::by_rows);
  const int outer_axis = LOGICAL(by_rows)[0] != 0 ? 0 : 1;
  const SparseLayout layout{outer_axis == 0, INTEGER(dim)[outer_axis],
                            INTEGER(dim)[1 - outer_axis]};
  const auto get_length = [&](SparseSlot slot) {
    return Rf_xlength(get_sparse_array_slot(x, slot));
  };
  require_valid_sparse_slot(get_length(SparseSlot::starts) == layout.outer_size + 1,
                            SparseSlot::starts);
  require_valid_sparse_slot(get_length(SparseSlot::values) == get_length(SparseSlot::indices),
                            SparseSlot::values);
  return layout;
}

}  // namespace gpur
