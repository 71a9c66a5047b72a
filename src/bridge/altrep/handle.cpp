#include "bridge/altrep/handle.h"

#include "bridge/altrep/wrapper.h"
#include "bridge/external_pointer.h"
#include "exec/scheduler.h"

namespace gpur {
namespace {

// The most recently used is first. Never destroyed, since the drivers may be unloaded first.
auto& handle_registry = *new std::list<Handle>();

}  // namespace

SEXP make_handle(const Handle& handle) {
  Handle& copy = handle_registry.emplace_front(handle);
  copy.registry_entry = handle_registry.begin();
  copy.is_result = false;
  return make_owning_pointer(&copy, [](void* object) {
    handle_registry.erase(static_cast<Handle*>(object)->registry_entry);
  });
}

Handle& get_handle(SEXP vector) {
  return *static_cast<Handle*>(get_owned_object(get_external_pointer(vector)));
}

Device& get_device(SEXP vector) { return get_handle(vector).array.device(); }

void set_class_family(SEXP vector, ClassFamily family) {
  Handle& handle = get_handle(vector);
  const Array& array = handle.array;
  if (family == ClassFamily::vcl && (!handle.fits_in_buffer || array.is_on_host()) &&
      !array.device().is_host()) {
    array.device().memory().require_fits(array.byte_size());
    if (array.is_on_host()) evaluate(array);
  }
  handle.family = family;
}

void mark_recently_used(const Handle& handle) {
  handle_registry.splice(handle_registry.begin(), handle_registry, handle.registry_entry);
}

void list_live_arrays(const Device& device, std::vector<Array>& spillable,
                      std::vector<Array>& pinned) {
  for (const Handle& handle : handle_registry) {
    if (&handle.array.device() != &device || handle.family == ClassFamily::none) continue;
    (handle.family == ClassFamily::gpu ? spillable : pinned).push_back(handle.array);
  }
}

bool is_view(SEXP vector) { return get_view_parent(vector) != R_NilValue; }

SEXP get_view_parent(SEXP vector) { return R_ExternalPtrProtected(get_external_pointer(vector)); }

IndexMap get_view_index_map(SEXP vector) {
  return get_handle(vector).view_spec.value_or(ViewSpec{}).index_map;
}

}  // namespace gpur
