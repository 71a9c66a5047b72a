#include "bridge/sparse_list.h"

#include <algorithm>
#include <array>

#include "bridge/altrep/device_vector.h"
#include "bridge/host_vector.h"
#include "primitives/copy.h"
#include "sparse/batch_upload.h"

namespace gpur {
namespace {

// The attributes of a dgCMatrix or a dsCMatrix, in their storage order.
struct CscSlots {
  SEXP indices, offsets, dim, values, triangle, class_name;

  // Whether the slots are valid, with the class and the sizes of `first`.
  bool matches(const CscSlots& first) const {
    const auto is_vector = [](SEXP slot, int type, R_xlen_t length) {
      return TYPEOF(slot) == type && Rf_xlength(slot) == length;
    };
    const auto is_same_string = [&](SEXP a, SEXP b) {
      return a == b || (is_vector(a, STRSXP, 1) && is_vector(b, STRSXP, 1) &&
                        STRING_ELT(a, 0) == STRING_ELT(b, 0));
    };
    const R_xlen_t nonzero_count = Rf_xlength(first.values);
    return is_same_string(class_name, first.class_name) &&
           is_same_string(triangle, first.triangle) && is_vector(dim, INTSXP, 2) &&
           std::equal(INTEGER(dim), INTEGER(dim) + 2, INTEGER(first.dim)) &&
           is_vector(offsets, INTSXP, std::max<R_xlen_t>(INTEGER(dim)[1], 0) + 1) &&
           is_vector(indices, INTSXP, nonzero_count) && is_vector(values, REALSXP, nonzero_count);
  }
};

// The longest prefix of `list` that matches its first element, whose slots are written to `first`.
// Cache misses dominate the time, and overlap when each slot is read for a block of elements.
std::vector<sparse::HostMatrix> read_matching_csc_prefix(SEXP list, CscSlots& first) {
  constexpr R_xlen_t block_size = 32;
  const std::array<std::pair<SEXP CscSlots::*, SEXP>, 6> fields{
      {{&CscSlots::indices, Rf_install("i")},
       {&CscSlots::offsets, Rf_install("p")},
       {&CscSlots::dim, Rf_install("Dim")},
       {&CscSlots::values, Rf_install("x")},
       {&CscSlots::triangle, Rf_install("uplo")},
       {&CscSlots::class_name, R_ClassSymbol}}};
  std::vector<sparse::HostMatrix> matrices;
  matrices.reserve(Rf_xlength(list));
  std::array<CscSlots, block_size> slots{};
  for (R_xlen_t start = 0; start < Rf_xlength(list); start += block_size) {
    const R_xlen_t count = std::min(block_size, Rf_xlength(list) - start);
    for (const auto& [field, name] : fields) {
      for (R_xlen_t k = 0; k < count; ++k) {
        slots[k].*field = Rf_getAttrib(VECTOR_ELT(list, start + k), name);
      }
    }
    if (start == 0) first = slots[0];
    for (R_xlen_t k = 0; k < count; ++k) {
      if (!slots[k].matches(first)) return matrices;
      matrices.push_back({static_cast<const int*>(get_readonly_data(slots[k].offsets)),
                          static_cast<const int*>(get_readonly_data(slots[k].indices)),
                          static_cast<const double*>(get_readonly_data(slots[k].values))});
    }
  }
  return matrices;
}

}  // namespace

SEXP upload_sparse_list(SEXP list, const Array& prototype) {
  CscSlots first{};
  const std::vector<sparse::HostMatrix> matrices = read_matching_csc_prefix(list, first);
  const auto count = static_cast<Size>(matrices.size());
  if (count == 0) return Rf_ScalarInteger(1);
  const MatrixRef values =
      MatrixRef::allocate(prototype.device(), prototype.type(), Rf_xlength(first.values), count);
  const Size mismatch_index =
      sparse::upload_batch(matrices, Rf_xlength(first.offsets) - 1, values).value_or(count);
  return mismatch_index < Rf_xlength(list) ? Rf_ScalarInteger(static_cast<int>(mismatch_index + 1))
                                           : make_device_vector(to_array(values));
}

}  // namespace gpur
