#include "bridge/altrep/view_aliasing.h"

#include <algorithm>
#include <unordered_set>

#include "bridge/altrep/anchor.h"
#include "bridge/altrep/device_vector.h"
#include "bridge/altrep/wrapper.h"
#include "bridge/external_pointer.h"
#include "bridge/operands.h"
#include "graph/ops.h"

namespace gpur {
namespace {

std::unordered_set<SEXP> view_pointers;

void register_view_finalizer(SEXP pointer) {
  R_RegisterCFinalizerEx(
      pointer, [](SEXP collected) { view_pointers.erase(collected); }, FALSE);
}

// `x`, its parent and so on, each as its device vector if it has one.
std::vector<SEXP> list_ancestors(SEXP x) {
  std::vector<SEXP> ancestors;
  while (x != R_NilValue) {
    SEXP vector = find_device_vector(x);
    ancestors.push_back(vector != nullptr ? vector : x);
    x = vector != nullptr ? get_view_parent(vector) : R_NilValue;
  }
  return ancestors;
}

// `a` and `b` are views of one parent. Each has contiguous columns at increasing offsets.
bool do_siblings_overlap(SEXP a, SEXP b) {
  const IndexMap first = get_view_index_map(a), second = get_view_index_map(b);
  for (Size i = 0, j = 0; i * first.rows < Rf_xlength(a) && j * second.rows < Rf_xlength(b);) {
    const Size delta = second.offset + j * second.col_stride - first.offset - i * first.col_stride;
    if (delta < first.rows && -delta < second.rows) return true;
    ++(delta > 0 ? i : j);
  }
  return false;
}

}  // namespace

SEXP make_view_vector(SEXP parent, const IndexMap& index_map, Size length) {
  const Array parent_array = Rcpp::as<Array>(parent);
  const Rcpp::Shield<SEXP> view(make_device_vector(reindex(parent_array, index_map, length)));
  SEXP vector = find_device_vector(view);
  get_handle(vector).view_spec = {index_map, parent_array.node()};
  get_handle(vector).host_elements = nullptr;
  SEXP pointer = get_external_pointer(vector);
  R_SetExternalPtrProtected(pointer, parent);
  R_SetExternalPtrTag(pointer, view);
  register_finalizer_deferred(pointer, register_view_finalizer);
  view_pointers.insert(pointer);
  ensure_own_anchor(parent);
  return view;
}

void unshare_views() {
  std::vector<Rcpp::RObject> shared_views;
  for (SEXP pointer : view_pointers) {
    SEXP view = R_ExternalPtrTag(pointer);
    if (has_multiple_wrappers(find_device_vector(view))) shared_views.emplace_back(view);
  }
  for (const Rcpp::RObject& view : shared_views) unshare_device_vector(view);
}

SEXP find_parent_by_anchor(SEXP anchor) {
  if (anchor == R_NilValue) return R_NilValue;
  for (SEXP pointer : view_pointers) {
    SEXP parent = R_ExternalPtrProtected(pointer);
    if (parent == R_ExternalPtrAddr(anchor) && get_anchor(parent) == anchor) return parent;
  }
  return R_NilValue;
}

std::vector<SEXP> list_view_pointers(SEXP parent) {
  std::vector<SEXP> pointers;
  for (SEXP pointer : view_pointers) {
    if (R_ExternalPtrProtected(pointer) == parent) pointers.push_back(pointer);
  }
  return pointers;
}

void move_views(SEXP old_parent, SEXP new_parent) {
  unshare_views();
  ensure_own_anchor(new_parent);
  for (SEXP pointer : list_view_pointers(old_parent))
    R_SetExternalPtrProtected(pointer, new_parent);
  increment_view_version();
}

SEXP get_view_object(SEXP vector) {
  if (is_view(vector)) return get_owning_wrapper(vector);
  SEXP original = R_ExternalPtrTag(get_external_pointer(vector));
  const Handle& handle = get_handle(vector);
  const bool is_unmodified =
      original != R_NilValue && !handle.pointer_exposed &&
      get_source_array(find_device_vector(original)).node() == handle.origin.lock();
  return is_unmodified ? original : R_NilValue;
}

std::optional<ViewLocation> get_view_location(SEXP x) {
  SEXP vector = find_device_vector(x);
  if (vector == nullptr || !is_view(vector)) return std::nullopt;
  return ViewLocation{get_view_parent(vector), get_view_index_map(vector)};
}

bool may_overlap(SEXP a, SEXP b) {
  const std::vector<SEXP> first = list_ancestors(a), second = list_ancestors(b);
  if (first.back() != second.back()) return false;
  const auto [left, right] =
      std::mismatch(first.rbegin(), first.rend(), second.rbegin(), second.rend());
  return left == first.rend() || right == second.rend() || do_siblings_overlap(*left, *right);
}

}  // namespace gpur
