#include "bridge/sparse_cache.h"

#include "bridge/external_pointer.h"
#include "bridge/objects.h"
#include "bridge/operands.h"
#include "bridge/sparse_slots.h"

namespace gpur {
namespace {

struct SparseCache {
  std::shared_ptr<sparse::Pattern> pattern;
  std::optional<Array> values;
  std::optional<sparse::CsrMatrix> transposed;  // computed from `values`
};

// The tag survives serialization, and identifies the pointers that this file has created.
SEXP get_sparse_cache_tag() {
  static SEXP tag = Rf_install("gpuSparse");
  return tag;
}

// A user's finalizer may still use the matrix, which then rebuilds the cache.
void finalize_sparse_cache(SEXP pointer) {
  delete static_cast<SparseCache*>(R_ExternalPtrAddr(pointer));
  R_ClearExternalPtr(pointer);
}

// Null if `pointer` is not from make_sparse_cache().
SparseCache* ensure_sparse_cache(SEXP pointer) {
  if (TYPEOF(pointer) != EXTPTRSXP || R_ExternalPtrTag(pointer) != get_sparse_cache_tag()) {
    return nullptr;
  }
  if (R_ExternalPtrAddr(pointer) == nullptr) {
    register_finalizer_deferred(
        pointer, [](SEXP target) { R_RegisterCFinalizerEx(target, finalize_sparse_cache, FALSE); });
    R_SetExternalPtrAddr(pointer, new SparseCache());
  }
  return static_cast<SparseCache*>(R_ExternalPtrAddr(pointer));
}

}  // namespace

SEXP make_sparse_cache(SEXP prototype) {
  const Rcpp::Shield<SEXP> pointer(R_MakeExternalPtr(nullptr, get_sparse_cache_tag(), R_NilValue));
  if (prototype != R_NilValue) {
    ensure_sparse_cache(pointer)->pattern = get_stored_matrix(prototype).pattern;
  }
  return pointer;
}

Rcpp::List make_sparse_slots(const sparse::CsrMatrix& matrix,
                             const std::optional<sparse::CsrMatrix>& transposed) {
  Rcpp::List slots =
      make_device_vector_list({matrix.pattern->starts(), matrix.pattern->indices(), matrix.values});
  const Rcpp::Shield<SEXP> pointer(make_sparse_cache(R_NilValue));
  *ensure_sparse_cache(pointer) = {
      matrix.pattern, transposed ? std::optional(matrix.values) : std::nullopt, transposed};
  slots.push_back(static_cast<SEXP>(pointer));
  return slots;
}

std::shared_ptr<sparse::Pattern> get_sparse_pattern(SEXP x, Device& device) {
  const Size inner_size = read_sparse_layout(x).inner_size;
  const Array offsets = convert_operand(get_sparse_slot(x, SparseSlot::starts), device);
  const Array indices = convert_operand(get_sparse_slot(x, SparseSlot::indices), device);
  SparseCache* cache = ensure_sparse_cache(get_sparse_slot(x, SparseSlot::derived));
  if (cache && cache->pattern && cache->pattern->uses_arrays(offsets, indices, inner_size)) {
    return cache->pattern;
  }
  auto pattern = std::make_shared<sparse::Pattern>(offsets, indices, inner_size);
  if (cache) *cache = {pattern, std::nullopt, std::nullopt};
  return pattern;
}

sparse::CsrMatrix get_stored_matrix(SEXP x) {
  const Array values = Rcpp::as<Array>(get_sparse_values(x));
  return {get_sparse_pattern(x, values.device()), values};
}

sparse::CsrMatrix get_csr_matrix(SEXP x, const Array& values, bool transposed) {
  sparse::CsrMatrix stored{get_sparse_pattern(x, values.device()), values};
  if (read_sparse_layout(x).by_rows != transposed) return stored;
  SparseCache* cache = ensure_sparse_cache(get_sparse_slot(x, SparseSlot::derived));
  if (cache == nullptr) return sparse::transpose(stored);
  if (!cache->values || cache->values->node() != values.node() || !cache->transposed) {
    cache->transposed = sparse::transpose(stored);
    cache->values = values;
  }
  return *cache->transposed;
}

}  // namespace gpur
